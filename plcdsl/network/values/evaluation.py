"""Works out values: arguments, and the names that they use. Each scenario that sets a `param` has its own."""

import copy
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Self

from plcdsl.core.errors import PlcError, refuse
from plcdsl.core.expressions import FREQUENCY, TIME, S, constant
from plcdsl.core.priors import Gaussian, Prior
from plcdsl.core.units import NUMBER, Unit, si
from plcdsl.library.formulas import RANGES
from plcdsl.network.names.error_report import Report
from plcdsl.network.names.labels import Label
from plcdsl.network.names.ordering import in_order
from plcdsl.network.names.scopes import VALUES, Given, Scope, Symbol
from plcdsl.network.values.arithmetic import Arithmetic
from plcdsl.network.values.priors import Uncertain, read_uncertain
from plcdsl.network.values.quantities import RATED, SPECTRAL, TIMED, Quantity
from plcdsl.network.values.ranges import Slot, confine
from plcdsl.network.values.unknowns import Unknowns
from plcdsl.syntax import tree

BUILT_IN = {
    "s": "jω, in 1/s",
    "f": "the frequency, in Hz",
    "t": "the time, as a fraction of the mains period",
    "j": "the imaginary unit",
    "pi": "π",
    "pairs": "in a model, the number of pairs that `z` lies across",
    "mains.voltage": "the RMS voltage that `mains` states",
}
_COMPONENTS = ("ohm", "S", "F", "H", "W")  # a normal prior around a positive one of these is cut at zero
_MAGNITUDES = (*_COMPONENTS, "Hz", "rad/s", "m", "m2")


class Values:
    def __init__(self, report: Report, unknowns: Unknowns) -> None:
        self.report, self.unknowns = report, unknowns
        self.scenarios: tuple[str, ...] = ()  # those that its scenario builds on, and then that scenario
        self.known: dict[Symbol, Quantity | None] = {}  # None after an error
        self.assigned: dict[Symbol, Quantity] = {}  # those of them that a scenario or a step has set
        self.pairs: dict[Scope, int] = {}
        self.voltage = Quantity(TIME + 230, si("V"), RATED)  # no fixed value, unless `mains` gives one
        self.lookups = 0  # of names that a scenario can set
        self._slots: dict[Symbol, Slot] = {}

    @property
    def scenario(self) -> str | None:
        return self.scenarios[-1] if self.scenarios else None

    def during(self, scenario: str) -> Self:
        """Those of a scenario that starts from these. It works out anew all names that have not been set."""
        values = copy.copy(self)
        values.scenarios = (*self.scenarios, scenario)
        values.known, values.assigned, values.pairs, values._slots = {**self.assigned}, {**self.assigned}, {}, {}
        return values

    def arithmetic(self, scope: Scope) -> Arithmetic:
        return Arithmetic(self.report, partial(self._lookup, scope))

    def state(self, given: Given, label: Label, slot: Slot) -> Quantity:
        """The value of an argument. If it has a prior, it is an unknown with this label."""
        value, arithmetic = given.value, self.arithmetic(given.scope)
        if value.bare is not None:
            quantity = arithmetic.evaluate(value.bare, slot.unit)
        else:
            belief = read_uncertain(arithmetic, value, slot.unit)
            label = replace(label, scenario=given.scope.label.scenario) if given.scope.label.scenario else label
            quantity = Quantity(self.unknowns.add(label, belief, value, self.scenarios), belief.unit)
            if belief.unit.symbol in _COMPONENTS and self._lowest(quantity) > 0:
                self.unknowns.drafts[quantity.expr.payload].cut(0, math.inf)
        confine(self.unknowns, quantity, slot, value)
        return quantity if slot.unit is None else Quantity(quantity.expr, slot.unit, quantity.traits)

    def default(self, default: float | Prior, label: Label, unit: Unit) -> Quantity:
        if isinstance(default, int | float):
            return Quantity(constant(default), unit)
        return Quantity(self.unknowns.add(label, Uncertain(default, unit, None), None), unit)

    def named(self, root: Symbol) -> Quantity:
        if root not in self.known:
            symbols = in_order(self.report, root, self._needs, self.known)
            self.known |= dict.fromkeys(symbols)  # so that a cycle ends in an error
            for symbol in symbols:
                if symbol.given:
                    self.known[symbol] = self.report.attempt(self.state, symbol.given, symbol.label, self.slot(symbol))
        if (quantity := self.known[root]) is None:
            raise PlcError()
        return quantity

    def slot(self, symbol: Symbol) -> Slot:
        """An argument takes its default's unit. In a model, it may be negative only if its default can."""
        standard = standard_of(symbol)
        if standard is None or (default := self.known.get(standard)) is None:
            return Slot(symbol.name.text)
        if standard not in self._slots:
            slot = Slot(symbol.name.text, default.unit)
            if symbol.scope.place == "model" and default.unit.symbol in _MAGNITUDES and self._lowest(default) >= 0:
                slot = replace(slot, low=0.0)
            if symbol.scope.parent and symbol.scope.parent.parent is None:  # a built-in load
                low, high = RANGES.get(slot.name, (slot.low, slot.high))
                impedance = default.unit.symbol == "ohm"
                slot = replace(slot, low=low, high=high, spectral=impedance, real=not impedance)
            self._slots[standard] = slot
        return self._slots[standard]

    def _lowest(self, quantity: Quantity) -> float:
        """Of a constant or a prior's range. A normal prior counts with its mean, unless that is zero."""
        if quantity.expr.operation != "unknown":
            return -math.inf if quantity.expr.value is None else quantity.expr.value.real
        prior = self.unknowns.drafts[quantity.expr.payload].prior
        return (prior.mean or -math.inf) if isinstance(prior, Gaussian) and not prior.logarithmic else prior.support[0]

    def _needs(self, symbol: Symbol) -> Iterator[Symbol]:
        if standard := standard_of(symbol):
            yield standard
        if given := symbol.given:
            yield from filter(None, [self.report.attempt(resolve, given.scope, p) for p in tree.paths_in(given.value)])

    def _lookup(self, scope: Scope, path: tree.Path) -> Quantity:
        if symbol := resolve(scope, path):
            if symbol.scope.place != "model":
                self.lookups += 1
            return self.named(symbol)
        name = path.text
        self.report.refer(path, None, lambda: f"{name}: {BUILT_IN[name]}")
        if name == "pairs" and scope.place != "model":
            raise refuse("`pairs` has a meaning only in a model", path.span, "give the number")
        match name:
            case "s":
                return Quantity(S, si("Hz").bare, SPECTRAL)
            case "f":
                return Quantity(FREQUENCY, si("Hz"), SPECTRAL)
            case "t":
                return Quantity(TIME, si(""), TIMED)
            case "mains.voltage":
                self.lookups += 1
                return self.voltage
        return Quantity(constant({"j": 1j, "pi": math.pi, "pairs": self.pairs.get(scope, 1)}[name]), NUMBER)


def resolve(scope: Scope, path: tree.Path) -> Symbol | None:
    """The value that a path names, or None for a built-in one. In a model, only its own names hide those."""
    if (name := path.text) in BUILT_IN:
        hiding = (symbol for symbol in scope.namesakes(path.parts[0]) if symbol.kind in VALUES)
        if name == "mains.voltage" or not any(scope.place != "model" or symbol.scope is scope for symbol in hiding):
            return None
    return scope.find(path.parts, VALUES, "value", BUILT_IN)


def standard_of(symbol: Symbol) -> Symbol | None:
    """For an argument, the same one with its default value, if that is a value and no node or conductor."""
    definition = symbol.scope.definition
    if symbol.kind != "argument" or definition is None or definition.inner in (None, symbol.scope):
        return None
    standard = definition.inner.symbols[symbol.name.text] if definition.inner else None
    return standard if standard and standard.given and not standard.alias else None
