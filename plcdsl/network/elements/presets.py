"""Follows `type` presets down to a model, and gathers the arguments on the way."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from plcdsl.core import limits
from plcdsl.core.errors import PlcError, refuse
from plcdsl.core.priors import Prior
from plcdsl.library.methods.records import Option
from plcdsl.library.methods.table import METHODS
from plcdsl.library.models import MODELS
from plcdsl.library.ports import ID, PORTS
from plcdsl.library.signature import Parameter, Switch
from plcdsl.network.names.arguments import match
from plcdsl.network.names.error_report import Report
from plcdsl.network.names.ordering import in_order
from plcdsl.network.names.scopes import Given, Scope, Symbol
from plcdsl.network.values.hover import refer_arguments
from plcdsl.syntax import tree

TABLE, SPECTRUM = METHODS["load", "table"], METHODS["noise", "file"]
PART = METHODS["series", "touchstone"]
FROM_FILES = {method.name: method for method in (TABLE, SPECTRUM, PART)}
_MODELS = "type", "model", "choice"
_SIZES = {"radius", "awg", "area"}  # whichever is given last holds
ABSENT, LIKE = "absent", "like"
SPECIAL = {
    ABSENT: "The element is not there",
    LIKE: "The model and the arguments of another cable: like(CABLE, length = ...)",
}


def _coded() -> dict[str, dict[str, Parameter | Option]]:
    """The arguments of each model that is built in code, over all the kinds that have one of its name."""
    coded: dict[str, dict[str, Parameter | Option]] = {
        name: {option.name: option for option in method.options} for name, method in FROM_FILES.items()
    }
    for model in MODELS.values():
        coded[model.name] = {parameter.name: parameter for parameter in model.parameters} | coded.get(model.name, {})
    for model in PORTS:
        coded[model.name] |= {ID.name: ID}
    return coded | {name: {} for name in SPECIAL}


CODED = _coded()


@dataclass(frozen=True)
class Recipe:
    word: tree.Word  # the name under which it is used
    model: str | Symbol  # one of `CODED`, or a `model`
    arguments: Mapping[str, Given]
    whole: bool = True  # false if an argument could not be placed
    group: str = ""  # if a `choice` stands for it and others, the name under which they are one candidate
    options: tuple[tuple[Symbol, str], ...] = ()  # each `choice` that it is reached through, and the option

    @property
    def candidate(self) -> str:
        return self.group or self.word.text

    @property
    def is_absent(self) -> bool:
        return self.model == ABSENT

    @property
    def names(self) -> Collection[str]:
        return CODED[self.model] if isinstance(self.model, str) else self.model.parameters

    def given(self, arguments: Mapping[str, Given], whole: bool = True) -> "Recipe":
        resized = _SIZES if isinstance(self.model, str) and _SIZES & set(arguments) else set()
        kept = {name: given for name, given in self.arguments.items() if name not in resized}
        return replace(self, arguments=kept | dict(arguments), whole=self.whole and whole)

    def unknowns(self) -> int:
        """How many it makes at each use, at the least."""
        values = [given.value for given in self.arguments.values()]
        if isinstance(self.model, Symbol):
            defaults = self.model.parameters.items()
            values += [default for name, (_, default) in defaults if default and name not in self.arguments]
        lists = [item for value in values if isinstance(value.bare, tree.Items) for item in value.bare.values]
        return sum(value.uncertain for value in values + lists) + self._default_priors()

    def _default_priors(self) -> int:
        """Of a model in code. Those are left out which a stated guard, or a node without an earth, may turn off."""
        count, open_guards = 0, {None, ""}
        for name, parameter in CODED[self.model].items() if isinstance(self.model, str) else ():
            if isinstance(parameter, Parameter) and name not in self.arguments and parameter.guard in open_guards:
                default = parameter.default
                if isinstance(default, Prior):
                    count += 1
                if isinstance(default, Prior) or (isinstance(default, Switch) and not default.needs_earth):
                    open_guards.add(name)
        return count


def candidates_of(recipes: Iterable[Recipe]) -> list[str]:
    return list(dict.fromkeys(recipe.candidate for recipe in recipes))


def is_typed(recipes: Iterable[Recipe]) -> bool:
    """Whether the paths of an element's arguments hold the model's name. `absent` alone does not make them."""
    return sum(not recipe.is_absent for recipe in recipes) > 1


class Recipes:
    def __init__(self, report: Report) -> None:
        self._report = report
        self._known: dict[Symbol, tuple[Recipe, ...] | None] = {}

    def of(self, root: Symbol) -> tuple[Recipe, ...]:
        """The candidates of an element, a preset or a choice."""
        if root not in self._known:
            symbols = in_order(self._report, root, self._needs, self._known)
            self._known |= dict.fromkeys(symbols)
            for symbol in symbols:
                self._known[symbol] = self._report.attempt(self._of, symbol)
        if (recipes := self._known[root]) is None:
            raise PlcError()
        return recipes

    def _of(self, symbol: Symbol) -> tuple[Recipe, ...]:
        for option in symbol.node.options if isinstance(symbol.node, tree.Choice) else ():
            if isinstance(option, tree.Path) and len(option.parts) > 1:
                raise refuse(f"`{option.text}` is not a type", option.span, "a type goes by its name alone")
        return self.read(_calls(symbol), symbol.scope, symbol)

    def read(self, calls: tuple[tree.Call, ...], scope: Scope, user: Symbol | None = None) -> tuple[Recipe, ...]:
        groups = self._report.each(lambda call: list(self._expand(call, scope, user)), calls)
        recipes: dict[str, Recipe] = {}
        for call, group in zip(calls, groups, strict=True):
            for recipe in group:
                if recipes.setdefault(recipe.word.text, recipe) is not recipe:
                    hint = "give each a name of its own with `type`"
                    raise refuse(f"`{recipe.word.text}` is a candidate twice", call.name.span, hint)
                if len(recipes) > limits.OPTIONS:
                    raise refuse(f"this has more than {limits.OPTIONS} candidates", call.name.span, "leave some out")
        return tuple(recipes.values())

    def _needs(self, symbol: Symbol) -> list[Symbol]:
        found = [self._report.attempt(_source, call, symbol.scope, symbol) for call in _calls(symbol)]
        return [needed for needed in found if isinstance(needed, Symbol) and needed.kind != "model"]

    def _expand(self, call: tree.Call, scope: Scope, user: Symbol | None) -> Iterator[Recipe]:
        found = _source(call, scope, user)
        if isinstance(found, str) or found.kind == "model":
            bases = [Recipe(call.name, found, {})]
        else:
            bases = list(self.of(found))
        if isinstance(found, Symbol) and found.kind == "choice":
            bases = [replace(b, group=call.name.text, options=((found, b.candidate), *b.options)) for b in bases]
        elif isinstance(found, Symbol) and found.kind == "cable":
            call = replace(call, arguments=call.arguments[1:])
            bases = [base for base in bases if base.options or not base.is_absent] or bases
        elif len(bases) == 1:
            bases = [replace(bases[0], word=call.name)]
        for base in bases:
            if base.is_absent and len(bases) > 1:  # the arguments are for the others
                yield base
                continue
            arguments, whole = match(self._report, call, base.names)
            if isinstance(base.model, Symbol):
                base.model.refer_arguments(arguments)
            else:
                refer_arguments(self._report, arguments, CODED[base.model])
            yield base.given({name: Given(argument.value, scope) for name, argument in arguments.items()}, whole)


def _calls(symbol: Symbol) -> tuple[tree.Call, ...]:
    if isinstance(symbol.node, tree.Choice):
        return tuple(map(as_call, symbol.node.options))
    assert isinstance(symbol.node, tree.Element | tree.Insert | tree.Preset)
    return symbol.node.models


def as_call(option: tree.Path | tree.Call) -> tree.Call:
    if isinstance(option, tree.Call):
        return option
    return tree.Call(option.source, option.start, option.end, option.parts[-1], ())


def _source(call: tree.Call, scope: Scope, user: Symbol | None) -> str | Symbol:
    """The model, preset or choice that a call names, or the cable that it is `like`."""
    found = _find(call.name, scope, user)
    if isinstance(found, Symbol) and found.kind == "choice" and not _offers_types(found):
        raise refuse(f"`{call.name.text}` is not a choice of types", call.name.span, "name a model here")
    if found != LIKE:
        return found
    first = call.arguments[0] if call.arguments else None
    if first is None or first.name or not isinstance(path := first.value.bare, tree.Path):
        raise refuse("`like` needs a cable", call.span, "write `like(CABLE, length = ...)`")
    cable = scope.find(path.parts, ("cable",), "cable")
    if len(cable.label.order) > limits.NESTING + 1:  # in a template that holds itself
        raise limits.too_deep(path.span)
    return cable


def _offers_types(choice: Symbol) -> bool:
    for call in _calls(choice):
        parts, scope = choice.scope.follow((call.name,))
        if parts[0].text in CODED or any(symbol.kind in _MODELS for symbol in scope.meanings(parts)):
            return True
    return False


def _find(word: tree.Word, scope: Scope, user: Symbol | None) -> str | Symbol:
    """In `type motor = motor(...)`, the preset does not hide the model that it refines."""
    parts, scope = scope.follow((word,))
    if len(parts) == 1:
        name = parts[0].text
        for symbol in scope.namesakes(parts[0]):
            if symbol.kind in _MODELS and symbol is not user:
                symbol.refer(parts[0])
                return symbol
        if name in CODED:
            summaries = [model.summary for model in MODELS.values() if model.name == name]
            summaries = summaries or [SPECIAL.get(name) or FROM_FILES[name].summary]
            scope.report.refer(parts[0], None, lambda: "\n".join([f"{name}({', '.join(CODED[name])})", *summaries]))
            return name
    return scope.find(parts, _MODELS, "model", CODED)
