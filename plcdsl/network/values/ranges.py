"""Keeps values physical: at nominal values, and wherever the priors reach. A normal prior is cut to fit."""

import cmath
import math
from dataclasses import dataclass
from typing import cast

from plcdsl.core.arrays import Floats
from plcdsl.core.errors import PlcError, refuse
from plcdsl.core.expressions import Expr, columns, evaluate
from plcdsl.core.priors import Gaussian
from plcdsl.core.units import NUMBER, Unit, si
from plcdsl.library.methods.records import Option
from plcdsl.library.signature import Parameter
from plcdsl.network.values.quantities import SPECTRAL, TIMED, Quantity, is_real, known_real, show
from plcdsl.network.values.unknowns import Draft, Unknowns
from plcdsl.syntax import tree

_TAIL = 0.00135  # three standard deviations: how far normal priors are taken to reach together
_MOST_PROBED = 12  # with more unknowns than this, they are moved all at once only


@dataclass(frozen=True, slots=True)
class Slot:
    """What an argument takes. By default, anything."""

    name: str
    unit: Unit | None = None
    low: float = -math.inf
    high: float = math.inf
    positive: bool = False
    spectral: bool = True
    real: bool = False  # and finite

    @staticmethod
    def of(declared: Parameter | Option) -> "Slot":
        spectral = declared.spectral if isinstance(declared, Parameter) else declared.form == "spectrum"
        real = not (spectral and declared.unit == "ohm")
        return Slot(declared.name, si(declared.unit), declared.low, declared.high, declared.positive, spectral, real)

    def admits(self, value: float) -> bool:
        return self.low <= value <= self.high and not (self.positive and value == self.low)

    def refuse(self, where: tree.Node, fault: str) -> PlcError:
        unit = self.unit or NUMBER
        low, high = show(self.low, unit), show(self.high, unit)
        bounds = [f"{'more than' if self.positive else 'at least'} {low}"] if self.low > -math.inf else []
        bounds += [f"at most {high}"] if self.high < math.inf else []
        return refuse(f"`{self.name}` {fault}", where.span, f"it must be {' and '.join(bounds)}")


def confine(unknowns: Unknowns, quantity: Quantity, slot: Slot, where: tree.Node) -> None:
    expr, varies = quantity.expr, quantity.traits & (SPECTRAL | TIMED)
    if varies and not slot.spectral:
        hint = "only an impedance or a cable's material may"
        raise refuse(f"`{slot.name}` cannot depend on `s`, `f` or `t`", where.span, hint)
    if expr.value is not None:
        value = known_real(quantity, where, f"`{slot.name}`") if slot.real else _resistive(expr.value)
        if not slot.admits(value):
            raise slot.refuse(where, f"cannot be {show(value, quantity.unit)}")
    elif expr.operation == "unknown":
        _confine_unknown(unknowns.drafts[expr.payload], slot, where)
    elif slot.real or slot.low > -math.inf:
        nominal = _Probe(unknowns, expr).at({})
        if cmath.isnan(nominal) or (slot.real and cmath.isinf(nominal)):
            raise refuse(f"`{slot.name}` has no value at the nominal values", where.span, "look for a division by zero")
        if slot.real and not is_real(nominal):
            raise refuse(f"`{slot.name}` must be real", where.span, "only an impedance may be complex")
        margins = [expr - slot.low] if slot.low > -math.inf else []
        margins += [slot.high - expr] if slot.high < math.inf else []
        if not all(holds(unknowns, margin, strictly=False) for margin in margins):
            raise slot.refuse(where, "can leave its physical range")


def _confine_unknown(draft: Draft, slot: Slot, where: tree.Node) -> None:
    prior = draft.prior
    if isinstance(prior, Gaussian):
        ends = [math.exp(prior.mean) if prior.logarithmic else prior.mean]
    else:
        ends = list(prior.support)
    for end in ends:
        if not slot.low <= end <= slot.high:
            raise slot.refuse(where, f"cannot be {show(end, draft.unit)}, which its prior reaches")
    if draft.stated is not None and not slot.admits(draft.stated):
        raise slot.refuse(where, f"cannot be {show(draft.stated, draft.unit)}")
    draft.cut(slot.low, slot.high)
    draft.physical = draft.physical.within(slot.low, slot.high, slot.positive)


def _resistive(value: complex) -> float:
    """The real part, without the rounding error of a pure reactance."""
    return 0.0 if abs(value.real) < 1e-9 * abs(value.imag) else value.real


class _Probe:
    """An expression with its unknowns at their nominal values, but for those that are moved."""

    def __init__(self, unknowns: Unknowns, expr: Expr) -> None:
        self.expr = expr
        self.drafts = {index: unknowns.drafts[index] for index in sorted(columns([expr]))}
        self.nominal = {index: draft.nominal for index, draft in self.drafts.items()}

    def at(self, moved: dict[int, float]) -> complex:
        try:
            return evaluate(self.expr, cast(Floats, self.nominal | moved))
        except (ArithmeticError, ValueError):
            return math.nan

    def margin(self, moved: dict[int, float]) -> float:
        return _resistive(self.at(moved))

    def worst(self, ends: dict[int, list[float]]) -> dict[int, float]:
        return {index: min(pair, key=lambda end: self.margin({index: end})) for index, pair in ends.items()}


def holds(unknowns: Unknowns, margin: Expr, *, strictly: bool) -> bool:
    """Whether a margin stays above zero. It is tried at the priors' ends, which finds all faults if it is monotone."""
    probe = _Probe(unknowns, margin)
    if (nominal := probe.margin({})) < 0 or (strictly and nominal == 0):
        return False
    if _holds_at_the_ends(probe):
        return True
    if not _move_bounded_to_worst(probe):
        return False
    if _holds_at_the_ends(probe):
        return True
    _cut_together(probe)
    return _holds_at_the_ends(probe)


def _move_bounded_to_worst(probe: _Probe) -> bool:
    """So that normal priors are cut to leave room for bounded ones. Returns False if no room is left."""
    if len(probe.drafts) > _MOST_PROBED:
        return False
    bounded = {index: draft.prior for index, draft in probe.drafts.items() if not isinstance(draft.prior, Gaussian)}
    probe.nominal |= probe.worst({index: list(prior.support) for index, prior in bounded.items()})
    return probe.margin({}) > 0


def _cut_together(probe: _Probe) -> None:
    """Where normal priors together reach an impossible value, each is truncated by the same share of its range."""
    normal = {index: draft for index, draft in probe.drafts.items() if isinstance(draft.prior, Gaussian)}
    ends = {index: draft.prior.value([_TAIL, 1 - _TAIL]).tolist() for index, draft in normal.items()}
    corner = probe.worst(ends)
    for index, end in _last_inside(probe, corner).items():
        normal[index].cut(*((end, math.inf) if corner[index] == ends[index][0] else (-math.inf, end)))


def _holds_at_the_ends(probe: _Probe) -> bool:
    few = len(probe.drafts) <= _MOST_PROBED
    ends = {}
    for index, draft in probe.drafts.items():
        normal = isinstance(draft.prior, Gaussian)
        if normal and few:
            draft.cut(_crossing(probe, index, 0, -math.inf), _crossing(probe, index, 1, math.inf))
        if not draft.prior.support[0] < draft.prior.support[1]:
            return False
        ends[index] = draft.prior.value([_TAIL, 1 - _TAIL] if normal else [0, 1]).tolist()
    corners = [{index: pair[side] for index, pair in ends.items()} for side in (0, 1)]
    if few:
        corners = [probe.worst(ends)]
    return not any(probe.margin(corner) < 0 for corner in corners)


def _crossing(probe: _Probe, index: int, quantile: float, otherwise: float) -> float:
    """Where the margin ends, between an unknown's nominal value and one end of its prior."""
    outside = {index: float(probe.drafts[index].prior.value(quantile))}
    return _last_inside(probe, outside)[index] if probe.margin(outside) < 0 else otherwise


def _last_inside(probe: _Probe, outside: dict[int, float]) -> dict[int, float]:
    """By bisection, on the straight way from the nominal values to these."""
    inside = {index: probe.nominal[index] for index in outside}
    for _ in range(60):
        middle = {index: (inside[index] + outside[index]) / 2 for index in outside}
        inside, outside = (inside, middle) if probe.margin(middle) < 0 else (middle, outside)
    return inside
