"""Signal-to-noise ratios as an observation: a link's signal, over its receiver's own noise and that of the sources."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from plcdsl.core.arrays import Floats, Ints, Reals
from plcdsl.core.curves import Curves
from plcdsl.core.decibels import power_decibels, power_of
from plcdsl.library.noise_sources import amplitude
from plcdsl.network.records import Network, Readings
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Channel, Query
from plcdsl.problem.channels import noise_channels
from plcdsl.problem.observation import Observation
from plcdsl.solver.solver import Solver


@dataclass(frozen=True, eq=False)
class SnrObservation(Observation):
    """Each link has a response for its signal and then one for each current of noise, all over the receiver's own.

    A curve is a link's mean over the slots in decibels. With a `centre`, it is one mean over all frequencies too.
    """

    currents: int
    centre: Floats | None

    @classmethod
    def of(
        cls, network: Network, links: Sequence[Readings], signals: Sequence[Channel], grid: Floats, derivatives: bool
    ) -> Self:
        """Its data are those of the links, one after another. The `signals` are their channels."""
        band = links[0].levels.band if links[0].levels else ()
        channels = tuple(asked for link in zip(links, signals, strict=True) for asked in _channels(network, *link))
        plan = compile_plan(network.noisy, Query(channels, np.array(band) if band else grid), derivatives)
        picks = np.concatenate([k * len(grid) + np.searchsorted(grid, own.frequency) for k, own in enumerate(links)])
        return cls(
            Solver(plan, planar=True), False, True, picks, plan.responses // len(links) - 1, grid if band else None
        )

    @property
    def frequencies(self) -> Floats:
        return self.solver.plan.frequencies if self.centre is None else self.centre

    @cached_property
    def is_whole(self) -> bool:
        return False

    def predict(self, x: Floats, types: Ints, curves: Curves | None) -> Floats:
        levels = self._by_link(self.solver.magnitude_db(x, types, curves=curves))
        ratios = levels[:, :, 0] - power_decibels(1 + power_of(np.asarray(levels[:, :, 1:], float)).sum(axis=2))
        return np.asarray(self._curves(ratios).take(self.picks, axis=1), float)

    def jacobian(self, x: Floats, types: Ints, columns: Ints, dtype: DTypeLike, curves: Curves | None) -> Reals:
        """A source's slope counts by its share of the noise."""
        slopes = self._by_link(self.solver.jacobian(x, types, columns, False, dtype, curves))
        total = slopes[:, :, 0]
        if self.currents:
            levels = self._by_link(self.solver.magnitude_db(x[None], types, curves=curves))
            powers = power_of(np.asarray(levels[:, :, 1:], float))
            shares = powers / (1 + powers.sum(axis=2, keepdims=True))
            total = total - (np.nan_to_num(slopes[:, :, 1:]) * shares.astype(dtype)).sum(axis=2)
        return self._curves(total)

    def _by_link(self, rows: Reals) -> Reals:
        """(samples, links, responses, slots, frequencies)."""
        plan, each = self.solver.plan, 1 + self.currents
        return rows.reshape(len(rows), plan.responses // each, each, len(plan.times), len(plan.frequencies))

    def _curves(self, rows: Reals) -> Reals:
        means = rows.mean(axis=2 if self.centre is None else (2, 3))
        return np.asarray(means.reshape(len(rows), rows.shape[1] * len(self.frequencies)))


def _channels(network: Network, readings: Readings, signal: Channel) -> list[Channel]:
    levels, transmitter, receiver = readings.levels, readings.transmitter, readings.receiver
    assert levels is not None and receiver is not None
    signal = replace(signal, scale=signal.scale * amplitude(levels.psd - levels.noise))
    noises, unit = noise_channels(network, transmitter, receiver), amplitude(-levels.noise)
    return [signal, *(replace(noise, scale=noise.scale * unit) for noise in noises)]
