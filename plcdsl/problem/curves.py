"""Puts curves into a network and its channels: free loads in the place of circuits, and the discrepancy."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache

from plcdsl.core.arrays import Floats
from plcdsl.core.curves import ELEMENT, NODE, OWN, REFLECTION, Curves, channel_name, kind_of, within
from plcdsl.core.expressions import ZERO, Expr, columns, curve, exp, select, table
from plcdsl.core.space import Space
from plcdsl.library.equivalent import Branch, Equivalent, Free
from plcdsl.library.free_load import REFERENCE_OHMS, entries_of, free_load
from plcdsl.library.lumped import across
from plcdsl.network.records import REFLECTIONS, Element, Network, Readings
from plcdsl.plan.query import Channel


def free_loads(networks: Iterable[Network]) -> list[Free]:
    models = (model for network in networks for element in network.elements for model in element.models)
    return list({(model.free.name, model.free.wires): model.free for model in models if model.free}.values())


def fitted_loads(networks: Collection[Network], curves: Curves | None) -> list[Free]:
    """The loads whose circuits these curves replace."""
    return [free for free in free_loads(networks) if curves and _is_fitted(free, curves.names)]


def circuit_names(space: Space, networks: Collection[Network], curves: Curves | None) -> set[str]:
    """The unknowns and switches of those circuits, of which the fit says nothing. A `param` is none of them."""
    loads = set(fitted_loads(networks, curves))
    elements = dict.fromkeys(element for network in networks for element in network.elements)
    found: set[str] = set()
    for element, model in ((each, model) for each in elements for model in each.models if model.free in loads):
        unknowns = [space.unknowns[column] for column in columns(branch.admittance for branch in model.branches)]
        own = [unknown for unknown in unknowns if unknown.owner == element.path]
        guards = (space.choices[unknown.condition[0]] for unknown in own if unknown.condition)
        found.update((unknown.name for unknown in own), (guard.name for guard in guards if guard.is_switch))
    return found


def with_curves(network: Network, curves: Curves | None, frequencies: Floats | None = None) -> Network:
    """At `frequencies` beyond the curves' band, a load is its circuit again. Without any, all lie within it."""
    if curves is None:
        return network
    names = frozenset(curves.names)
    is_within = frequencies is None or within(curves.knots, frequencies).all()
    measured = None if is_within else table(lambda asked: within(curves.knots, asked).astype(complex))

    def model(old: Equivalent, factor: Expr | None) -> Equivalent:
        if old.free and _is_fitted(old.free, names):
            new = free_load(old.free, len(old.branches[0].weights))
            return new if measured is None else _either(measured, new, old)
        return old if factor is None else replace(old, branches=_mapped(old.branches, lambda y: y * factor))

    def element(old: Element) -> Element:
        factor = exp(curve(name)) if (name := f"{ELEMENT} {old.path}") in names else None
        return replace(old, models=tuple(model(each, factor) for each in old.models))

    shunts = [shunt for shunt in _shunts(network) if shunt.path in names]
    return replace(network, elements=(*map(element, network.elements), *shunts))


def discrepancy_in(network: Network) -> list[str]:
    """A factor on each load and series element that is not free, and an admittance at each node."""
    lumped = (each for each in network.elements if each.kind != "cable" and each.path not in network.modems)
    declared = (each.path for each in lumped if any(model.branches and not model.free for model in each.models))
    return [*(f"{ELEMENT} {path}" for path in declared), *(shunt.path for shunt in _shunts(network))]


def discrepancy_on(measurement: str, readings: Readings) -> tuple[str, str]:
    """The curve that all sweeps of a channel share, and this sweep's own."""
    ports = readings.transmitter, readings.receiver or ""
    shared = channel_name(*ports)
    if readings.quantity in REFLECTIONS:
        shared = " ".join([REFLECTION, *(ports if readings.quantity == "S11" else ports[::-1])]).strip()
    return shared, f"{OWN}{shared} {measurement}"


def read_through(channel: Channel, names: Collection[str], measurement: str, readings: Readings) -> Channel:
    """With those of its curves that are among the `names`: a factor on a transmission, or a term in a reflection."""
    own = (name for name in discrepancy_on(measurement, readings) if name in names or kind_of(name) in names)
    if (total := sum(map(curve, own), ZERO)) is ZERO:
        return channel
    if readings.quantity in REFLECTIONS:
        return replace(channel, offset=channel.offset + total)
    return replace(channel, scale=channel.scale * exp(total), offset=channel.offset * exp(total))


def _is_fitted(free: Free, names: Collection[str]) -> bool:
    """A load that now has other wires than when it was fitted has not been."""
    return entries_of(free)[0].name in names


def _either(condition: Expr, first: Equivalent, second: Equivalent) -> Equivalent:
    inside = _mapped(first.branches, lambda y: select(condition, y, ZERO))
    return Equivalent(inside + _mapped(second.branches, lambda y: select(condition, ZERO, y)))


def _mapped(branches: tuple[Branch, ...], change: Callable[[Expr], Expr]) -> tuple[Branch, ...]:
    changed = cache(change)
    return tuple(replace(branch, admittance=changed(branch.admittance)) for branch in branches)


def _shunts(network: Network) -> Iterator[Element]:
    """From the first conductor at each end of a cable to the neutral, which is the last but for any earth."""
    ends = {
        end[0][0]: (cable, end)
        for cable in network.elements
        if cable.kind == "cable"
        for end in (cable.terminals[: len(cable.terminals) // 2], cable.terminals[len(cable.terminals) // 2 :])
    }
    for node, (cable, end) in ends.items():
        name, terminals = f"{NODE} {node}", (end[0], end[max(len(end) - 2, 1)])
        model = Equivalent((Branch(curve(name) / REFERENCE_OHMS, across(2, 0, 1)),))
        yield Element(name, "load", terminals, (model,), ("",), cable.span)
