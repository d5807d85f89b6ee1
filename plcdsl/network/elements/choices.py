"""Resolves the name of a node, a conductor or a type, which may be that of a `choice`."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Literal, TypeAlias

from plcdsl.core import limits
from plcdsl.core.errors import PlcError, refuse
from plcdsl.core.space import Choice
from plcdsl.core.spelling import did_you_mean, listed
from plcdsl.network.elements.assumptions import Cases, agree, certain
from plcdsl.network.elements.declarations import Declaration
from plcdsl.network.elements.nominals import Nominals
from plcdsl.network.elements.presets import CODED, Recipe, Recipes, candidates_of
from plcdsl.network.names.labels import Label
from plcdsl.network.names.ordering import in_order
from plcdsl.network.names.scopes import NODES, WITH_SIGNALS, Scope, Symbol, Words
from plcdsl.syntax import tree

Sort: TypeAlias = Literal["node", "conductor", "type"]
_SORTS: dict[str, Sort] = {**dict.fromkeys(NODES, "node"), "type": "type", "model": "type"}


class Choices:
    def __init__(
        self, recipes: Recipes, conductors: Mapping[str, tree.Word], nominals: Nominals, settled: Mapping[str, str]
    ) -> None:
        """Without conductors, only other names are checked. A choice that is `settled` has that option alone."""
        self._settled = settled
        self._recipes, self._conductors, self._nominals = recipes, conductors, nominals
        self.texts: dict[Choice, tuple[tree.Node, ...]] = {}  # the options of each, as they are written
        self._known: dict[Sort, dict[Symbol, Cases[str] | None]] = {"node": {}, "conductor": {}}
        self._of_types, self._sorts = cache(self._read_types), cache(self._count_sorts)

    def nodes(self, path: tree.Path, scope: Scope) -> Cases[tree.Word]:
        """By their full paths."""
        return _at(path, self._cases("node", path.parts, scope))

    def conductors(self, word: tree.Word, scope: Scope) -> Cases[tree.Word]:
        return _at(word, self._cases("conductor", (word,), scope))

    def models(self, declared: Declaration) -> tuple[Cases[Recipe], Choice | None]:
        """An element's recipes, and the choice among its own candidates if it has several."""
        recipes, own = declared.recipes, None
        if len(recipes) > 1 and declared.kind in WITH_SIGNALS:
            noun, hint = "a source" if declared.kind == "noise" else "a port", f"give this {declared.kind} one model"
            raise refuse(f"{noun} cannot have an unknown type", declared.calls[-1].name.span, hint)
        if len(names := candidates_of(recipes)) > 1:
            is_load = declared.kind == "load" and not any(recipe.is_absent for recipe in recipes)
            own = self._choice(declared.label, names, declared.calls, "load" if is_load else "element")
        cases = []
        for recipe in recipes:
            taken = [(own, recipe.candidate)] if own else []
            taken += [(self._of_types(symbol), option) for symbol, option in recipe.options]
            cases.append(({choice: choice.types.index(option) for choice, option in taken}, recipe))
        return sorted(cases, key=lambda case: list(case[0].values())), own

    def check(self, symbol: Symbol) -> Sort:
        """Checks a choice as one of nodes, conductors or types, whichever most of its options are."""
        if (sort := next(iter(self._sorts(symbol)), None)) is None:
            first = _options(symbol)[0]
            others = [*self._conductors, *CODED]
            symbol.scope.find(_parts(first), (*_SORTS, "choice"), "node, conductor or type", others)
            sort = "node"
        if sort == "type":
            self._of_types(symbol)
        else:
            self._expanded(sort, symbol)
        return sort

    def _choice(
        self, label: Label, names: Sequence[str], text: tuple[tree.Node, ...], kind: Literal["load", "element"] | Sort
    ) -> Choice:
        first = names[self._nominals.option(label.name, names)]
        choice = Choice(label.name, (first, *(name for name in names if name != first)), label.scenario, kind=kind)
        self.texts[choice] = text
        return choice

    def _read_types(self, symbol: Symbol) -> Choice:
        return self._choice(symbol.label, candidates_of(self._recipes.of(symbol)), _options(symbol), "type")

    def _cases(self, sort: Sort, parts: Words, scope: Scope) -> Cases[str]:
        found = self._find(sort, parts, scope)
        return self._expanded(sort, found) if isinstance(found, Symbol) else certain(found)

    def _find(self, sort: Sort, parts: Words, scope: Scope) -> str | Symbol:
        """A node's path, a conductor, or a choice among such."""
        if sort == "conductor":
            found = self._conductor(parts, scope)
        else:
            symbol = scope.find(parts, (*NODES, "choice"), "node")
            found = symbol if symbol.kind == "choice" else symbol.path
        if isinstance(found, Symbol) and (sorts := self._sorts(found)) and sort not in sorts:
            message = f"`{parts[-1].text}` is a choice of {next(iter(sorts))}s, not of {sort}s"
            raise refuse(message, parts[-1].span, f"name a {sort} here")
        return found

    def _conductor(self, written: Words, scope: Scope) -> str | Symbol:
        parts, home = scope.follow(written)
        if _dotted(parts) not in self._conductors and _dotted(written) in self._conductors:
            parts = written  # an argument that only shares its name
        if (name := _dotted(parts)) in self._conductors:
            scope.report.refer(parts[0], self._conductors[name], lambda: f"conductors {', '.join(self._conductors)}")
            return name
        if any(symbol.kind == "choice" for symbol in home.meanings(parts)):
            return home.find(parts, ("choice",), "conductor")
        if not self._conductors or scope.report.excuses(parts[0]):
            raise PlcError()
        choices = [
            symbol.name.text for outer in home.outwards() for symbol in outer.declared if symbol.kind == "choice"
        ]
        hint = did_you_mean(name, [*self._conductors, *choices])
        hint = hint or f"the conductors are {listed(self._conductors, 'and')}"
        raise refuse(f"there is no conductor `{name}`", parts[0].span, hint)

    def _expanded(self, sort: Sort, root: Symbol) -> Cases[str]:
        known, report = self._known[sort], root.scope.report

        def needs(symbol: Symbol) -> list[Symbol]:
            found = [report.attempt(self._find, sort, _parts(option), symbol.scope) for option in _options(symbol)]
            return [needed for needed in found if isinstance(needed, Symbol)]

        if root not in known:
            symbols = in_order(report, root, needs, known)
            known |= dict.fromkeys(symbols)
            for symbol in symbols:
                known[symbol] = report.attempt(self._expand, sort, symbol)
        if (cases := known[root]) is None:
            raise PlcError()
        return cases

    def _expand(self, sort: Sort, symbol: Symbol) -> Cases[str]:
        """An option that is itself a choice stands for all of its own."""
        options: dict[str, Cases[str]] = {}
        count = 0
        for option in _options(symbol):
            if isinstance(option, tree.Call):
                raise refuse(f"a {sort} takes no arguments", option.span, "leave the brackets out")
            found = self._find(sort, option.parts, symbol.scope)
            name = found.path if isinstance(found, Symbol) else found
            if name in options:
                raise refuse(f"`{name}` is an option twice", option.span, "list each option once")
            options[name] = self._cases(sort, option.parts, symbol.scope)
            if (count := count + len(options[name])) > limits.OPTIONS:
                raise refuse(f"this has more than {limits.OPTIONS} options", option.span, "leave some out")
        names = [self._settled[symbol.label.name]] if symbol.label.name in self._settled else list(options)
        choice = self._choice(symbol.label, names, _options(symbol), sort)
        return [
            ({choice: index, **assumed}, value)
            for index, name in enumerate(choice.types)
            for assumed, value in options[name]
            if agree(assumed, {choice: index})
        ]

    def _count_sorts(self, root: Symbol) -> Collection[Sort]:
        """The commonest kinds among a choice's options. A name may be both a conductor's and a node's."""
        counts: Counter[Sort] = Counter()
        choices = [root]
        for symbol in choices:  # the list grows during the loop
            for option in _options(symbol):
                parts, scope = symbol.scope.follow(_parts(option))
                meanings = scope.meanings(parts)
                sorts = [_SORTS[meaning.kind] for meaning in meanings if meaning.kind in _SORTS]
                sorts += ["conductor"] if _dotted(parts) in self._conductors else []
                sorts += ["type"] if _dotted(parts) in CODED else []
                counts.update(list(dict.fromkeys(sorts)))
                if len(choices) <= limits.OPTIONS:
                    choices += [other for other in meanings if other.kind == "choice" and other not in choices]
        return [sort for sort, count in counts.items() if count == max(counts.values())]


def _options(symbol: Symbol) -> tuple[tree.Path | tree.Call, ...]:
    assert isinstance(symbol.node, tree.Choice)
    return symbol.node.options


def _parts(option: tree.Path | tree.Call) -> Words:
    return option.parts if isinstance(option, tree.Path) else (option.name,)


def _dotted(parts: Words) -> str:
    return ".".join(part.text for part in parts)


def _at(place: tree.Node, cases: Cases[str]) -> Cases[tree.Word]:
    return [(assumed, place.word(name)) for assumed, name in cases]
