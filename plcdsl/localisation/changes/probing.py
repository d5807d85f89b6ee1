"""The voltages and impedances of the fitted network at its nodes, from which its `Line`s and `Sites` follow."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain, combinations

import numpy as np

from plcdsl.core.arrays import Complexes, Floats, Ints
from plcdsl.core.expressions import ONE, ZERO, Expr, table, walk
from plcdsl.library.equivalent import Branch, Equivalent, Tap
from plcdsl.localisation.changes.lines import Added, Line, Sites, Spot, Wires
from plcdsl.localisation.changes.surveys import Difference, Trace
from plcdsl.network.records import Element, Network, Terminal
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Channel, Query
from plcdsl.prediction.draws import Draws
from plcdsl.problem.channels import ACROSS, channel
from plcdsl.solver.solver import Solver

ROUNDING = 1e-10  # of a singular value, below which a line carries no such current
USUAL_SPEED = 1.7e8  # m/s, in PVC


class Probes:
    """The network at one point, probed across each two conductors that the survey's ports touch.

    It has any `changes` that were already found. Its `responses` are the traces, and its `leads` what couplers multiply
    them by.
    """

    def __init__(self, network: Network, point: Draws, difference: Difference, changes: Sequence[Added] = ()) -> None:
        fitted, frequencies = point.network(network, difference.frequencies), difference.frequencies
        added = (_element(next(iter(network.transmitters.values())), change, frequencies) for change in changes)
        self._network = replace(fitted, elements=(*fitted.elements, *added))
        self._point, self._difference = point, difference
        self._channels = [self._channel(trace) for trace in difference.traces]
        ports = (port for asked in self._channels for port in (asked.transmitter, asked.receiver))
        touched = (combinations(sorted(_standing(port, point.types[0])[0]), 2) for port in ports)
        at_ports = [(node, (first, second)) for (node, first), (_, second) in chain.from_iterable(touched)]
        pairs = dict.fromkeys(wires for _, wires in at_ports)
        standing = {element: _standing(element, point.types[0]) for element in fitted.elements}
        loops = [
            (element, wires, ((terminals[0][0], wires), (terminals[-1][0], wires)))
            for element, (terminals, model) in standing.items()
            for wires in pairs
            if element.kind != "load" and model.branches and set(wires) <= {wire for _, wire in terminals}
        ]
        self.spots: list[Spot] = list(dict.fromkeys([*(spot for *_, ends in loops for spot in ends), *at_ports]))
        self._solve([ends for *_, ends in loops], [standing[element][1] for element, *_ in loops])
        lines = (self._line(element, *standing[element], wires, ends) for element, wires, ends in loops)
        self.lines = [line for line in lines if line.loop.all()]

    @cached_property
    def speed(self) -> float:
        """Of a signal in the cables, on average and at the highest frequency."""
        radians, metres = sum(line.turn[-1].imag for line in self.lines), sum(line.metres for line in self.lines)
        return float(math.tau * self._difference.frequencies[-1] * metres / radians) if radians else USUAL_SPEED

    def at(self, spot: Spot) -> Sites:
        """For an admittance at a node."""
        return Sites(-(self._driven[spot] * self._read[spot])[None], self._impedances[spot, spot][None])

    def _channel(self, trace: Trace) -> Channel:
        key = trace.key
        parts = key.quantity, trace.measurement.factor, trace.readings.fixtures
        return channel(self._network, key.transmitter, key.receiver, *parts)

    def _solve(self, links: Sequence[tuple[Spot, Spot]], models: Sequence[Equivalent]) -> None:
        port, traces = self._channels[0].transmitter, self._difference.traces
        probes = {spot: _probe(port, spot) for spot in self.spots}
        spans = list(dict.fromkeys([*((spot, spot) for spot in self.spots), *links]))
        driven, read, impedances = [], [], {}
        sweeps = [(trace.measurement.name, trace.key.transmitter, trace.key.receiver) for trace in traces]
        for sweep, asked in zip(sweeps, self._channels, strict=True):
            source, sink, others = asked.transmitter, asked.receiver, asked.bystanders
            driven.append([Channel(source, probe, ONE, ZERO, (sink, *others)) for probe in probes.values()])
            read.append([Channel(probe, sink, asked.scale, ZERO, (source, *others)) for probe in probes.values()])
            if sweep not in impedances:
                impedances[sweep] = [
                    Channel(probes[a], probes[b], ONE, ZERO, (source, sink, *others)) for a, b in spans
                ]
        needed = [formula for model in models for formula in _formulas(model)]
        needed += [asked.scale for asked in self._channels]
        formulas = {formula: Channel.of_formula(formula, port) for formula in dict.fromkeys(needed)}
        groups = [self._channels, *driven, *read, *impedances.values(), list(formulas.values())]
        found = self._evaluated([asked for group in groups for asked in group])

        def stacked(groups: Sequence[list[Channel]], entries: Sequence[tuple[int, int]]) -> Complexes:
            """(channels, traces, frequencies)."""
            rows = zip(groups, entries, traces, strict=True)
            curves = [[_in_slot(found[asked][entry], trace.key.slot) for asked in own] for own, entry, trace in rows]
            return np.array(curves).swapaxes(0, 1)

        self._driven = dict(zip(probes, stacked(driven, [(0, trace.key.input) for trace in traces]), strict=True))
        self._read = dict(zip(probes, stacked(read, [(trace.key.output, 0) for trace in traces]), strict=True))
        by_trace = stacked([impedances[sweep] for sweep in sweeps], [(0, 0)] * len(traces))
        self._impedances = dict(zip(spans, by_trace, strict=True))
        self._values = {formula: _in_slot(found[asked][0, 0], None) for formula, asked in formulas.items()}
        entries = [(trace.key.output, trace.key.input) for trace in traces]
        (self.responses,) = stacked([[asked] for asked in self._channels], entries)
        self.leads = np.array([self._values[asked.scale] for asked in self._channels])

    def _evaluated(self, channels: list[Channel]) -> dict[Channel, Complexes]:
        """Each as (outputs, inputs, slots, frequencies)."""
        plan = compile_plan(self._network, Query(tuple(channels), self._difference.frequencies))
        values = self._point.transfer(Solver(plan, planar=True))
        parts = np.split(values.reshape(plan.responses, len(plan.times), -1), np.cumsum(plan.sizes)[:-1])
        return {asked: part.reshape(*asked.shape, *part.shape[1:]) for asked, part in zip(channels, parts, strict=True)}

    def _line(
        self,
        element: Element,
        terminals: tuple[Terminal, ...],
        model: Equivalent,
        wires: Wires,
        ends: tuple[Spot, Spot],
    ) -> Line:
        """The loop is taken for one mode, which is exact unless the cable's modes differ in speed."""
        half, (start, end) = len(terminals) // 2, ends
        through = -sum(
            self._values[branch.admittance][:, None, None] * np.outer(branch.weights[:half], branch.weights[half:])
            for branch in model.branches
        )
        pattern = np.array([dict(zip(wires, ACROSS, strict=True)).get(wire, 0) for _, wire in terminals[:half]])
        loop = np.linalg.pinv(np.nan_to_num(through), ROUNDING) @ pattern @ pattern
        turn = np.mean([self._values[nepers] for nepers in _nepers(model)] or [np.zeros_like(loop)], axis=0)
        metres = float(self._values[model.length][0].real) if model.length else 0.0
        near, mutual, far = (self._impedances[span] for span in ((start, start), ends, (end, end)))
        driven, read = (np.array([values[start], values[end]]) for values in (self._driven, self._read))
        matrix = np.array([[near, mutual], [mutual, far]])
        return Line(element, ends, metres, turn, loop, driven, read, matrix)


def _standing(element: Element, types: Ints) -> tuple[tuple[Terminal, ...], Equivalent]:
    case = next(case for case in element.cases if all(types[choice] == option for choice, option in case.guards))
    return case.terminals, element.models[case.model]


def _probe(like: Element, spot: Spot) -> Element:
    """A port that drives one ampere, or reads the voltage."""
    node, wires = spot
    model, terminals = Equivalent(signals=((Tap(ONE, ACROSS),),)), tuple((node, wire) for wire in wires)
    return replace(like, terminals=terminals, models=(model,), choice=None, choices={}, alternatives=(), unplugged=None)


def _element(like: Element, change: Added, frequencies: Floats) -> Element:
    """A π of branches: one at each spot with its row's sum, and one between them."""

    def branch(admittance: Complexes, *signs: int) -> Branch:
        values = table(lambda asked: np.interp(asked, frequencies, np.nan_to_num(admittance)).astype(complex))
        return Branch(values, tuple(np.outer(signs, ACROSS).ravel().tolist()))

    rows, is_line = change.matrix.sum(axis=1), len(change.spots) > 1
    branches = [branch(row, *signs) for row, signs in zip(rows, np.eye(len(rows), dtype=int), strict=True)]
    branches += [branch(-change.matrix[0, 1], 1, -1)] if is_line else []
    terminals = tuple((node, wire) for node, wires in change.spots for wire in wires)
    return Element("", "series" if is_line else "load", terminals, (Equivalent(tuple(branches)),), ("",), like.span)


def _formulas(model: Equivalent) -> Iterator[Expr]:
    yield from (branch.admittance for branch in model.branches)
    yield from _nepers(model)
    if model.length:
        yield model.length


def _nepers(model: Equivalent) -> list[Expr]:
    """γl of each mode of a cable."""
    nodes = walk(branch.admittance for branch in model.branches) if model.length else ()
    return [node.operands[0] for node in nodes if node.operation == "decay"]


def _in_slot(values: Complexes, slot: int | None) -> Complexes:
    return np.asarray(values.mean(axis=0) if slot is None else values[slot])
