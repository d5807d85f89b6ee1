"""What the parser makes of each rule of the grammar."""

import re
from collections.abc import Callable
from typing import Any

from lark import Token, Transformer, v_args

from plcdsl.core.errors import Source
from plcdsl.syntax import tree
from plcdsl.syntax.phrases import indexed
from plcdsl.syntax.tree import Call, Expression, Node, Path, Statement, Value, Word

_NUMBER = re.compile(r"([-+]?[0-9.]+(?:[eE][-+]?[0-9]+)?)\s*(.*)")

Body = tuple[tuple[Statement, ...], Word]  # with its closing brace
Words = tuple[Word, ...]


def _over(first: Node, last: Node) -> tuple[Source, int, int]:
    return first.source, first.start, last.end


def _head(keyword: Word, *parts: Node | None) -> tuple[Source, int, int, str]:
    """The fields that all statements begin with."""
    return keyword.source, keyword.start, max(part.end for part in parts if part), keyword.text


def _with_words(rule: Callable[..., Any], _name: str, children: list[Any], _meta: object) -> Any:
    """The parser leaves a `Word` as the value of each token that is kept."""
    return rule(*[child.value if type(child) is Token else child for child in children])


@v_args(wrapper=_with_words)
class Builder(Transformer[Token, Any]):
    def several(self, *parts: Node) -> tuple[Node, ...]:
        return parts

    start = several

    def block(self, *parts: Any) -> Body:
        return parts[:-1], parts[-1]

    def conductors(self, keyword: Word, names: Words) -> Statement:
        return tree.Names(*_head(keyword, names[-1]), names)

    nodes = conductors

    def setting(self, keyword: Word, call: Call) -> Statement:
        return tree.Setting(*_head(keyword, call), call)

    def seed(self, keyword: Word, number: tree.Number) -> Statement:
        return tree.Seed(*_head(keyword, number), number)

    def include(self, keyword: Word, path: tree.String) -> Statement:
        return tree.Include(*_head(keyword, path), path)

    def schedule(self, keyword: Word, path: tree.String, call: Call | None) -> Statement:
        return tree.Schedule(*_head(keyword, path, call), path, call)

    def param(self, keyword: Word, name: Word, value: Value) -> Statement:
        return tree.Param(*_head(keyword, value), name, value)

    def preset(self, keyword: Word, name: Word, models: tuple[Call, ...]) -> Statement:
        return tree.Preset(*_head(keyword, models[-1]), name, models)

    def choice(self, keyword: Word, name: Word, *options: Path | Call) -> Statement:
        return tree.Choice(*_head(keyword, options[-1]), name, options)

    def along(self, keyword: Word, name: Word, cable: Path, distance: Value) -> Statement:
        return tree.Along(*_head(keyword, distance), name, cable, distance)

    def model(self, keyword: Word, signature: Call, body: Body) -> Statement:
        return tree.Definition(*_head(keyword, body[1]), signature, body[0])

    template = model

    def let(self, keyword: Word, name: Word, expression: Expression) -> Statement:
        return tree.Equation(*_head(keyword, expression), name, expression)

    def assignment(self, name: Word, expression: Expression) -> Statement:
        return tree.Equation(*_over(name, expression), "", name, expression)

    def element(
        self, keyword: Word, name: Word, nodes: tuple[Path, ...], conductors: Words | None, models: tuple[Call, ...]
    ) -> Statement:
        return tree.Element(*_head(keyword, models[-1]), name, nodes, conductors or (), models)

    def outlet_ports(
        self, keyword: Word, nodes: tuple[Path, ...] | None, conductors: Words | None, models: tuple[Call, ...]
    ) -> Statement:
        return tree.OutletPorts(*_head(keyword, models[-1]), nodes or (), conductors or (), models)

    def circuit(self, keyword: Word, name: Word, body: Body) -> Statement:
        return tree.Block(*_head(keyword, body[1]), name, body[0])

    def scenario(self, keyword: Word, name: Word, base: Word | None, body: Body) -> Statement:
        return tree.Block(*_head(keyword, body[1]), name, body[0], base)

    def loop(self, keyword: Word, variable: Word, values: Expression | tree.Range, body: Body) -> Statement:
        return tree.Loop(*_head(keyword, body[1]), variable, values, body[0])

    def instance(self, keyword: Word, name: Word, call: Call) -> Statement:
        return tree.Instance(*_head(keyword, call), name, call)

    def ports(self, transmitters: tuple[Path, ...], receivers: tuple[Path, ...] | None) -> tree.Ports:
        return tree.Ports(*_over(transmitters[0], (receivers or transmitters)[-1]), transmitters, receivers or ())

    def channel(self, keyword: Word, transmitters: tuple[Path, ...], receivers: tuple[Path, ...]) -> Statement:
        ports = tree.Ports(*_over(transmitters[0], receivers[-1]), transmitters, receivers)
        return tree.Channel(*_head(keyword, ports), ports)

    def replace(self, keyword: Word, targets: tuple[tree.Replaced, ...], models: tuple[Call, ...] = ()) -> Statement:
        return tree.Change(*_head(keyword, *targets, *models), targets, models)

    remove = replace

    def insert(
        self, keyword: Word, name: Word, before: Path, conductors: Words | None, models: tuple[Call, ...]
    ) -> Statement:
        return tree.Insert(*_head(keyword, models[-1]), name, before, conductors or (), models)

    def set(self, keyword: Word, path: Path, value: Value) -> Statement:
        return tree.Set(*_head(keyword, value), path, value)

    def nominal(self, keyword: Word, path: Path, value: Expression) -> Statement:
        return tree.Nominal(*_head(keyword, value), path, value)

    def nominal_option(self, keyword: Word, path: Path, option: Path) -> Statement:
        return tree.Nominal(*_head(keyword, option), path, Word(*_over(option, option), option.text))

    def target(self, loads_in: Word | None, path: Path) -> tree.Replaced:
        return tree.Replaced(*_over(loads_in or path, path), loads_in is not None, path)

    def measurement(
        self, keyword: Word, name: Word, ports: tree.Ports | None, scenario: Word | None, call: Call
    ) -> Statement:
        return tree.Measurement(*_head(keyword, call), name, ports, scenario, call)

    def survey(self, keyword: Word, name: Word, scenario: Word | None, call: Call) -> Statement:
        return self.measurement(keyword, name, None, scenario, call)

    def step(self, keyword: Word, name: Word, *clauses: Any) -> Statement:
        ports, scenarios, using, first, against, second, swept, call = clauses
        scenarios, first, second = scenarios or (), first or (), second or ()
        head = _head(keyword, name, ports, *scenarios, *first, *second, swept, call)
        measurements, later = (first, second) if using else (second, ())
        return tree.Step(*head, name, ports, scenarios, using or against, measurements, later, swept, call)

    def swept(self, keyword: Word, param: Path, values: Expression | tree.Range) -> tree.Swept:
        return tree.Swept(*_over(keyword, values), param, values)

    def broken(self, skipped: Word, body: Body | None) -> Statement:
        return tree.Broken(*_over(skipped, body[1] if body else skipped), "")

    def name(self, stem: Word, *brackets: tuple[Any, ...]) -> Word:
        if not brackets:
            return stem
        indices = tuple(index for _, index, _ in brackets)
        return tree.Indexed(*_over(stem, brackets[-1][-1]), indexed(stem.text, indices), stem.text, indices)

    index = several

    def range(self, first: Expression, last: Expression) -> tree.Range:
        return tree.Range(*_over(first, last), first, last)

    def path(self, *parts: Word) -> Path:
        return Path(*_over(parts[0], parts[-1]), parts)

    def call(self, name: Word, brackets: tuple[Any, ...] | None) -> Call:
        return Call(*_over(name, brackets[-1] if brackets else name), name, brackets[1:-1] if brackets else ())

    arguments = several

    def argument(self, *parts: Any) -> tree.Argument:
        return tree.Argument(*_over(parts[0], parts[-1]), parts[0] if len(parts) == 2 else None, parts[-1])

    def prior(self, tilde: Word, prior: Call) -> Value:
        return Value(*_over(tilde, prior), None, None, prior)

    def value(self, nominal: Expression, tolerance: Expression | None, _: Word | None, prior: Call | None) -> Value:
        return Value(*_over(nominal, prior or tolerance or nominal), nominal, tolerance, prior)

    def expression(self, *parts: Any) -> Expression:
        return tree.Chain(*_over(parts[0], parts[-1]), parts[::2], parts[1::2])

    conjunction = comparison = sum = product = power = expression

    def superscript(self, base: Expression, digit: Word) -> Expression:
        place = _over(digit, digit)
        exponent = tree.Number(*place, "2" if digit.written == "²" else "3", "")
        return tree.Chain(*_over(base, digit), (base, exponent), (Word(*place, "^"),))

    def signed(self, sign: Word, operand: Expression) -> Expression:
        return tree.Signed(*_over(sign, operand), sign.text, operand)

    def group(self, opening: Word, inner: Expression, closing: Word) -> Expression:
        return tree.Group(*_over(opening, closing), inner)

    def items(self, *parts: Any) -> Expression:
        return tree.Items(*_over(parts[0], parts[-1]), parts[1:-1])

    def number(self, word: Word) -> Expression:
        return tree.Number(*_over(word, word), *_NUMBER.findall(word.text)[0])

    def string(self, word: Word) -> Expression:
        return tree.String(*_over(word, word), word.written[1:-1])
