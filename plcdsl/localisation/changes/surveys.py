"""Two surveys as pairs of traces, and their difference, in which the errors of any model cancel."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plcdsl.core.arrays import Complexes, Flags, Floats, evenly
from plcdsl.core.curves import SAME_FREQUENCY
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.core.errors import refuse
from plcdsl.network.records import REFLECTIONS, Measurement, Netlist, Quantity, Readings, Step, Synthetic

FEWEST_POINTS, MOST_POINTS = 16, 400  # frequencies: fewer cannot tell a change from noise, and more are thinned
ORDER = 4  # of the differences between neighbours that leave only noise
ORDER_GAIN = math.comb(2 * ORDER, ORDER)  # their factor on its power
LEAST_NOISE = 0.1 / DB_PER_NEPER  # by which real sweeps differ from day to day, however smooth they are
FLOORS = np.logspace(-8, 2, 21)  # additive noise, as the power at which it equals the relative noise, over the largest


class Key(NamedTuple):
    """What a trace has in common with its partner, whose measurement and scenario are others."""

    quantity: Quantity
    transmitter: str
    receiver: str | None
    output: int
    input: int
    slot: int | None
    repeat: int = 0  # among a survey's traces that are otherwise alike


@dataclass(frozen=True, eq=False)
class Trace:
    key: Key
    measurement: Measurement
    readings: Readings  # of one curve, by rising frequency


@dataclass(frozen=True, eq=False)
class Difference:
    """The arrays are (traces, frequencies). Where a trace has no reading, its values are 0 and its noise infinite."""

    traces: tuple[Trace, ...]  # of the earlier survey
    frequencies: Floats
    before: Complexes
    after: Complexes
    noise: Floats  # the variance of after − before

    @property
    def reflections(self) -> Flags:
        return np.array([trace.key.quantity in REFLECTIONS for trace in self.traces])

    def size_db(self, values: Complexes) -> Floats:
        """(..., traces): the rms of values on each trace, against that of the trace."""
        level = (abs(self.before) ** 2 + abs(self.after) ** 2).sum(axis=1) / 2
        return np.asarray(DB_PER_NEPER * np.sqrt((abs(values) ** 2 * np.isfinite(self.noise)).sum(axis=-1) / level))


def paired(step: Step, netlist: Netlist) -> list[tuple[Trace, Trace]]:
    """Traces of one quantity between the same ports, on the frequencies that they share."""
    before, after = (dict(_traces(step, netlist, names)) for names in (step.measurements, step.later))
    pairs = [_on_shared_frequencies(step, trace, after[key]) for key, trace in before.items() if key in after]
    used = {trace.measurement.name for pair in pairs for trace in pair}
    if alone := [name for name in (*step.measurements, *step.later) if name not in used]:
        hint = "each sweep needs one of the same quantity, from and to the same ports"
        raise refuse(f"`{alone[0]}` has no partner in the other survey", step.span, hint)
    if len({trace.measurement.scenario for trace, _ in pairs}) > 1:
        raise refuse("the earlier survey spans several scenarios", step.span, "give each a `compare` of its own")
    return pairs


def difference_of(pairs: Sequence[tuple[Trace, Trace]]) -> Difference:
    """S12 repeats S21, and so would every error of the fit. The two count as one trace, which is their mean."""
    alike: dict[tuple[Key, bytes], list[tuple[Trace, Trace]]] = defaultdict(list)
    for pair in pairs:
        key = pair[0].key._replace(quantity="S21") if pair[0].key.quantity == "S12" else pair[0].key
        alike[key, pair[0].readings.frequency.tobytes()].append(pair)
    traces = tuple(own[0][0] for own in alike.values())
    grids = [trace.readings.frequency for trace in traces]
    kept = [evenly(len(grid), MOST_POINTS) for grid in grids]
    frequencies = np.unique(np.concatenate([grid[own] for grid, own in zip(grids, kept, strict=True)]))
    before, after = np.zeros((2, len(traces), len(frequencies)), complex)
    noise = np.full(before.shape, np.inf)
    for row, (own, points) in enumerate(zip(alike.values(), kept, strict=True)):
        first, second = np.mean([[_values(trace.readings) for trace in pair] for pair in own], axis=0)
        at = row, np.searchsorted(frequencies, grids[row][points])
        before[at], after[at], noise[at] = first[points], second[points], _noise(first, second)[points]
    return Difference(traces, frequencies, before, after, noise)


def _traces(step: Step, netlist: Netlist, names: Sequence[str]) -> Iterator[tuple[Key, Trace]]:
    seen: Counter[Key] = Counter()
    for measurement in (netlist.measurements[name] for name in names):
        assert not isinstance(measurement.data, Synthetic)
        for readings in measurement.data:
            if readings.phase_deg is None:
                hint = "a change is placed by the delay of its echo; export the phase too, or give `phase = true`"
                raise refuse(f"`compare` needs phases, and `{measurement.name}` has none", step.span, hint)
            own_slots = readings.slot if len(netlist.networks[measurement.scenario].times) > 1 else None
            slots = np.zeros_like(readings.output) if own_slots is None else own_slots
            curves = np.column_stack([readings.output, readings.input, slots])
            for curve in np.unique(curves, axis=0):
                own, (output, source, slot) = readings.take((curves == curve).all(axis=1)), curve.tolist()
                ports = readings.transmitter, readings.receiver
                alike = Key(readings.quantity, *ports, output, source, None if own_slots is None else slot)
                key = alike._replace(repeat=seen[alike])
                seen[alike] += 1
                yield key, Trace(key, measurement, own.take(np.unique(own.frequency, return_index=True)[1]))


def _on_shared_frequencies(step: Step, before: Trace, after: Trace) -> tuple[Trace, Trace]:
    first, second = before.readings.frequency, after.readings.frequency
    nearest = np.interp(first, second, np.arange(len(second))).round().astype(np.int64)
    shared = np.isclose(first, second[nearest], rtol=SAME_FREQUENCY, atol=0)
    if shared.sum() < FEWEST_POINTS:
        names = f"`{before.measurement.name}` and `{after.measurement.name}`"
        hint = f"it takes {FEWEST_POINTS}; repeat the sweep with the same settings"
        raise refuse(f"{names} share only {shared.sum()} of their frequencies", step.span, hint)
    return (
        Trace(before.key, before.measurement, before.readings.take(shared)),
        Trace(after.key, after.measurement, after.readings.take(nearest[shared])),
    )


def _values(readings: Readings) -> Complexes:
    assert readings.phase_deg is not None
    return np.asarray(np.exp(readings.magnitude_db / DB_PER_NEPER + 1j * np.radians(readings.phase_deg)))


def _noise(before: Complexes, after: Complexes) -> Floats:
    """A relative and an additive part, fitted to what is rough in the difference. Either survey may be the noisier."""
    power = (abs(before) ** 2 + abs(after) ** 2) / 2
    rough = abs(np.diff(after - before, ORDER)) ** 2 / ORDER_GAIN
    shapes = power + FLOORS[:, None] * power.max()
    inner = shapes[:, ORDER // 2 : -ORDER // 2]
    # The power of complex noise is exponential, so its median is ln 2 of its mean.
    scales = np.median(rough / inner, axis=1, keepdims=True) / np.log(2) + np.finfo(float).eps
    # The shapes are weighed by a log-logistic likelihood, whose heavy tail lets no spike decide.
    best = np.argmin((np.log(scales * inner) + 2 * np.log1p(rough / (scales * inner))).sum(axis=1))
    return np.asarray(np.maximum(scales[best] * shapes[best], LEAST_NOISE**2 * power))
