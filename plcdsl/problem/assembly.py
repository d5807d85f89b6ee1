"""A netlist's measurements to a problem. Readings that share a scenario and frequencies share a plan."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from plcdsl.core.arrays import Floats, Ints
from plcdsl.core.curves import Curves
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.core.expressions import Expr
from plcdsl.network.records import REFLECTIONS, Measurement, Netlist, Network, Readings, Synthetic
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Channel, Query
from plcdsl.problem.channels import channel
from plcdsl.problem.curves import read_through, with_curves
from plcdsl.problem.data import Data, Series, heights
from plcdsl.problem.free_curves import free_curves
from plcdsl.problem.likelihood import Likelihood
from plcdsl.problem.observation import Observation
from plcdsl.problem.problem import Problem
from plcdsl.problem.ratios import SnrObservation, line_channels
from plcdsl.problem.structure import structure_of
from plcdsl.solver.solver import Solver

Member = tuple[Measurement, Readings]
Names = frozenset[str]


class Group(NamedTuple):
    scenario: str | None
    frequencies: bytes
    phase: bool
    complex: bool
    averaged: bool  # over slots
    band: tuple[float, ...] | None  # of signal-to-noise ratios alone, as in their `Levels`


def build_problem(
    netlist: Netlist, measurements: Sequence[Measurement], derivatives: bool = True, curves: Curves | None = None
) -> Problem:
    """Synthetic measurements must have been drawn. Without `derivatives` there is no Jacobian, and it is quicker.

    The networks and the channels have a place for each of the `curves`.
    """
    groups: dict[Group, list[Member]] = defaultdict(list)
    for measurement, data in _each_once(measurements):
        slots = len(netlist.networks[measurement.scenario].times)
        for readings, grid in zip(data, _grids(data), strict=True):
            phase, averaged = readings.phase_deg is not None, readings.slot is None and slots > 1
            is_complex = phase and measurement.noise.floor is not None
            band = readings.levels.band if readings.levels else None
            group = Group(measurement.scenario, grid.tobytes(), phase, is_complex, averaged, band)
            groups[group].append((measurement, readings))
    catalogue = Catalogue({}, {})
    networks = {
        scenario: with_curves(netlist.networks[scenario], curves, _frequencies(groups))
        for scenario in dict.fromkeys(measurement.scenario for measurement in measurements)
    }
    names = frozenset(curves.names if curves else ())
    observed = [
        _observe(networks[group.scenario], group, members, catalogue, derivatives, names)
        for group, members in groups.items()
    ]
    space, figures = netlist.space, np.array(list(catalogue.levels), float)
    return Problem(
        space=space,
        observations=tuple(observation for observation, _ in observed),
        likelihood=Likelihood(
            Data.joined([data for _, data in observed]), figures[..., 0].astype(int), figures[..., 1]
        ),
        series=tuple(catalogue.series),
        structure=structure_of(replace(netlist, networks=networks), measurements),
        held=np.zeros(len(space.unknowns), bool),
        anchor=space.nominal,
    )


def free_problem(netlist: Netlist, measurements: Sequence[Measurement], discrepancy: bool = False) -> Problem:
    """With curves among its unknowns, if it has any."""
    free = free_curves(netlist, measurements, discrepancy)
    return replace(build_problem(netlist, measurements, curves=free.zeros if free else None), free_curves=free)


def _frequencies(groups: Iterable[Group]) -> Floats:
    return np.concatenate(
        [np.array(group.band) if group.band else np.frombuffer(group.frequencies) for group in groups]
    )


def _each_once(measurements: Sequence[Measurement]) -> Iterator[tuple[Measurement, list[Readings]]]:
    """A reading that several measurements name goes to the one with the fewest traces, which has picked it out."""
    data: dict[Measurement, list[Readings]] = {}
    for measurement in measurements:
        assert not isinstance(measurement.data, Synthetic)
        data[measurement] = list(measurement.data)
    taken: dict[Hashable, Floats] = defaultdict(lambda: np.empty(0))
    for measurement in sorted(data, key=lambda measurement: len(data[measurement])):
        keys = [(r.source or r, measurement.scenario, r.transmitter, r.receiver) for r in data[measurement]]
        fresh = [r.take(~np.isin(r.frequency, taken[key])) for r, key in zip(data[measurement], keys, strict=True)]
        for readings, key in zip(fresh, keys, strict=True):
            taken[key] = np.append(taken[key], readings.frequency)
        data[measurement] = [readings for readings in fresh if len(readings.frequency)]
    return ((measurement, own) for measurement, own in data.items() if own)


def _observe(
    network: Network, group: Group, members: list[Member], catalogue: "Catalogue", derivatives: bool, curves: Names
) -> tuple[Observation, Data]:
    """The data lie curve by curve: all magnitudes, and then the phases in the same order."""
    grid = np.frombuffer(group.frequencies)
    if group.band is not None:
        links = [readings for _, readings in members]
        signals = [
            [read_through(line, curves, measurement.name, link) for line in lines]
            for (measurement, link), lines in zip(members, line_channels(network, links), strict=True)
        ]
        ratios = SnrObservation.of(network, links, signals, grid, derivatives)
        return ratios, Data.joined([catalogue.data(*member, averaged=True, phase=False) for member in members])
    channels, asked = _channels(network, members, curves)
    plan = compile_plan(network, Query(tuple(channels), grid), derivatives)
    slots, firsts = 1 if group.averaged else len(plan.times), np.cumsum(plan.sizes) - plan.sizes
    magnitudes: list[tuple[Ints, Data]] = []
    phases: list[tuple[Ints, Data]] = []
    for (measurement, readings), index in zip(members, asked, strict=True):
        response = firsts[index] + readings.output * channels[index].shape[1] + readings.input
        curve = response * slots + (0 if readings.slot is None else readings.slot)
        place = curve * len(grid) + np.searchsorted(grid, readings.frequency)
        order = np.argsort(place, kind="stable")
        place, readings = place[order], readings.take(order)
        data = catalogue.data(measurement, readings, group.averaged, phase=False)
        if group.complex:
            data = replace(data, height=heights(data.measured, data.series, readings.quantity in REFLECTIONS))
        magnitudes.append((place, data))
        if group.phase and (audible := ~data.censored).any():
            angles = replace(catalogue.data(measurement, readings, group.averaged, phase=True), height=data.height)
            phases.append((plan.responses * slots * len(grid) + place[audible], angles[audible]))
    places, parts = zip(*magnitudes, *phases, strict=True)
    observation = Observation(Solver(plan, planar=True), group.phase, group.averaged, np.concatenate(places))
    return observation, Data.joined(list(parts))


def _channels(network: Network, members: list[Member], curves: Names) -> tuple[list[Channel], list[int]]:
    """The distinct channels, and which of them each member has. Between reciprocal couplers, S12 is S21."""
    channels: dict[Hashable, tuple[int, Channel]] = {}
    asked = []
    for measurement, readings in members:
        is_reciprocal = all(fixture.s12 is fixture.s21 for fixture in readings.fixtures or ())
        quantity = "S21" if readings.quantity == "S12" and is_reciprocal else readings.quantity
        ends = readings.transmitter, readings.receiver, quantity, measurement.factor, readings.fixtures
        if (key := (ends, measurement.name if curves else None)) not in channels:
            channels[key] = len(channels), read_through(channel(network, *ends), curves, measurement.name, readings)
        asked.append(channels[key][0])
    return [found for _, found in channels.values()], asked


def _grids(data: Sequence[Readings]) -> list[Floats]:
    """The frequencies to solve each channel at: all of the measurement's, if it lacks only some of them."""
    own = [np.unique(readings.frequency).astype(float) for readings in data]
    shared = np.unique(np.concatenate(own))
    return [shared if 2 * len(grid) > len(shared) else grid for grid in own]


Figure = tuple[int, float]  # a column, or −1 and a known value


@dataclass(frozen=True)
class Catalogue:
    """Numbers the series and the noise levels as they turn up."""

    series: dict[Series, int]
    levels: dict[tuple[Figure, Figure, Figure], int]

    def data(self, measurement: Measurement, readings: Readings, averaged: bool, phase: bool) -> Data:
        noise, count = measurement.noise, len(readings.frequency)
        additive = _figure(own) if (own := noise.floor_of(readings.quantity)) else (-1, -math.inf)
        figures = _figure(noise.phase_sigma if phase else noise.sigma), _figure(noise.nu), additive
        level = self.levels.setdefault(figures, len(self.levels))
        if phase and readings.phase_deg is not None:
            measured, floor = np.radians(readings.phase_deg) * DB_PER_NEPER, -math.inf
        else:
            measured, floor = readings.magnitude_db, -math.inf if measurement.floor_db is None else measurement.floor_db
        series = self._series(measurement, readings, averaged, phase)
        bounds, rounding = (np.zeros(count) if own is None else own for own in (readings.bounds, readings.rounding))
        flags = np.full(count, phase), (measured <= floor) | (bounds != 0), bounds > 0
        read = np.maximum(measured, floor), readings.frequency, series, np.full(count, level)
        return Data(*read, *flags, np.asarray(rounding, float), np.zeros(count))

    def _series(self, measurement: Measurement, readings: Readings, averaged: bool, phase: bool) -> Ints:
        slots = np.zeros_like(readings.output) if readings.slot is None else readings.slot
        curves, which = np.unique(
            np.column_stack([readings.output, readings.input, slots]), axis=0, return_inverse=True
        )
        source = measurement.name, measurement.scenario, readings.quantity, readings.transmitter, readings.receiver
        rest = phase, readings.levels.ripple_db if readings.levels else 0.0
        found = (Series(*source, out, into, None if averaged else slot, *rest) for out, into, slot in curves.tolist())
        return np.array([self.series.setdefault(series, len(self.series)) for series in found])[which.ravel()]


def _figure(figure: Expr) -> Figure:
    return (figure.payload, 0.0) if figure.value is None else (-1, figure.value.real)
