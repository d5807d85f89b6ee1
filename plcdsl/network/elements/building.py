"""Builds an element from its recipes: checks the arguments, makes their unknowns, and calls the model."""

from dataclasses import dataclass, field, replace
from typing import cast

from plcdsl.core.errors import PlcError, refuse
from plcdsl.core.expressions import ONE, ZERO, Expr, table, walk
from plcdsl.core.space import Choice, Guard
from plcdsl.core.spelling import did_you_mean, either, listed
from plcdsl.library.equivalent import Equivalent
from plcdsl.library.loads import load_equivalent
from plcdsl.library.measured_parts import measured_load, measured_series
from plcdsl.library.methods.table import METHODS
from plcdsl.library.models import MODELS
from plcdsl.library.noise_sources import noise_source
from plcdsl.library.ports import ID, PORTS
from plcdsl.library.signature import Arguments, Kind, Model, Parameter, Rule, Site, Switch, pairs_among
from plcdsl.measurements.spectrum import read_spectrum
from plcdsl.network.data.curves import read_impedance
from plcdsl.network.data.parts import MeasuredPart
from plcdsl.network.elements.assumptions import Assumed, Cases, paired
from plcdsl.network.elements.choices import Choices
from plcdsl.network.elements.declarations import Declaration, Placement
from plcdsl.network.elements.defaults import Defaults, guarded
from plcdsl.network.elements.formula_loads import connect, pair_count, read_impedances
from plcdsl.network.elements.nominals import Nominals
from plcdsl.network.elements.pieces import Piece, pieces_of
from plcdsl.network.elements.presets import FROM_FILES, PART, SPECTRUM, TABLE, Recipe, is_typed
from plcdsl.network.names.arguments import lacking
from plcdsl.network.names.error_report import placed
from plcdsl.network.names.includes import Files
from plcdsl.network.names.labels import Label
from plcdsl.network.names.scopes import Given, Symbol, a
from plcdsl.network.records import Case, Element
from plcdsl.network.values.evaluation import Values
from plcdsl.network.values.options import Options
from plcdsl.network.values.quantities import Quantity
from plcdsl.network.values.ranges import Slot, holds
from plcdsl.syntax import tree

_PORT_KINDS = {model.kind for model in PORTS}


@dataclass
class Needs:
    """What an element's models depend on."""

    arguments: list[Expr] = field(default_factory=list)
    formulas: list[Expr] = field(default_factory=list)
    tables: list[Expr] = field(default_factory=list)
    traits: int = 0
    names: bool = False  # whether it uses a `param` or a template's argument


@dataclass(frozen=True)
class Elements:
    values: Values
    files: Files
    nominals: Nominals
    choices: Choices
    tables: dict[tuple[object, ...], Expr]  # each file is read once
    circuits: dict[str, dict[object, str]] = field(default_factory=dict)  # a free load's names, by what it is built of
    parts: dict[tuple[object, ...], MeasuredPart] = field(default_factory=dict)  # likewise

    @property
    def defaults(self) -> Defaults:
        return Defaults(self.values, self.nominals)

    def build(self, declared: Declaration) -> tuple[list[Element], Needs]:
        """The element, or the pieces of a cable that is cut. A model with an error is left empty."""
        report, needs, lookups = self.values.report, Needs(), self.values.lookups
        recipes, own = report.attempt(self.choices.models, declared) or ([({}, r) for r in declared.recipes[:1]], None)
        pieces = (report.attempt(pieces_of, declared, self.values) if declared.along else None) or [Piece()]
        needs.formulas += [piece.end.distance for piece in pieces if piece.end]
        elements = [self._element(declared, recipes, own, piece, needs) for piece in pieces]
        needs.names = self.values.lookups > lookups
        return elements, needs

    def _element(
        self, declared: Declaration, recipes: Cases[Recipe], own: Choice | None, piece: Piece, needs: Needs
    ) -> Element:
        """Places of one shape share their models, and all share the unknowns."""
        report, kind = self.values.report, declared.kind
        labels = [self._label(declared, *case) for case in recipes]
        shapes = {_shape(placement): placement for _, placement in declared.placements}

        def model(recipe: Recipe, label: Label, placement: Placement | None) -> Equivalent:
            if recipe.is_absent and declared.inserted and placement:  # what is not inserted leaves the wires whole
                return MODELS["series", "impedance"].build({"z": (ZERO,)}, placement.site)
            return report.attempt(self.equivalent, kind, recipe, label, placement, needs, piece) or Equivalent()

        placements: list[Placement | None] = [*shapes.values()] or [None]
        models = tuple(
            model(recipe, label, placement)
            for placement in placements
            for (_, recipe), label in zip(recipes, labels, strict=True)
        )
        numbered = [(assumed, index) for index, (assumed, _) in enumerate(recipes)]
        found = report.attempt(lambda: paired(declared.placements, numbered, declared.origin)) or ()
        firsts = {shape: index * len(recipes) for index, shape in enumerate(shapes)}
        choices = {self._index(choice): len(choice.types) for assumed, _ in found for choice in assumed}
        cases = tuple(
            Case(self._guards(assumed), piece.terminals(placement.terminals), firsts[_shape(placement)] + index)
            for assumed, (placement, index) in (found if choices else ())
        )
        return Element(
            piece.path(declared.path),
            kind,
            piece.terminals(declared.placements[0][1].terminals) if declared.placements else (),
            models or (Equivalent(),),
            tuple(recipe.word.text for _, recipe in recipes),
            declared.origin.span,
            self._index(own) if own else None,
            choices,
            cases,
            id=(report.attempt(_id, recipes[0][1]) or "") if recipes else "",
        )

    def _label(self, declared: Declaration, assumed: Assumed, recipe: Recipe) -> Label:
        """An unknown can depend on only one choice, so among nested choices it takes the innermost."""
        label = replace(declared.label, owner=declared.label.path)
        if not assumed:
            return label
        guard = self._guards(assumed)[-1]
        return replace(
            label.child(recipe.word.text, guard[1]) if is_typed(declared.recipes) else label, condition=guard
        )

    def _guards(self, assumed: Assumed) -> tuple[Guard, ...]:
        return tuple((self._index(choice), option) for choice, option in assumed.items())

    def _index(self, choice: Choice) -> int:
        return self.values.unknowns.choose(choice, self.choices.texts[choice])

    def equivalent(
        self,
        kind: Kind,
        recipe: Recipe,
        label: Label,
        placement: Placement | None,
        needs: Needs,
        piece: Piece | None = None,
    ) -> Equivalent:
        """Without a placement, it only checks the arguments, and returns an empty circuit."""
        if kind not in (kinds := kinds_of(recipe)):
            own = [name for other, name in MODELS if other == kind]
            message = f"`{recipe.word.text}` is a model for {either([a(other) for other in kinds])}, not {a(kind)}"
            raise refuse(message, recipe.word.span, f"choose one such as {listed(own)}")
        if recipe.is_absent:
            return Equivalent()
        site = placement.site if placement else None
        if isinstance(recipe.model, Symbol):
            return self._written(kind, recipe, recipe.model, label, site, needs)
        if recipe.model == TABLE.name:
            needs.tables.append(impedance := self._table(recipe, label))
            return load_equivalent(site, [impedance] * pair_count(site), []) if site else Equivalent()
        if recipe.model == SPECTRUM.name:
            needs.tables.append(psd := self._spectrum(recipe, label))
            return noise_source(psd, site) if site else Equivalent()
        if recipe.model == PART.name:
            return self._measured(kind, recipe, label, site, needs)
        if placement and placement.spares_reference and recipe.model == "short":
            site = Site(placement.site.conductors - 1)
        model = MODELS[kind, recipe.model]
        if absent := [p.name for p in model.parameters if _required(p) and p.name not in recipe.arguments]:
            self.values.report.add(*(lacking(recipe.word, absent).diagnostics if recipe.whole else ()))
        arguments = self.arguments(model, recipe, label, site, needs)
        if absent or not recipe.whole:
            raise PlcError()
        if site is None and kind != "cable":
            return Equivalent()
        try:
            self.check_rules(model.rules(arguments, site or Site(2)))
            if piece and kind == "cable":
                arguments["length"] = (piece.length(arguments["length"][0], self.values),)
            return self._named(model.build(arguments, site or Site(2)), arguments, label)
        except PlcError as error:
            raise placed(error, recipe.word) from None
        except (ArithmeticError, ValueError):
            raise refuse(
                "this model has no value with these arguments", recipe.word.span, "check their sizes"
            ) from None

    def _named(self, built: Equivalent, arguments: Arguments, label: Label) -> Equivalent:
        """A scenario that changes the arguments of a free load makes it another one, with curves of its own."""
        if built.free is None:
            return built
        leaves = tuple((node.operation, node.payload) for node in walk(x for each in arguments.values() for x in each))
        names = self.circuits.setdefault(label.name, {leaves: label.name})
        name = names.setdefault(leaves, f"{self.values.scenario}.{label.path}")
        return replace(built, free=replace(built.free, name=name))

    def check_rules(self, rules: tuple[Rule, ...]) -> None:
        for rule in rules:
            if not holds(self.values.unknowns, rule.margin, strictly=True):
                reach = "" if rule.margin.value is not None else ", for some values of its unknowns"
                raise refuse(rule.message + reach, hint=rule.hint)

    def arguments(
        self, model: Model, recipe: Recipe, label: Label, site: Site | None, needs: Needs
    ) -> dict[str, tuple[Expr, ...]]:
        earlier: dict[str, Expr] = {}

        def read(index: int) -> list[Quantity]:
            parameter = model.parameters[index]
            guard = earlier.get(parameter.guard, ZERO) if parameter.guard else ONE
            if site and site.conductors < parameter.fewest_wires:
                return []
            if parameter.name in recipe.arguments:
                found = stated(parameter, index, guarded(label, guard))
            elif parameter.default is None or guard.value == 0:
                return []
            else:
                default = self.defaults.make(parameter, guarded(label, guard).child(parameter.name, index), site)
                found = [default] * _count(model.kind, parameter, site)
            earlier[parameter.name] = found[0].expr if found else ZERO
            return found

        def stated(parameter: Parameter, index: int, label: Label) -> list[Quantity]:
            name, count = parameter.name, _count(model.kind, parameter, site)
            given, slot = recipe.arguments[name].unwrapped(), Slot.of(parameter)
            if not (parameter.each and isinstance(items := given.value.bare, tree.Items)):
                quantity = self.values.state(given, label.child(name, index), slot)
                if isinstance(parameter.default, Switch) and quantity.expr.value not in (0, 1):
                    hint = "write 1 if the part is there and 0 if not, or leave it to the data"
                    raise refuse(f"`{name}` is a switch", given.value.span, hint)
                return [quantity] * count
            if site and len(items.values) != count:
                each = {"pair": "pair of live conductors", "wire": "conductor"}.get(parameter.each, "live conductor")
                message = f"`{name}` has {len(items.values)} values, but needs {count} here"
                raise refuse(message, items.span, f"give one for each {each}, or a single value for all")

            def item(number: int) -> Quantity:
                own = replace(label.child(f"{name}_{number + 1}", index), order=(*label.order, index, number))
                return self.values.state(Given(items.values[number], given.scope), own, slot)

            return self.values.report.each(item, range(len(items.values)))

        names = [parameter.name for parameter in model.parameters]
        for name in recipe.arguments.keys() - names - ({ID.name} if model.kind in _PORT_KINDS else set()):
            hint = did_you_mean(name, names) or f"it takes {listed(names, 'and')}"
            message = f"in {a(model.kind)}, `{model.name}` has no argument `{name}`"
            self.values.report.error(message, recipe.arguments[name].value, hint)
        found = self.values.report.each(read, range(len(names)))
        _note(needs, [quantity for group in found for quantity in group])
        return {name: tuple(q.expr for q in group) for name, group in zip(names, found, strict=True) if group}

    def _written(
        self, kind: Kind, recipe: Recipe, model: Symbol, label: Label, site: Site | None, needs: Needs
    ) -> Equivalent:
        if (absent := model.absent(recipe.arguments)) and recipe.whole:
            self.values.report.add(*lacking(recipe.word, absent).diagnostics)
        body = model.use(label, recipe.arguments)
        self.values.pairs[body] = pair_count(site) if site and kind == "load" else 1
        impedances = read_impedances(self.values, body)
        needs.arguments += [self.values.named(body.symbols[name]).expr for name in model.parameters]
        _note(needs, list(impedances.values()))
        if site is None:
            return Equivalent()
        if kind == "load":
            return connect(impedances, site)
        return MODELS["series", "impedance"].build({"z": (impedances["z"].expr,)}, site)

    def _measured(self, kind: Kind, recipe: Recipe, label: Label, site: Site | None, needs: Needs) -> Equivalent:
        if kind == "load" and "far" in recipe.arguments:
            raise refuse("a load has no far end", recipe.arguments["far"].value.span, "list its ports in `near`")
        options = Options(self.values, self.files)
        chosen = options.read(METHODS[kind, PART.name], recipe.word, recipe.arguments, label, whole=recipe.whole)
        path, near, far = chosen.options["path"], chosen.options.get("near"), chosen.options.get("far")
        key = path, near, (far := () if kind == "load" else far)
        if key not in self.parts:
            self.parts[key] = MeasuredPart.read(chosen.file(dict(chosen.options), self.values.report.notes), near, far)
        part = self.parts[key]
        needs.tables.append(table(part.curves[0]))
        if site is None:
            return Equivalent()
        try:
            if kind == "load":
                return measured_load(part.mesh, len(part.resistances), site)
            return measured_series(part.mesh, len(part.resistances) // 2, site)
        except PlcError as error:
            raise placed(error, recipe.word) from None

    def _table(self, recipe: Recipe, label: Label) -> Expr:
        chosen = Options(self.values, self.files).read(TABLE, recipe.word, recipe.arguments, label, whole=recipe.whole)
        key, given = tuple(chosen.options.items()), dict(chosen.options)
        if key not in self.tables:
            self.tables[key] = read_impedance(chosen.file(given, self.values.report.notes), **given)
        return self.tables[key]

    def _spectrum(self, recipe: Recipe, label: Label) -> Expr:
        chosen = Options(self.values, self.files).read(
            SPECTRUM, recipe.word, recipe.arguments, label, whole=recipe.whole
        )
        key, given = tuple(chosen.options.items()), dict(chosen.options)
        if key not in self.tables:
            self.tables[key] = table(read_spectrum(chosen.file(given, self.values.report.notes), **given))
        return self.tables[key]


def kinds_of(recipe: Recipe) -> list[Kind]:
    """A written model that sets only `z` may also lie in series."""
    if recipe.is_absent:
        return ["cable", "series", "load"]
    if isinstance(model := recipe.model, Symbol):
        assert isinstance(model.node, tree.Definition)
        equations = [line for line in model.node.body if isinstance(line, tree.Equation) and not line.keyword]
        return ["load", "series"] if [line.name.text for line in equations] == ["z"] else ["load"]
    if model == PART.name:
        return ["load", "series"]
    if model in FROM_FILES:
        return [cast(Kind, FROM_FILES[model].statement)]
    return [kind for kind, name in MODELS if name == model] or ["load"]


def _id(recipe: Recipe) -> str:
    """Text, or a serial number as it is written."""
    if isinstance(recipe.model, Symbol) or ID.name not in recipe.arguments:
        return ""
    value = recipe.arguments[ID.name].unwrapped().value
    if isinstance(value.bare, tree.String):
        return value.bare.text
    if isinstance(value.bare, tree.Number):
        return value.bare.written
    raise refuse("`id` takes text", value.span, "put it in double quotes")


def _shape(placement: Placement) -> tuple[Site, bool]:
    return placement.site, placement.spares_reference


def _note(needs: Needs, quantities: list[Quantity]) -> None:
    for quantity in quantities:
        needs.formulas.append(quantity.expr)
        needs.traits |= quantity.traits


def _required(parameter: Parameter) -> bool:
    return parameter.default is None and not parameter.optional


def _count(kind: Kind, parameter: Parameter, site: Site | None) -> int:
    """How many values an argument comes to."""
    if site is None or parameter.each is None:
        return 1
    if parameter.each == "wire":
        return site.conductors
    live = {"series": len(site.interrupted), "load": site.live}.get(kind, site.conductors - 1)
    return live if parameter.each == "live" else pairs_among(live)
