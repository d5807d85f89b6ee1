"""Modems that relay for each other, and the outlets where further ones would help most."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from plcdsl.analysis.channels.bands import usable
from plcdsl.analysis.channels.budget import Budget
from plcdsl.analysis.channels.gains import routes_of
from plcdsl.analysis.channels.rates import rates_of
from plcdsl.communication.relaying import burden, promising, quickest, route
from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.network.elements.modems import with_modems
from plcdsl.network.records import Element, Network, Pair, Terminal

SEARCH_DRAWS = 15  # that places are compared on
# So many sets of places are solved with their repeaters plugged in, that their networks have this many elements in all.
SHORTLIST_ELEMENTS, SHORTEST_LIST = 1000, 10


@dataclass(frozen=True, eq=False)
class Mesh:
    stations: list[str]  # the gateway first
    senders: list[int]
    times: Floats  # (draws, stations, stations), as `relaying` has them
    broken: Flags  # the draws that were left out for having no value

    @classmethod
    def of(
        cls, budget: Budget, network: Network, senders: Sequence[str], gateway: str, spare: Sequence[str] = ()
    ) -> Self:
        """The `spare` ports relay as modems do. With any, the rates are only good enough to compare them by."""
        relays = [name for name in (*network.modems, *spare) if name != gateway]
        stations = list(dict.fromkeys([gateway, *senders, *relays]))
        pairs = [(source, sink) for source in stations[1:] for sink in (gateway, *relays) if source != sink]
        stand_ins, fitted = budget.stand_ins(network, pairs), budget.draws.network(network, budget.modem.carriers)
        found: dict[Pair, Floats] = {}
        for routes in routes_of(fitted, list(dict.fromkeys(stand_ins)), budget.modem.carriers, exact=not spare):
            found |= dict(zip(routes.pairs, rates_of(budget, routes).rates.T, strict=True))
        rates = np.column_stack(np.broadcast_arrays(*(found[pair] for pair in stand_ins)))
        broken, index = np.zeros(len(rates), bool), {name: number for number, name in enumerate(stations)}
        rates = np.nan_to_num(rates[usable(rates, broken)])
        times = np.full((len(rates), len(stations), len(stations)), np.inf)
        sources, sinks = np.array([(index[source], index[sink]) for source, sink in pairs]).T
        times[:, sources, sinks] = np.divide(1, rates, out=np.full(rates.shape, np.inf), where=rates > 0)
        return cls(stations, [index[name] for name in senders], times, broken)

    @property
    def totals(self) -> Floats:
        """(draws, senders): the seconds that a bit takes to the gateway. Modems find their own routes in each draw."""
        return self._quickest[0][:, self.senders]

    @cached_property
    def routes(self) -> list[tuple[str, ...]]:
        """For each sender, the one that most draws take, if any reach it."""
        found = []
        for sender in self.senders:
            taken = Counter(filter(None, (route(hops, sender) for hops in self._quickest[1])))
            found.append(tuple(self.stations[k] for best, _ in taken.most_common(1) for k in best))
        return found

    @cached_property
    def _quickest(self) -> tuple[Floats, Ints]:
        return quickest(self.times)


def best_repeaters(
    budget: Budget, network: Network, senders: Sequence[str], gateway: str, most: int, progress: Callable[[float], None]
) -> list[Element]:
    """Up to `most` modems that make the median airtime least, each of which relays for some sender.

    Sets of places are first ranked with each repeater plugged in only while it talks, which takes one solution for all.
    """
    candidates = {repeater.path: repeater for repeater in _repeaters(network, gateway, senders)}
    if not (most and candidates):
        return []
    budget, plugged = budget.fewer(SEARCH_DRAWS), with_modems(network, candidates.values())
    loose = [
        ports | {name: replace(ports[name], unplugged=None) for name in candidates}
        for ports in (dict(plugged.transmitters), dict(plugged.receivers))
    ]
    trial = Mesh.of(
        budget, replace(network, transmitters=loose[0], receivers=loose[1]), senders, gateway, [*candidates]
    )
    placed = len(trial.stations) - len(candidates)
    count = max(SHORTEST_LIST, SHORTLIST_ELEMENTS // max(SHORTEST_LIST, len(network.elements)))
    shortlist = promising(middle(trial.times), trial.senders, placed, min(most, len(candidates)), count)
    burdens = {}
    for done, stations in enumerate([(), *shortlist]):
        progress(done / (len(shortlist) + 1))
        names = tuple(trial.stations[station] for station in stations)
        mesh = Mesh.of(budget, with_modems(network, map(candidates.__getitem__, names)), senders, gateway)
        if set(names) <= set().union(*mesh.routes):
            burdens[names] = float(middle(burden(mesh.totals)))
    return [candidates[name] for name in min(burdens, key=burdens.__getitem__)]


def middle(values: Floats) -> Floats:
    """The median over draws, as one of them, since they may be infinite."""
    return np.asarray(np.sort(values, axis=0)[len(values) // 2])


def _repeaters(network: Network, gateway: str, senders: Sequence[str]) -> Iterator[Element]:
    """A modem like the gateway at each outlet: on its conductors if they are there, else on those of the outlet."""
    like = replace(network.transmitters[gateway], choice=None, choices={}, alternatives=(), unplugged=None)
    wires = [wire for _, wire in like.terminals]
    ports: dict[str, list[Element]] = defaultdict(list)
    present: dict[str, dict[Terminal, None]] = defaultdict(dict)  # under all options
    for element in (element for element in network.elements if element.kind != "load"):
        for terminal in (end for end in element.terminals if all(end in case.terminals for case in element.cases)):
            present[terminal[0]][terminal] = None
    for port in (*network.transmitters.values(), *network.receivers.values()):
        ports[port.nodes[0]] += [port] if len(port.terminals) == len(wires) else []
    taken = {network.transmitters[name].cases for name in (gateway, *network.modems)}
    for node in (node for node, kind in network.nodes.items() if kind == "outlet" and node not in (gateway, *senders)):
        same, repeater = tuple((node, wire) for wire in wires), replace(like, path=node)
        if present[node].keys() >= set(same):
            repeater = replace(repeater, terminals=same)
        elif ports[node]:
            repeater = replace(ports[node][0], path=node, models=like.models, unplugged=None)
        elif len(present[node]) >= len(wires):
            repeater = replace(repeater, terminals=tuple(present[node])[: len(wires)])
        else:
            continue
        if repeater.cases not in taken:
            yield repeater
