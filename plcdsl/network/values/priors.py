"""Reads `~ prior(...)` and `+- tolerance`, and writes a prior back."""

import math
from dataclasses import dataclass
from itertools import pairwise

from plcdsl.core.errors import refuse
from plcdsl.core.priors import Gaussian, Piecewise, Prior, lognormal
from plcdsl.core.spelling import did_you_mean, listed
from plcdsl.core.units import NUMBER, Unit
from plcdsl.network.names.arguments import exactly
from plcdsl.network.values.arithmetic import PRIORS, Arithmetic
from plcdsl.network.values.quantities import expect, known_real, show
from plcdsl.syntax import tree

_PLAIN = Unit(sense="plain")
_LARGEST = 1e150  # its square is still a number


@dataclass(frozen=True, slots=True)
class Uncertain:
    prior: Prior
    unit: Unit
    nominal: float | None  # if it is stated


def read_uncertain(arithmetic: Arithmetic, value: tree.Value, wanted: Unit | None) -> Uncertain:
    if value.prior is None:
        return _tolerance(arithmetic, value, wanted)
    if value.tolerance is not None:
        raise refuse("this has both a tolerance and a prior", value.span, "keep either `+-` or `~`")
    prior, unit = _prior(arithmetic, value.prior, wanted)
    if value.nominal is None:
        return Uncertain(prior, unit, None)
    return Uncertain(prior, unit, read_nominal(arithmetic, value.nominal, prior, unit))


def read_nominal(arithmetic: Arithmetic, node: tree.Expression, prior: Prior, unit: Unit) -> float:
    nominal = arithmetic.number(node, unit, "a nominal value")
    low, high = prior.support
    slack = 1e-9 * abs(nominal)
    if not low - slack <= nominal <= high + slack or (prior.logarithmic and nominal <= 0):
        hint = f"the prior runs from {show(low, unit)} to {show(high, unit)}"
        raise refuse("this nominal value lies outside its prior", node.span, hint)
    return nominal


def _numbers(arithmetic: Arithmetic, nodes: list[tree.Expression], wanted: Unit | None) -> tuple[list[float], Unit]:
    """Fixed values of one unit. If none is wanted, the first that has a unit sets it."""
    quantities = arithmetic.report.each(lambda node: arithmetic.evaluate(node, wanted), nodes)
    unit = wanted or max((quantity.unit for quantity in quantities), key=_definiteness)
    values = []
    for quantity, node in zip(quantities, nodes, strict=True):
        expect(quantity, unit, node)
        values.append(known_real(quantity, node, "a prior's argument"))
        if abs(values[-1]) > _LARGEST:
            raise refuse("this number is too large", node.span, "check its exponent")
    return values, unit


def _definiteness(unit: Unit) -> tuple[bool, bool]:
    return not unit.fits(_PLAIN), bool(unit.sense)


def _tolerance(arithmetic: Arithmetic, value: tree.Value, wanted: Unit | None) -> Uncertain:
    assert value.nominal is not None and value.tolerance is not None
    if arithmetic.evaluate(value.tolerance).unit.sense == "%":
        (nominal,), unit = _numbers(arithmetic, [value.nominal], wanted)
        width = abs(nominal) * _numbers(arithmetic, [value.tolerance], NUMBER)[0][0]
    else:
        (nominal, width), unit = _numbers(arithmetic, [value.nominal, value.tolerance], wanted)
    if not nominal - width < nominal + width:
        raise refuse("a tolerance must be more than zero", value.tolerance.span, "leave it out if the value is known")
    return Uncertain(Piecewise((nominal - width, nominal + width)), unit, nominal)


def _prior(arithmetic: Arithmetic, call: tree.Call, wanted: Unit | None) -> tuple[Prior, Unit]:
    name = call.name.text
    if name not in PRIORS:
        hint = did_you_mean(name, PRIORS) or f"the priors are {listed(PRIORS, 'and')}"
        raise refuse(f"there is no prior `{name}`", call.name.span, hint)
    nodes = exactly(arithmetic.report, call, PRIORS[name])
    if name == "histogram":
        return _histogram(arithmetic, call, *map(arithmetic.items, nodes), wanted=wanted)
    if name == "lognormal":
        (first,), unit = _numbers(arithmetic, nodes[:1], wanted)
        (second,), _ = _numbers(arithmetic, nodes[1:], _PLAIN)
    else:
        (first, second), unit = _numbers(arithmetic, nodes, wanted)
    if name.startswith("log") and first <= 0:
        raise refuse(f"`{name}` takes values above zero only", nodes[0].span, f"raise it, or use `{name[3:]}`")
    if name == "normal":
        if second <= 0:
            raise refuse("`sd` must be more than zero", nodes[1].span, "if the value is known, give it with `=`")
        return Gaussian(first, second), unit
    if name == "lognormal":
        if not 1 < second <= 1e6:
            raise refuse("`factor` must be more than 1, and at most 1e6", nodes[1].span, "2 means from half to twice")
        return lognormal(first, second), unit
    if first > second:
        raise refuse("this prior is reversed", call.span, "give the lower end first")
    if first == second:
        raise refuse("this prior has no width", call.span, "if the value is known, give it with `=`")
    return Piecewise((first, second), logarithmic=name == "loguniform"), unit


def _histogram(
    arithmetic: Arithmetic, call: tree.Call, *lists: list[tree.Expression], wanted: Unit | None
) -> tuple[Prior, Unit]:
    if not lists[1] or len(lists[0]) != len(lists[1]) + 1:
        message = f"this histogram has {len(lists[0])} edges and {len(lists[1])} weights"
        raise refuse(message, call.span, "give one weight for each bin, and one edge more")
    edges, unit = _numbers(arithmetic, lists[0], wanted)
    weights, _ = _numbers(arithmetic, lists[1], _PLAIN)
    for (low, high), node in zip(pairwise(edges), lists[0][1:], strict=True):
        if low >= high:
            raise refuse("the edges of a histogram must rise", node.span, "put them in order")
    if min(weights) < 0 or not any(weights):
        raise refuse("the weights of a histogram cannot be negative or all zero", call.span, "give each bin its share")
    filled = [index for index, weight in enumerate(weights) if weight]
    return Piecewise(tuple(edges[filled[0] : filled[-1] + 2]), tuple(weights[filled[0] : filled[-1] + 1])), unit


def describe_prior(prior: Prior, unit: Unit) -> str:
    """For people to read."""
    if isinstance(prior, Gaussian):
        if prior.logarithmic:
            return f"lognormal({show(math.exp(prior.mean), unit)}, {math.exp(prior.sd):.6g})"
        return f"normal({show(prior.mean, unit)}, {show(prior.sd, unit)})"
    edges = ", ".join(show(edge, unit) for edge in prior.edges)
    if len(prior.edges) > 2:
        return f"histogram([{edges}], [{', '.join(f'{weight:g}' for weight in prior.weights)}])"
    return f"{'loguniform' if prior.logarithmic else 'uniform'}({edges})"
