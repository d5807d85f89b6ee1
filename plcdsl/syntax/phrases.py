"""The canonical spelling of each statement, as text and the brackets where it may run on."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

from plcdsl.syntax import tree


@dataclass(frozen=True)
class Brackets:
    node: tree.Node
    marks: str  # the opening and the closing one
    items: tuple[tuple[tree.Node, Phrase], ...]
    wraps: bool  # may be broken to shorten a line; in arithmetic, only a comment breaks it

    @cached_property
    def flat(self) -> str:
        return self.marks[0] + ", ".join(flat(phrase) for _, phrase in self.items) + self.marks[1]


Phrase: TypeAlias = list[str | Brackets]


def flat(phrase: Phrase) -> str:
    return "".join(part if isinstance(part, str) else part.flat for part in phrase)


def spell(statement: tree.Statement) -> Phrase:
    """Of a statement with a block, the part before the brace."""
    head = f"{statement.keyword} ".lstrip()
    match statement:
        case tree.Names(names=names):
            return [head, _listed(names)]
        case tree.Setting(call=call) | tree.Definition(signature=call):
            return [head, *_models([call])]
        case tree.Schedule(path=literal, call=tree.Call() as call):
            return [head, *_expression(literal), " : ", *_models([call])]
        case tree.Seed(number=literal) | tree.Include(path=literal) | tree.Schedule(path=literal):
            return [head, *_expression(literal)]
        case tree.Param(name=name, value=value) | tree.Set(path=name, value=value):
            return [head, *_binding(name, value)]
        case tree.Preset(name=name, models=models):
            return [head, name.text, " = ", *_models(models)]
        case tree.Choice(name=name, options=options):
            parts = [part for option in options for part in (" | ", *_expression(option))]
            return [head, name.text, " = ", *parts[1:]]
        case tree.Along(name=name, cable=cable, distance=distance):
            return [head, name.text, " along ", cable.text, " at ", *_binding(None, distance)]
        case tree.Nominal(path=path, value=tree.Word(text=model)):
            return [head, path.text, " : ", model]
        case tree.Equation(name=name, expression=right) | tree.Nominal(path=name, value=right):
            return [head, name.text, " = ", *_expression(right)]
        case tree.Element(name=name, nodes=nodes, conductors=conductors, models=models):
            place = f" at {nodes[0].text}" if len(nodes) == 1 else f" from {nodes[0].text} to {nodes[1].text}"
            return [head, name.text, place, _clause("on", conductors), " : ", *_models(models)]
        case tree.OutletPorts(nodes=nodes, conductors=conductors, models=models):
            return [statement.keyword, _clause("at", nodes), _clause("on", conductors), " : ", *_models(models)]
        case tree.Insert(name=name, before=before, conductors=conductors, models=models):
            return [head, name.text, " before ", before.text, _clause("on", conductors), " : ", *_models(models)]
        case tree.Block(name=name, base=base):
            return [head, name.text, _clause(":", (base,) if base else ())]
        case tree.Loop(variable=variable, values=values):
            return [head, variable.text, " in ", *_expression(values)]
        case tree.Instance(name=name, call=call):
            return [head, name.text, " : ", *_models([call])]
        case tree.Channel(ports=ports):
            return [head, _ports(ports)]
        case tree.Change(targets=targets, models=models):
            listed = ", ".join(("loads in " if target.loads_in else "") + target.path.text for target in targets)
            return [head, listed, *([" : ", *_models(models)] if models else [])]
    assert isinstance(statement, tree.Measurement | tree.Step)
    phrase: Phrase = [head, statement.name.text]
    if statement.ports:
        phrase += [" of ", _ports(statement.ports)]
    if isinstance(statement, tree.Step):
        phrase.append(_clause("during", statement.scenarios))
    elif statement.scenario:
        phrase += [" during ", statement.scenario.text]
    if isinstance(statement, tree.Step) and statement.relation:
        phrase.append(_clause(statement.relation.text, statement.measurements) + _clause("against", statement.later))
    if isinstance(statement, tree.Step) and statement.swept:
        phrase += [" for ", statement.swept.param.text, " in ", *_expression(statement.swept.values)]
    return [*phrase, " : ", *_models([statement.call])] if statement.call else phrase


def indexed(stem: str, indices: Iterable[tree.Expression | tree.Range | tree.Word]) -> str:
    return stem + "".join(f"[{spelled(index)}]" for index in indices)


def spelled(node: tree.Expression | tree.Range | tree.Word) -> str:
    return flat(_expression(node))


def _listed(names: Iterable[tree.Word | tree.Path]) -> str:
    return ", ".join(name.text for name in names)


def _clause(keyword: str, names: tuple[tree.Word | tree.Path, ...]) -> str:
    return f" {keyword} {_listed(names)}" if names else ""


def _ports(ports: tree.Ports) -> str:
    return _listed(ports.transmitters) + _clause("->", ports.receivers)


def _models(calls: Iterable[tree.Call], wraps: bool = True) -> Phrase:
    """Calls that need no brackets when they have no arguments."""
    phrase: Phrase = []
    for call in calls:
        phrase += [" | ", *(_expression(call, wraps) if call.arguments else [call.name.text])]
    return phrase[1:]


def _binding(name: tree.Word | tree.Path | None, value: tree.Value, wraps: bool = True) -> Phrase:
    phrase: Phrase = [] if name is None else [name.text, " = " if value.nominal else " "]
    if value.nominal:
        phrase += _expression(value.nominal, wraps)
    if value.tolerance:
        phrase += [" +- ", *_expression(value.tolerance, wraps)]
    if value.prior:
        phrase += [" ~ " if value.nominal else "~ ", *_models([value.prior], wraps)]
    return phrase


def _expression(node: tree.Expression | tree.Range | tree.Word, wraps: bool = True) -> Phrase:
    match node:
        case tree.Number(digits=digits, unit=unit):
            return [digits + unit if unit in ("", "°") else f"{digits} {unit}"]
        case tree.String(text=text):
            return [f'"{text}"']
        case tree.Call(name=name, arguments=arguments):
            items = tuple((argument, _binding(argument.name, argument.value, wraps)) for argument in arguments)
            return [name.text, Brackets(node, "()", items, wraps)]
        case tree.Items(values=values):
            return [Brackets(node, "[]", tuple((value, _binding(None, value, wraps)) for value in values), wraps)]
        case tree.Range(first=first, last=last):
            ends = _expression(first, False), _expression(last, False)
            touches_a_dot = flat(ends[0]).endswith(".") or flat(ends[1]).startswith(".")
            return [*ends[0], " .. " if touches_a_dot else "..", *ends[1]]
        case tree.Group(inner=inner):
            return [Brackets(node, "()", ((inner, _expression(inner, False)),), False)]
        case tree.Signed(sign=sign, operand=operand):
            phrase = _expression(operand, False)
            # A sign that touches a number becomes part of it, and `+-` is a tolerance.
            return [f"{sign} " if flat(phrase[:1])[0] in "+-.0123456789" else sign, *phrase]
        case tree.Chain(operands=operands, operators=operators):
            phrase = _expression(operands[0], False)
            for operator, operand in zip(operators, operands[1:], strict=True):
                if operator.written in ("²", "³"):
                    phrase.append(operator.written)
                else:
                    phrase += ["^" if operator.text == "^" else f" {operator.text} ", *_expression(operand, False)]
            return phrase
    return [node.text]
