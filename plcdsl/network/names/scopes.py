"""What each block declares, and how a name is found from the inner block outwards."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import Literal, TypeAlias

from plcdsl.core import limits
from plcdsl.core.errors import PlcError, refuse
from plcdsl.core.spelling import did_you_mean
from plcdsl.network.names.arguments import lacking, match
from plcdsl.network.names.error_report import Report, repeated
from plcdsl.network.names.includes import missing_include
from plcdsl.network.names.labels import Label
from plcdsl.syntax import tree

NODES = ("panel", "junction", "outlet")
PORTS = ("transmitter", "receiver", "modem")
WITH_SIGNALS = (*PORTS, "noise")
ELEMENTS = ("cable", "series", "load", *WITH_SIGNALS)
MEASURED = ("measurement", "survey")
VALUES = ("param", "let", "argument")

Words: TypeAlias = tuple[tree.Word, ...]
Place: TypeAlias = Literal["file", "circuit", "template", "scenario", "model"]
# Gives a block's statements with their loops and indices written out.
Unroll: TypeAlias = Callable[["Scope", tree.Statement], Iterable[tree.Statement]]
DECLARED = "declared"  # in place of a scenario, the network without one
EVERY = "[*]"
_ANY_INDEX = r"\[(?:[^][]|\[[^][]*\])+\]"
_CHANGES, _EQUATIONS = ("remove", "replace", "insert", "set"), ("let", "")
_IN_CIRCUITS = (*NODES, *ELEMENTS, "ports", "circuit", "param", "type", "choice", "model", "template")
_HOVER_LENGTH = 600
_SEARCHED = 1000  # declarations of each scope, for a suggestion


@dataclass(frozen=True, slots=True)
class Given:
    """A value, with the scope in which its names are looked up."""

    value: tree.Value
    scope: Scope

    def unwrapped(self) -> Given:
        """The text or the list that a template's argument stands for, if it does."""
        given, seen = self, set()
        while isinstance(path := given.value.bare, tree.Path) and len(path.parts) == 1:
            symbol = next((found for found in given.scope.namesakes(path.parts[0]) if found.kind in VALUES), None)
            if symbol and symbol.given is None:
                raise PlcError()
            if symbol is None or symbol.given is None or symbol in seen or symbol.kind != "argument":
                break
            seen.add(symbol)
            given = symbol.given
        return given if isinstance(given.value.bare, tree.String | tree.Items) else self


@dataclass(eq=False)
class Symbol:
    kind: str  # its keyword, or `argument`
    name: tree.Word
    node: tree.Node  # what declares it
    scope: Scope
    label: Label
    given: Given | None = None  # of a value; an argument has none where its definition is only checked

    @property
    def path(self) -> str:
        return self.label.path

    @cached_property
    def inner(self) -> Scope | None:
        """The scope of its body. For a model or template, that is the body with its default arguments."""
        node, scope = self.node, self.scope
        if isinstance(node, tree.Definition):
            return self.use(replace(self.label, path=f"<{self.path}>", real=False), None)
        if isinstance(node, tree.Block) and self.kind == "circuit":
            return Scope(scope.report, scope, "circuit", self.label, node.body)
        if isinstance(node, tree.Block):
            bases = scope.report.attempt(self._bases)
            scope.report.intact &= bases is not None
            outer = bases[0].inner if bases else scope
            return Scope(scope.report, outer, "scenario", Label(order=self.label.order, scenario=self.path), node.body)
        if self.template is None or not isinstance(node, tree.Instance) or node.position in scope.report.cut:
            scope.report.intact = False
            return None
        arguments, placed = match(scope.report, node.call, self.template.parameters)
        givens = {name: Given(argument.value, scope) for name, argument in arguments.items()}
        self.template.refer_arguments(arguments)
        if placed and (absent := self.template.absent(givens)):
            scope.report.add(*lacking(node.call.name, absent).diagnostics)
        return self.template.use(self.label, givens)

    def _bases(self) -> list[Symbol]:
        """The chain of scenarios that this one builds on, the nearest first."""
        chain = [self]
        while isinstance(node := chain[-1].node, tree.Block) and node.base:
            if (base := self.scope.scenario(node.base)) is None:
                break
            if base in chain:
                raise refuse(f"`{chain[-1].path}` builds on itself", node.base.span, "name another scenario")
            if len(chain) > limits.NESTING:
                raise limits.too_deep(self.name.span)
            chain.append(base)
        return chain[1:]

    @cached_property
    def template(self) -> Symbol | None:
        """Of `circuit NAME : template(...)`."""
        with self.scope.report:
            if isinstance(self.node, tree.Instance):
                return self.scope.find((self.node.call.name,), ("template",), "template")
        return None

    @cached_property
    def parameters(self) -> dict[str, tuple[tree.Word, tree.Value | None]]:
        """Of a model or template: each name with its default."""
        assert isinstance(self.node, tree.Definition)
        found: dict[str, tuple[tree.Word, tree.Value | None]] = {}
        for argument in self.node.signature.arguments:
            bare = argument.value.bare
            name = argument.name or (bare.parts[0] if isinstance(bare, tree.Path) and len(bare.parts) == 1 else None)
            if name is None:
                self.scope.report.error("this argument needs a name", argument, "write `name` or `name = default`")
            elif name.text in found:
                self.scope.report.add(*repeated(name, found[name.text][0]).diagnostics)
            else:
                found[name.text] = name, argument.value if argument.name else None
        return found

    def absent(self, givens: Collection[str]) -> list[str]:
        return [name for name, (_, default) in self.parameters.items() if default is None and name not in givens]

    def refer_arguments(self, arguments: Mapping[str, tree.Argument]) -> None:
        for name, argument in arguments.items():
            if argument.name and self.inner and name in self.inner.symbols:
                self.inner.symbols[name].refer(argument.name)

    def use(self, label: Label, givens: Mapping[str, Given] | None) -> Scope:
        """The body of a model or template, with these arguments."""
        assert isinstance(self.node, tree.Definition)
        inner = Scope(self.scope.report, self.scope, "model" if self.kind == "model" else "template", label, ())
        inner.definition = self
        for name, (word, default) in self.parameters.items():
            given = (givens or {}).get(name) or (inner.default(word, default) if default else None)
            inner.add("argument", word, tree.Node(word.source, word.start, (default or word).end), given)
        inner.declare(self.node.body)
        return inner

    def refer(self, use: tree.Word) -> None:
        self.scope.report.refer(use, self.name, self.describe)

    def describe(self) -> str:
        """Its declaration, without any body."""
        node = self.node
        head = node.signature if isinstance(node, tree.Definition) else self.name
        end = head.end if isinstance(node, tree.Definition | tree.Block) else node.end
        text = f"{self.kind} {self.name.text}" if self.kind in NODES else node.source.text[node.start : end]
        return text[:_HOVER_LENGTH]

    @property
    def alias(self) -> tree.Path | None:
        """Of a template's argument that is just a name, which may be that of a node, a conductor or a type."""
        bare = self.given.value.bare if self.given and self.scope.place == "template" else None
        return bare if self.kind == "argument" and isinstance(bare, tree.Path) else None


class Scope:
    def __init__(
        self, report: Report, parent: Scope | None, place: Place, label: Label, statements: Collection[tree.Statement]
    ) -> None:
        self.report, self.parent, self.place, self.label = report, parent, place, label
        self.unroll: Unroll = parent.unroll if parent else lambda _, statement: [statement]
        self.params: dict[str, Given] = {}  # collected first, since a loop may use one that is declared after it
        self.counts: set[str] = set()  # its own values that a range or an index depends on
        self.repeats = False  # it has a loop or a range
        self.complete = True  # false if one of those could not be written out
        self.definition: Symbol | None = None
        self.symbols: dict[str, Symbol] = {}
        self.declared: list[Symbol] = []  # with repeated names, in the order of the text
        self.statements: list[tree.Statement] = []  # those that declare no name here
        self.positions = count()
        self.declare(statements)

    def foresee(self, statements: Iterable[tree.Statement]) -> None:
        self.params |= {line.name.text: Given(line.value, self) for line in statements if isinstance(line, tree.Param)}

    def default(self, name: tree.Word, value: tree.Value) -> Given | None:
        """Of an argument. Its indices may use the arguments before it."""
        written = self.unroll(self, tree.Param(value.source, value.start, value.end, "param", name, value))
        return next((Given(line.value, self) for line in written if isinstance(line, tree.Param)), None)

    def declare(self, statements: Collection[tree.Statement]) -> None:
        self.foresee(statements)
        for statement in (plain for written in statements for plain in self.unroll(self, written)):
            if isinstance(statement, tree.Broken) or not self._admits(statement):
                continue
            if isinstance(statement, tree.Names) and statement.keyword in NODES:
                for name in statement.names:
                    self.add(statement.keyword, name, statement)
            elif isinstance(statement, tree.Param):
                self.add("param", statement.name, statement, Given(statement.value, self))
            elif isinstance(statement, tree.Equation):
                right = statement.expression
                given = Given(tree.Value(right.source, right.start, right.end, right), self)
                self.add("let", statement.name, statement, given)
            elif isinstance(statement, tree.Insert):
                self.add("series", statement.name, statement)
                self.statements.append(statement)  # it is a change as well
            elif isinstance(statement, _NAMED):
                self.add(statement.keyword, statement.name, statement)
            else:
                self.statements.append(statement)

    def add(self, kind: str, name: tree.Word, node: tree.Node, given: Given | None = None) -> None:
        label = self.label.child(name.text, next(self.positions))
        if given and given.scope.label.scenario:
            label = replace(label, scenario=given.scope.label.scenario)
        symbol = Symbol(kind, name, node, self, label, given)
        self.declared.append(symbol)
        first = self.symbols.setdefault(name.text, symbol)
        # A model may pass an argument `z` on as its impedance `z`.
        if first is not symbol and not (first.kind == "argument" and getattr(node, "keyword", None) == ""):
            self.report.add(*repeated(name, first.name).diagnostics)
        symbol.refer(name)

    def _admits(self, statement: tree.Statement) -> bool:
        keyword = statement.keyword
        if (keyword in _EQUATIONS) != (self.place == "model"):
            hint = "write `param NAME = ...`" if keyword in _EQUATIONS else "a model holds `let`, `z` and `zg` lines"
            home = "in a model" if keyword in _EQUATIONS else "outside models"
        elif keyword in _CHANGES and self.place != "scenario":
            home, hint = "in a scenario", "put it in `scenario NAME { ... }`"
        elif isinstance(statement, tree.Along) and any(scope.place == "scenario" for scope in self.outwards()):
            keyword, home, hint = "along", "outside scenarios", "move this node out; alone it changes nothing"
        elif self.place != "file" and keyword not in (*_IN_CIRCUITS, *_CHANGES, *_EQUATIONS):
            home, hint = "at the top level", f"move it out of this {self.place}"
        else:
            return True
        self.report.intact = False
        self.report.error((f"`{keyword}`" if keyword else "an equation") + f" belongs {home}", statement, hint)
        return False

    def outwards(self) -> Iterator[Scope]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def contents(self) -> Iterator[Symbol]:
        """All that is declared here and in the circuits within."""
        for symbol in self.declared:
            yield symbol
            if symbol.kind == "circuit" and symbol.inner:
                yield from symbol.inner.contents()

    def namesakes(self, word: tree.Word) -> list[Symbol]:
        """The symbols of this name, innermost first. In a default such as `N = N`, the outer name is not hidden."""
        found = (scope.symbols.get(word.text) for scope in self.outwards())
        return [symbol for symbol in found if symbol and not (symbol.kind == "argument" and symbol.node.holds(word))]

    def meanings(self, parts: Words) -> list[Symbol]:
        """All that a path may name. Unlike `find`, it reports nothing."""
        found = self.namesakes(parts[0])
        for word in parts[1:]:
            inner = next((symbol.inner for symbol in found if symbol.kind == "circuit"), None)
            found = [inner.symbols[word.text]] if inner and word.text in inner.symbols else []
        return found

    def matches(self, parts: Words) -> list[Words]:
        """The paths that a pattern with `[*]` stands for, in the order of the text. Any other stands for itself."""
        if not is_pattern(parts):
            return [parts]
        found: list[tuple[Words, list[Symbol]]] = [((), [])]
        for word in parts:
            pattern, further = re.compile(re.escape(word.text).replace(re.escape(EVERY), _ANY_INDEX)), {}
            for path, symbols in found:
                inner = [symbol.inner for symbol in symbols if symbol.kind == "circuit" and symbol.inner][:1]
                scopes = inner if path else list(self.outwards())
                for name in (name for scope in scopes for name in scope.symbols if pattern.fullmatch(name)):
                    longer = (*path, word.word(name))
                    outer, home = self.follow(longer)
                    further[longer] = home.meanings(outer)
            found = list(further.items())
        return [path for path, _ in found]

    def find_all(self, parts: Words, kinds: Collection[str], noun: str) -> list[Symbol]:
        """As `find`, for a path that may be a pattern. That passes over symbols of other kinds."""
        if not is_pattern(parts):
            return [self.find(parts, kinds, noun)]
        followed = (self.follow(path) for path in self.matches(parts))
        found = (next((s for s in home.meanings(path) if s.kind in kinds), None) for path, home in followed)
        if symbols := list(filter(None, found)):
            return symbols
        raise self.unmatched(parts, noun)

    def unmatched(self, parts: Words, noun: str) -> PlcError:
        if not all(scope.complete for scope in self.outwards()):
            return PlcError()
        whole = replace(parts[0], end=parts[-1].end)
        text = ".".join(word.text for word in parts)
        return self.report.missing(f"`{text}` matches no {noun}", whole, "mend the pattern, or take it out")

    def scenario(self, word: tree.Word) -> Symbol | None:
        """None for `declared`, unless a scenario has that name."""
        if word.text == DECLARED and not any(symbol.kind == "scenario" for symbol in self.namesakes(word)):
            return None
        return self.find((word,), ("scenario",), "scenario", [DECLARED])

    def follow(self, parts: Words) -> tuple[Words, Scope]:
        """What a path stands for and where, once templates' arguments are put in."""
        scope, seen = self, set()
        while (found := scope.namesakes(parts[0])) and (symbol := found[0]) not in seen:
            if symbol.kind == "argument" and symbol.given is None:
                raise PlcError()
            if symbol.alias is None or symbol.given is None:
                break
            symbol.refer(parts[0])
            seen.add(symbol)
            parts, scope = (*symbol.alias.parts, *parts[1:]), symbol.given.scope
        return parts, scope

    def find(self, parts: Words, kinds: Collection[str], noun: str, others: Iterable[str] = ()) -> Symbol:
        """The symbol of one of these kinds at a path. `others` are further names to suggest."""
        parts, scope = (parts, self) if kinds is VALUES and len(parts) == 1 else self.follow(parts)
        for word in parts[:-1]:
            inner = scope._pick(word, word is parts[0], ("circuit",), "circuit", ()).inner
            if inner is None:
                raise PlcError()
            scope = inner
        return scope._pick(parts[-1], len(parts) == 1, kinds, noun, others if len(parts) == 1 else ())

    def _pick(
        self, word: tree.Word, outwards: bool, kinds: Collection[str], noun: str, others: Iterable[str]
    ) -> Symbol:
        namesakes = [symbol for symbol in self.namesakes(word) if outwards or symbol.scope is self]
        for symbol in namesakes:
            if symbol.kind in kinds:
                symbol.refer(word)
                return symbol
        if is_pattern((word,)):
            raise refuse("a pattern cannot stand here", word.span, f"name one {noun}, or use a `for` loop")
        if self.report.excuses(word) or not all(scope.complete for scope in self.outwards()):
            raise PlcError()
        hint = _suggestion(word, list(self.outwards()) if outwards else [self], kinds, others)
        if namesakes:
            message = f"`{word.text}` is {a(namesakes[0].kind)}, not {a(noun)}"
            raise refuse(message, word.span, hint or f"name {a(noun)} here")
        if noun == "model" and outwards:
            hint = missing_include(word.text) or hint
        message = ("there is" if outwards else f"`{self.label.path}` has") + f" no {noun} `{word.text}`"
        raise refuse(message, word.span, hint or "declare it, or mend the name")


_NAMED = (
    tree.Preset,
    tree.Choice,
    tree.Definition,
    tree.Along,
    tree.Element,
    tree.Block,
    tree.Instance,
    tree.Measurement,
)


def is_pattern(parts: Words) -> bool:
    return any(EVERY in word.text for word in parts)


def a(noun: str) -> str:
    noun = {"series": "series element", "noise": "source of noise"}.get(noun, noun)
    return f"an {noun}" if noun[0] in "aeio" else f"a {noun}"


def _suggestion(word: tree.Word, scopes: list[Scope], kinds: Collection[str], others: Iterable[str]) -> str:
    """The same name inside a circuit, or else a name that is spelled much alike."""
    near = [symbol for scope in scopes for symbol in scope.declared[:_SEARCHED]]
    for circuit in near:
        if isinstance(circuit.node, tree.Block) and circuit.kind == "circuit" and circuit.inner:
            inside = circuit.inner.symbols.get(word.text)
            if inside and inside.kind in kinds:
                return f"did you mean `{circuit.name.text}.{word.text}`?"
    return did_you_mean(word.text, [*others, *(symbol.name.text for symbol in near if symbol.kind in kinds)])
