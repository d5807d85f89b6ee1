"""What a step needs beyond its scenario's network: one in which a `param` is swept, or the filters that it may add."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from plcdsl.core.errors import PlcError, Source, refuse
from plcdsl.core.expressions import constant
from plcdsl.network.elements.declarations import Declaration
from plcdsl.network.elements.filters import filters_before
from plcdsl.network.elements.presets import Recipes, as_call
from plcdsl.network.elements.scenarios import Networks
from plcdsl.network.names.labels import Label
from plcdsl.network.names.scopes import NODES, Given, Scope, Symbol
from plcdsl.network.records import Filter, Network, Swept
from plcdsl.network.values.evaluation import Values
from plcdsl.network.values.indices import check_free
from plcdsl.network.values.options import Chosen
from plcdsl.network.values.quantities import Quantity
from plcdsl.network.values.swept import SweptValues, swept_leaf, swept_values
from plcdsl.syntax import tree
from plcdsl.syntax.parser import parse
from plcdsl.syntax.phrases import spelled

# A swept `param` becomes a column of the step's table, so it cannot have one of these names.
_HEADINGS = {
    *("scenario", "frequency_hz", "transmitter", "receiver", "output", "input", "slot", "magnitude_db", "phase_deg"),
    *("lower_db", "upper_db", "rate_bps", "lower", "upper", "reached", "costliest", "cost_bps"),
}


@dataclass(frozen=True)
class Studies:
    root: Scope
    networks: Networks
    recipes: Recipes
    swept: dict[tuple[str, str | None], Network] = field(default_factory=dict)  # as the `Netlist` has them
    filters: dict[tuple[str, str | None], tuple[Filter, ...]] = field(default_factory=dict)

    def sweep(self, step: str, clause: tree.Swept, scenarios: list[str | None]) -> Swept:
        report, declared = self.root.report, self.networks.variant(None).values
        symbol = self._param(clause)
        check_free(symbol, clause.param)
        if symbol.path in _HEADINGS:
            raise refuse(
                f"the step's table has a column `{symbol.path}` already", clause.param.span, "rename the `param`"
            )
        unit = declared.named(symbol).unit
        numbers = swept_values(declared, self.root, clause.values, unit)
        if report.clean:  # or its errors would all come again
            leaf = swept_leaf(declared, f"{step} for {symbol.path}", numbers, unit)
            with report.noting(f"when `{step}` sweeps `{symbol.path}`"):
                networks = self.networks.anew(
                    SweptValues(lambda name: self.networks.variant(name).values, symbol, leaf)
                )
                self.swept.update({(step, name): networks.variant(name).network for name in scenarios})
        return Swept(symbol.path, unit.symbol, numbers)

    def at_each(self, clause: tree.Swept, swept: Swept, scenario: str | None) -> Iterator[Values]:
        """The values that a method's arguments see, with each of the swept ones in turn."""
        symbol, plain = self._param(clause), self.networks.variant(scenario).values
        for number in swept.values:
            values = Values(plain.report, plain.unknowns)
            values.known |= {symbol: Quantity(constant(number), plain.named(symbol).unit), **plain.assigned}
            values.voltage = plain.voltage
            yield values

    def deployed(self, statement: tree.Step, chosen: Chosen, scenario: str | None) -> Chosen:
        """With the lists of `deploy` as paths. It also makes the filters that the step may place."""
        options, network = dict(chosen.options), self.networks.variant(scenario).network
        for name, count in (("at", "repeaters"), ("before", "filters"), ("filter", "filters")):
            if name in chosen.places and not options[count]:
                raise refuse(f"`{name}` is of no use without `{count}`", chosen.places[name].span, f"add `{count} = 2`")
        outlets = tuple(node for node, kind in network.nodes.items() if kind == "outlet")
        loads = tuple(each.path for each in network.elements if each.kind == "load" and each.path not in network.modems)
        options["at"] = self._paths(options["at"], NODES, "node") if "at" in options else outlets
        options["before"] = self._paths(options["before"], ("load",), "load") if "before" in options else loads
        like = self._filter(statement.name, options["filter"])
        options["filter"] = spelled(like.calls[0])
        if options["filters"]:
            found = filters_before(self.networks, scenario, like, set(options["before"]))
            self.filters[statement.name.text, scenario] = tuple(found)
        return replace(chosen, options=options)

    def _param(self, clause: tree.Swept) -> Symbol:
        return self.root.find(clause.param.parts, ("param",), "param")

    def _paths(self, given: Given, kinds: tuple[str, ...], noun: str) -> tuple[str, ...]:
        """A circuit stands for all of this kind that it holds."""

        def named(value: tree.Value) -> list[str]:
            if not isinstance(path := value.bare, tree.Path):
                raise refuse(f"the name of a {noun} is needed here", value.span, "write `[a, b, c]`")
            symbols = given.scope.find_all(path.parts, (*kinds, "circuit"), noun)
            held = (each for symbol in symbols for each in (symbol.inner.contents() if symbol.inner else [symbol]))
            if found := [symbol.path for symbol in held if symbol.kind in kinds]:
                return found
            raise self.root.report.missing(f"`{path.text}` holds no {noun}", path, "take it out of the list")

        items = given.value.bare.values if isinstance(given.value.bare, tree.Items) else (given.value,)
        return tuple(dict.fromkeys(path for paths in self.root.report.each(named, items) for path in paths))

    def _filter(self, step: tree.Word, given: Given | str) -> Declaration:
        """The default is text, and means the built-in model whatever the netlist declares."""
        if isinstance(given, str):
            (line,) = parse(Source("filter", f"param filter = {given}")).statements
            assert isinstance(line, tree.Param)
            given = Given(line.value, list(self.root.outwards())[-1])
        if not isinstance(model := given.value.bare, tree.Call | tree.Path):
            raise refuse("`filter` takes the model of a series element", given.value.span, "write `choke(L = 100 uH)`")
        calls = (as_call(model),)
        recipes = self.recipes.read(calls, given.scope)
        if len(recipes) > 1 or recipes[0].is_absent:
            raise refuse("a filter has one model", model.span, "name the one that you would buy")
        if not self.root.report.clean:
            raise PlcError()
        label = Label(f"{step.text}.filter", (len(self.root.declared),))
        return Declaration("series", label.path, step, label, (), recipes, calls)
