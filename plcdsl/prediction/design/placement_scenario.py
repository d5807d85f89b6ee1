"""One scenario of a `deploy`: its network with any placement of repeaters and filters, and the routes in that."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

from plcdsl.library.methods.links import Demand
from plcdsl.network.elements.filters import with_filters
from plcdsl.network.elements.modems import with_modems
from plcdsl.network.records import Element, Filter, Network, Step, Terminal
from plcdsl.prediction.channels.budget import Budget
from plcdsl.prediction.channels.mesh import Mesh
from plcdsl.prediction.state import State


class Placement(NamedTuple):
    repeaters: tuple[str, ...] = ()  # by their nodes
    filters: tuple[str, ...] = ()  # by their loads

    @property
    def size(self) -> int:
        return len(self.repeaters) + len(self.filters)


@dataclass(frozen=True, eq=False)
class Scenario:
    step: Step
    network: Network
    budget: Budget
    demand: float
    senders: list[str]
    gateways: list[str]
    repeaters: Mapping[str, Element]  # those that could be placed
    filters: Mapping[str, Filter]

    @classmethod
    def of(cls, step: Step, state: State) -> Self:
        network, options = state.netlist.networks[step.scenario], step.options
        assert isinstance(options, Demand)
        gateways = list(dict.fromkeys(gateway for _, gateway in step.pairs))
        senders = list(dict.fromkeys(sender for sender, _ in step.pairs if sender not in gateways))
        places = _repeaters(network, gateways, senders, options.at) if options.repeaters else ()
        filters = state.netlist.filters[step.name, step.scenario] if options.filters else ()
        spare = {each.path: each for each in places}, {each.load: each for each in filters}
        return cls(step, network, Budget.of(step, state), options.demand, senders, gateways, *spare)

    def within(self, placement: Placement) -> Placement:
        """Without a repeater that this scenario cuts off, or the filter of a load that it removes."""
        repeaters = tuple(name for name in placement.repeaters if name in self.repeaters)
        return Placement(repeaters, tuple(sorted(name for name in placement.filters if name in self.filters)))

    def mesh(self, placement: Placement, draws: int | None = None) -> Mesh:
        repeaters, filters = self.within(placement)
        network = with_filters(self.network, map(self.filters.__getitem__, filters))
        network = with_modems(network, map(self.repeaters.__getitem__, repeaters))
        return Mesh.of(self.budget.rough(draws) if draws else self.budget, network, self.senders, self.gateways)

    def trial(self, draws: int) -> Mesh:
        """With every repeater, each plugged in only while it talks. That takes one solution for all of them."""
        plugged = with_modems(self.network, self.repeaters.values())
        transmitters, receivers = (
            {**ports, **{name: replace(ports[name], unplugged=None) for name in self.repeaters}}
            for ports in (plugged.transmitters, plugged.receivers)
        )
        network = replace(self.network, transmitters=transmitters, receivers=receivers)
        return Mesh.of(self.budget.rough(draws), network, self.senders, self.gateways, list(self.repeaters))


def _repeaters(network: Network, gateways: list[str], senders: list[str], at: Collection[str]) -> Iterator[Element]:
    """A modem like the first gateway at each of these nodes, or like the first sender where conductors are too few."""
    ports: dict[str, list[Element]] = defaultdict(list)
    present: dict[str, dict[Terminal, None]] = defaultdict(dict)  # under all options
    for element in (element for element in network.elements if element.kind != "load"):
        for terminal in (end for end in element.terminals if all(end in case.terminals for case in element.cases)):
            present[terminal[0]][terminal] = None
    for port in (*network.transmitters.values(), *network.receivers.values()):
        ports[port.nodes[0]].append(port)
    taken = {network.transmitters[name].cases for name in (*gateways, *network.modems) if name in network.transmitters}
    kinds = [network.transmitters[name] for name in (gateways[0], senders[0])]
    for node in (node for node in at if node not in (*gateways, *senders)):
        fitting = (_plugged_in(like, node, list(present[node]), ports[node]) for like in kinds)
        if (repeater := next(filter(None, fitting), None)) and repeater.cases not in taken:
            yield repeater


def _plugged_in(like: Element, node: str, present: list[Terminal], ports: list[Element]) -> Element | None:
    """On the conductors of `like` if they are there, else on those of a port there, else on the node's first ones."""
    repeater = replace(like, path=node, choice=None, choices={}, alternatives=(), unplugged=None)
    same = tuple((node, wire) for _, wire in like.terminals)
    if set(same) <= set(present):
        return replace(repeater, terminals=same)
    for port in (port for port in ports if len(port.terminals) == len(same)):
        return replace(port, path=node, models=like.models, unplugged=None)
    return replace(repeater, terminals=tuple(present[: len(same)])) if len(present) >= len(same) else None
