"""The gains between pairs of ports, and from the network's sources of noise to each receiver."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plcdsl.core.arrays import Floats, Ints
from plcdsl.core.decibels import DB_PER_NEPER, decibels, power_of
from plcdsl.core.expressions import ZERO
from plcdsl.network.records import Element, Network, Pair
from plcdsl.plan.compiler import compile_levels, compile_plan
from plcdsl.plan.query import Channel, Query
from plcdsl.prediction.channels.levels import Probes, are_few, levels_of
from plcdsl.prediction.communication.links import scattering, waves
from plcdsl.prediction.communication.reception import OneLine, Reception, SeveralLines
from plcdsl.prediction.draws import Draws
from plcdsl.problem.channels import at_terminals, channel, noise_channels
from plcdsl.solver.solver import Solver
from plcdsl.solver.threads import chunks

MOST_CHANNELS = 5_000  # in one plan, which bounds the memory


class LinkBatch:
    """Pairs whose ports are of one kind, in one plan: their gains, then the sources' noise, then the admittances.

    Pairs whose receivers get the same noise share a `listener`. A transmitter that is no modem loads the network only
    during its own links, so each of those has a separate one. Unless `exact`, that loading is ignored for the noise.
    Unless the noise is wanted `by_source`, the plan may give only its sum.
    """

    def __init__(self, network: Network, pairs: Sequence[Pair], carriers: Floats, exact: bool, by_source: bool) -> None:
        self.pairs, self._ends = pairs, [_ends(network, pair) for pair in pairs]
        self._resistors, self._shape = _kind(*self._ends[0])
        self.modes = min(self._shape)
        numbers: dict[tuple[str | None, str], int] = {}
        keys = (_listener(network, pair, exact) for pair in pairs)
        self.listeners = np.array([numbers.setdefault(key, len(numbers)) for key in keys])
        self.receivers = [receiver for _, receiver in numbers]  # of each listener
        self._sinks = [network.receivers[receiver] for receiver in self.receivers]
        self._admittances: dict[Element, slice] = {}  # where the responses hold those of each port's own branches
        self._rows: Ints | None = None  # the plan's response for each gain and each noise, if some share one
        self._probes: Probes | None = None
        ports = list(dict.fromkeys(port for ends in self._ends for port in ends))
        are_modems = all(port.unplugged for port in ports)
        if self._resistors and (are_modems or not exact) and are_few(network, ports):
            groups = [(own,) for own in network.sources] if by_source or not network.sources else [network.sources]
            self.owners, levels = np.arange(len(groups)), levels_of(self._ends, self._sinks, groups)
            self._probes = None if are_modems else Probes(ports, self._ends, self._sinks)
            levels += self._probes.channels if self._probes else []
            self.plan, self._rows = compile_levels(network.noisy, levels, carriers)
            return
        self.owners = np.array([k for k, own in enumerate(network.sources) for _ in own.models[0].signals], int)
        noises = [asked for key in numbers for asked in noise_channels(network, *key, self._resistors)]
        if self._resistors:
            channels = [*(channel(network, *pair, "S21") for pair in pairs), *noises]
        else:
            plugged = cache(lambda port: at_terminals(port, port.models[0].branches))
            channels = [*(Channel(plugged(source), plugged(sink)) for source, sink in self._ends), *noises]
            start = sum(asked.shape[0] * asked.shape[1] for asked in channels)
            for port in ports:
                branches = port.models[0].branches
                self._admittances[port], start = slice(start, start + len(branches)), start + len(branches)
                channels += [Channel.of_formula(branch.admittance, port) for branch in branches]
        self.plan = compile_plan(network.noisy, Query(tuple(channels), carriers))

    def receive(self, solver: Solver, draws: Draws) -> Reception:
        """From a planar solver of the plan on some of its carriers."""
        reception = self._one_line(solver, draws) if self._resistors else self._several_lines(solver, draws)
        for row, pair in enumerate(self.pairs if draws.curves else ()):
            nepers = draws.discrepancy(pair, solver.plan.frequencies).real[:, None]
            if isinstance(reception, OneLine):
                reception.gains_db[:, row] += DB_PER_NEPER * nepers
            else:
                reception.s21[:, row] *= np.exp(nepers)[..., None, None]
        return reception

    def _one_line(self, solver: Solver, draws: Draws) -> OneLine:
        curve = len(self.plan.times), len(solver.plan.frequencies)

        def by_row(responses: NDArray[Any]) -> NDArray[Any]:
            responses = responses.reshape(len(responses), -1, *curve)
            return responses if self._rows is None else responses.take(self._rows, axis=1)

        if self._probes:
            levels = decibels(self._probes.plugged_in(by_row(draws.transfer(solver))))
        else:
            levels = by_row(solver.magnitude_db(draws.x, draws.types, curves=draws.curves))
        gains_db, heard_db = np.split(levels, [len(self.pairs)], axis=1)
        powers = power_of(heard_db).reshape(len(levels), len(self.receivers), len(self.owners), *curve)
        return OneLine(gains_db, powers, self.listeners)

    def _several_lines(self, solver: Solver, draws: Draws) -> SeveralLines:
        shape = len(draws.x), self.plan.responses, len(self.plan.times), -1
        responses = np.moveaxis(draws.transfer(solver).reshape(shape), 1, -1)
        own = {port: _conductance(port, responses[..., rows].real) for port, rows in self._admittances.items()}
        blocks = np.split(responses, np.cumsum(self.plan.sizes), axis=-1)
        matrices = (block.reshape(*block.shape[:-1], self._shape[0], -1) for block in blocks)
        s21 = [scattering(next(matrices), own[source], own[sink]) for source, sink in self._ends]
        silence, sources = np.empty((*responses.shape[:-1], self._shape[0], 0)), np.unique(self.owners)
        heard = [waves(np.concatenate([silence, *(next(matrices) for _ in sources)], -1), own[s]) for s in self._sinks]
        return SeveralLines(np.stack(s21, axis=1), np.stack(heard, axis=1), self.listeners)


def distinct_pairs(network: Network, pairs: Sequence[Pair]) -> list[Pair]:
    """For each pair, the first pair with the same gains. Between two resistors, gains are the same both ways."""
    first: dict[object, Pair] = {}

    def key(pair: Pair) -> object:
        ends = _ends(network, pair)
        ohms = [(port.cases, port.unplugged, (port.models[0].resistance or ZERO).value) for port in ends]
        return frozenset(ohms) if all(known for *_, known in ohms) else pair

    return [first.setdefault(key(pair), pair) for pair in pairs]


def link_batches(
    network: Network, pairs: Sequence[Pair], carriers: Floats, *, exact: bool = True, by_source: bool = True
) -> Iterator[LinkBatch]:
    kinds: dict[object, list[Pair]] = defaultdict(list)
    for pair in pairs:
        kinds[_kind(*_ends(network, pair))].append(pair)
    for alike in kinds.values():
        heard = len({_listener(network, pair, exact) for pair in alike}) * len(network.sources)
        for part in chunks(len(alike), max(1, MOST_CHANNELS * len(alike) // (len(alike) + heard))):
            yield LinkBatch(network, alike[part], carriers, exact, by_source)


def modes_of(network: Network, pair: Pair) -> int:
    return min(Channel(*_ends(network, pair)).shape)


def _ends(network: Network, pair: Pair) -> tuple[Element, Element]:
    return network.transmitters[pair[0]], network.receivers[pair[1]]


def _listener(network: Network, pair: Pair, exact: bool) -> tuple[str | None, str]:
    """What the noise at a link's receiver depends on: the transmitter if it loads the network, and the receiver."""
    matters = exact and network.sources and not network.transmitters[pair[0]].unplugged
    return pair[0] if matters else None, pair[1]


def _kind(source: Element, sink: Element) -> tuple[bool, tuple[int, int]]:
    """Whether both are resistors, and the shape of S21."""
    return all(port.models[0].resistance for port in (source, sink)), Channel(source, sink).shape


def _conductance(port: Element, branches: Floats) -> Floats:
    """The real part of a port's own admittance matrix, from its live conductors to its return."""
    weights = np.reshape([branch.weights for branch in port.models[0].branches], (-1, len(port.terminals)))[:, :-1]
    if (branches == branches[:1, :1, :1]).all():  # as for most ports, which saves a square root for each carrier
        branches = branches[:1, :1, :1]
    return np.tensordot(np.nan_to_num(branches), weights[:, :, None] * weights[:, None], 1)
