"""Counts what a netlist would come to, before any template is expanded, and finds cycles among templates."""

from dataclasses import dataclass

from plcdsl.core import limits
from plcdsl.core.errors import refuse
from plcdsl.core.limits import too_deep, too_many_parts, too_many_unknowns
from plcdsl.network.elements.presets import Recipes
from plcdsl.network.names.error_report import Report
from plcdsl.network.names.ordering import cycle
from plcdsl.network.names.scopes import ELEMENTS, NODES, Scope, Symbol
from plcdsl.network.values.indices import Indices
from plcdsl.syntax import tree

_SCENARIO_BYTES = 10  # what a scenario costs for each part of the network that it copies


@dataclass
class _Size:
    parts: int = 0
    unknowns: int = 0
    text: int = 0
    depth: int = 0
    repeats: bool = False  # it has loops or ranges, so a template's arguments may change it


class Sizes:
    def __init__(self, report: Report, recipes: Recipes) -> None:
        self._report, self._recipes = report, recipes
        self._templates: dict[int, _Size] = {}
        self._instances: dict[tuple[object, ...], _Size] = {}
        self._trail: list[Symbol] = []

    def check(self, root: Scope) -> None:
        parts = self._measure(root, 0).parts
        for count, symbol in enumerate((symbol for symbol in root.declared if symbol.kind == "scenario"), 1):
            self._limit(_Size(text=count * parts * _SCENARIO_BYTES), symbol)

    def _measure(self, scope: Scope, level: int) -> _Size:
        total = _Size(repeats=scope.repeats)
        for symbol in scope.declared:
            size = self._size(symbol, level)
            if level + size.depth > limits.NESTING:
                raise self._report.stop(too_deep(symbol.name.span))
            total.parts += size.parts
            total.unknowns += size.unknowns
            total.text += size.text
            total.depth = max(total.depth, size.depth)
            total.repeats |= size.repeats
            self._limit(total, symbol)
        return total

    def _size(self, symbol: Symbol, level: int) -> _Size:
        node = symbol.node
        if symbol.kind in NODES:
            return _Size(1, 1 if isinstance(node, tree.Along) and node.distance.uncertain else 0)
        if symbol.kind in ELEMENTS:
            recipes = self._report.attempt(self._recipes.of, symbol) or ()
            return _Size(1, sum(recipe.unknowns() for recipe in recipes), node.end - node.start)
        if not isinstance(node, tree.Block | tree.Instance) and symbol.kind != "template":
            return _Size(0, 1 if isinstance(node, tree.Param) and node.value.uncertain else 0, node.end - node.start)
        if level >= limits.NESTING:
            raise self._report.stop(too_deep(symbol.name.span))
        if symbol.kind == "template":
            if all(member.node is not node for member in self._trail):
                self._template(symbol, level)
            return _Size(text=len(symbol.name.text))
        inner, arguments = _Size(), 0
        if isinstance(node, tree.Block) and symbol.inner:
            inner = self._measure(symbol.inner, level + 1)
        elif isinstance(node, tree.Instance) and (template := symbol.template):
            if members := [index for index, member in enumerate(self._trail) if member.node is template.node]:
                self._report.add(*cycle(self._trail[members[0] :]).diagnostics)
                self._report.cut.add(node.position)
            elif (inner := self._template(template, level)).repeats:
                inner = self._instance(symbol, node.call, template, level)
            arguments = sum(argument.value.uncertain for argument in node.call.arguments)
        text = inner.text + (node.end - node.start if isinstance(node, tree.Instance) else 0)
        return _Size(inner.parts + 1, inner.unknowns + arguments, text, inner.depth + 1, inner.repeats)

    def _instance(self, symbol: Symbol, call: tree.Call, template: Symbol, level: int) -> _Size:
        """Circuits of one template are of one size if their numbers are the same."""
        numbers = Indices(Report(), marks=False).number_or_none
        key = template, *((each.name, numbers(each.value.bare, symbol.scope)) for each in call.arguments)
        if key not in self._instances:
            self._trail.append(template)
            self._instances[key] = self._measure(symbol.inner, level + 1) if symbol.inner else _Size()
            self._trail.pop()
        return self._instances[key]

    def _template(self, template: Symbol, level: int) -> _Size:
        if id(template.node) not in self._templates and template.inner:
            self._trail.append(template)
            self._templates[id(template.node)] = self._measure(template.inner, level + 1)
            self._trail.pop()
        return self._templates[id(template.node)]

    def _limit(self, size: _Size, symbol: Symbol) -> None:
        if size.parts > limits.PARTS:
            raise self._report.stop(too_many_parts(symbol.name.span))
        if size.unknowns > limits.UNKNOWNS:
            raise self._report.stop(too_many_unknowns(symbol.name.span))
        if size.text > limits.EXPANDED_BYTES:
            message = f"written out, this netlist's templates and scenarios exceed {limits.EXPANDED_BYTES // 10**6} MB"
            raise self._report.stop(refuse(message, symbol.name.span, "use fewer or shorter ones"))
