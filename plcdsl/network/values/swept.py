"""A `param` that a step sweeps. It is one more column beside the unknowns, so one network serves all values."""

import math
from collections.abc import Callable

import numpy as np

from plcdsl.core import limits
from plcdsl.core.errors import refuse
from plcdsl.core.expressions import Expr, apply
from plcdsl.core.priors import Piecewise
from plcdsl.core.units import NUMBER, Unit
from plcdsl.network.names.arguments import exactly
from plcdsl.network.names.labels import Label
from plcdsl.network.names.scopes import Given, Scope, Symbol
from plcdsl.network.values.evaluation import Values
from plcdsl.network.values.priors import Uncertain
from plcdsl.network.values.quantities import Quantity
from plcdsl.network.values.ranges import Slot, confine
from plcdsl.syntax import tree

_SPACINGS = "linear", "log"


def swept_values(values: Values, scope: Scope, node: tree.Expression | tree.Range, unit: Unit) -> tuple[float, ...]:
    arithmetic = values.arithmetic(scope)

    def number(item: tree.Expression, wanted: Unit = unit) -> float:
        return arithmetic.number(item, wanted, "a swept value")

    def check_count(count: float, least: int = 1) -> int:
        if not (least <= count <= limits.SWEPT_VALUES and count == int(count)):
            hint = f"give from {least} to {limits.SWEPT_VALUES:,}"
            raise refuse(f"a step cannot take {count:g} values of this kind", node.span, hint)
        return int(count)

    if isinstance(node, tree.Range):
        first = number(node.first)
        return tuple(first + step for step in range(check_count(number(node.last) - first + 1)))
    if isinstance(node, tree.Items):
        check_count(len(node.values))
        return tuple(dict.fromkeys(values.report.each(number, arithmetic.items(node))))
    if not isinstance(node, tree.Call) or node.name.text not in _SPACINGS:
        hint = "write `linear(start, stop, points)`, `log(start, stop, points)` or `[a, b, c]`"
        raise refuse("these are no values to sweep", node.span, hint)
    *ends, points = exactly(values.report, node, ("start", "stop", "points"))
    (start, stop), count = map(number, ends), check_count(number(points, NUMBER), least=2)
    if node.name.text == "log" and min(start, stop) <= 0:
        raise refuse("`log` takes values above zero only", node.span, "raise its ends, or use `linear`")
    spaced = np.geomspace(start, stop, count) if node.name.text == "log" else np.linspace(start, stop, count)
    return tuple(dict.fromkeys(spaced.tolist()))


def swept_leaf(values: Values, name: str, numbers: tuple[float, ...], unit: Unit) -> Quantity:
    """For the checks of ranges, it is an unknown whose prior spans the values."""
    low, high = min(numbers), max(numbers)
    belief = Uncertain(Piecewise((low, max(high, math.nextafter(low, math.inf)))), unit, low)
    leaf = values.unknowns.add(Label(name), belief, None)
    values.unknowns.swept.add(values.unknowns.drafts[leaf.payload])
    return Quantity(leaf, unit)


class SweptValues(Values):
    """`plain` gives a scenario's values without the sweep, whose unknowns these share."""

    def __init__(self, plain: Callable[[str | None], Values], symbol: Symbol, leaf: Quantity) -> None:
        super().__init__(plain(None).report, plain(None).unknowns)
        self._plain = plain
        self.known[symbol] = self.assigned[symbol] = leaf

    def state(self, given: Given, label: Label, slot: Slot) -> Quantity:
        """In `drop +- 20 %` the range moves with `drop`, and the unknown keeps its relative place in the range."""
        value = given.value
        if value.nominal is None or value.tolerance is None:
            return super().state(given, label, slot)
        plain = self._plain(self.scenario)
        plain.pairs |= self.pairs
        unknown = plain.state(given, label, slot)
        (centre, width), (old_centre, old_width) = (_range(each, given, unknown.unit) for each in (self, plain))
        moved = Quantity(centre + (unknown.expr - old_centre) * (width / old_width), unknown.unit)
        if centre.value == old_centre.value and width.value == old_width.value:
            return unknown
        confine(self.unknowns, moved, slot, value)
        return moved


def _range(values: Values, given: Given, unit: Unit) -> tuple[Expr, Expr]:
    """The centre and the half-width of a value with a tolerance."""
    assert given.value.nominal and given.value.tolerance
    arithmetic = values.arithmetic(given.scope)
    centre, tolerance = arithmetic.evaluate(given.value.nominal, unit).expr, arithmetic.evaluate(given.value.tolerance)
    return centre, apply("abs", centre) * tolerance.expr if tolerance.unit.sense == "%" else tolerance.expr
