"""Signal-to-noise ratios as an observation: a link's signal, over its receiver's own noise and that of the sources."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike

from plcdsl.core.arrays import Floats, Ints, Reals
from plcdsl.core.curves import Curves
from plcdsl.core.decibels import power_decibels, power_of
from plcdsl.core.expressions import ZERO, Expr, apply, sqrt
from plcdsl.library.noise_sources import amplitude
from plcdsl.library.rate_curve import RateCurve
from plcdsl.network.records import Element, Network, Readings
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Channel, Query
from plcdsl.problem.channels import at_terminals
from plcdsl.problem.observation import Observation
from plcdsl.solver.solver import Solver


@dataclass(frozen=True, eq=False)
class SnrObservation(Observation):
    """Each line of a link has a response for its signal and one for each current of noise, over the receiver's own.

    A curve is the mean over the slots in decibels, on the link's best line. With a `centre`, it is one mean over all
    frequencies too, or for a rate the effective SNR.
    """

    currents: int
    centre: Floats | None
    lines: Ints  # (links, the most lines of any): their places; a link with fewer repeats its last
    rated: tuple[tuple[RateCurve, Ints], ...]  # the places of the lines whose readings stand for rates

    @classmethod
    def of(
        cls,
        network: Network,
        links: Sequence[Readings],
        signals: Sequence[list[Channel]],
        grid: Floats,
        derivatives: bool,
    ) -> Self:
        """Its data are those of the links, one after another. The `signals` are the channels of their lines."""
        levels = [readings.levels for readings in links if readings.levels]
        band, counts = levels[0].band, np.array([len(own.lines) for own in levels])
        channels = tuple(asked for link in zip(links, signals, strict=True) for asked in _channels(network, *link))
        plan = compile_plan(network.noisy, Query(channels, np.array(band) if band else grid), derivatives)
        picks = np.concatenate([k * len(grid) + np.searchsorted(grid, own.frequency) for k, own in enumerate(links)])
        lines = (np.cumsum(counts) - counts)[:, None] + np.minimum(np.arange(counts.max()), counts[:, None] - 1)
        curves = [own.curve for own in levels for _ in own.lines]
        rated = tuple((curve, np.flatnonzero([own == curve for own in curves])) for curve in {*curves} if curve)
        currents = plan.responses // len(curves) - 1
        return cls(Solver(plan, planar=True), False, True, picks, currents, grid if band else None, lines, rated)

    @property
    def frequencies(self) -> Floats:
        return self.solver.plan.frequencies if self.centre is None else self.centre

    @cached_property
    def is_whole(self) -> bool:
        return False

    def predict(self, x: Floats, types: Ints, curves: Curves | None) -> Floats:
        levels = self._by_line(self.solver.magnitude_db(x, types, curves=curves))
        best = self._curves(_ratios(levels))[:, self.lines].max(axis=2)
        return np.asarray(best.reshape(len(best), len(self.lines) * len(self.frequencies)).take(self.picks, 1), float)

    def jacobian(self, x: Floats, types: Ints, columns: Ints, dtype: DTypeLike, curves: Curves | None) -> Reals:
        """A source's slope counts by its share of the noise."""
        slopes = self._by_line(self.solver.jacobian(x, types, columns, False, dtype, curves))
        levels, total = self._by_line(self.solver.magnitude_db(x[None], types, curves=curves)), slopes[:, :, 0]
        if self.currents:
            powers = power_of(np.asarray(levels[:, :, 1:], float))
            shares = powers / (1 + powers.sum(axis=2, keepdims=True))
            total = total - (np.nan_to_num(slopes[:, :, 1:]) * shares.astype(dtype)).sum(axis=2)
        ratios = _ratios(levels)
        for curve, own in self.rated:
            flat = ratios[0, own].reshape(len(own), -1)
            total[:, own] *= (curve.weights(flat) * flat.shape[1]).reshape(ratios[0, own].shape)
        best = np.take_along_axis(self.lines, self._curves(ratios)[0, self.lines].argmax(axis=1), axis=1)
        return np.asarray(self._means(total)[:, best, np.arange(best.shape[1])].reshape(len(total), best.size))

    def _by_line(self, rows: Reals) -> Reals:
        """(samples, lines, responses, slots, frequencies)."""
        plan, each = self.solver.plan, 1 + self.currents
        return rows.reshape(len(rows), plan.responses // each, each, len(plan.times), len(plan.frequencies))

    def _means(self, rows: Reals) -> Reals:
        """(samples, lines, points)."""
        return np.asarray(rows.mean(axis=2) if self.centre is None else rows.mean(axis=(2, 3))[..., None])

    def _curves(self, ratios: Floats) -> Reals:
        curves = self._means(ratios)
        for curve, own in self.rated:
            curves[:, own, 0] = curve.effective_db(ratios[:, own].reshape(len(ratios), len(own), ratios[0, 0].size))
        return curves


def _ratios(levels: Reals) -> Floats:
    return np.asarray(levels[:, :, 0] - power_decibels(1 + power_of(np.asarray(levels[:, :, 1:], float)).sum(axis=2)))


def line_channels(network: Network, links: Sequence[Readings]) -> list[list[Channel]]:
    """S21 on each line of each link: 2 Z √(G G′), for the lines' own conductances and the impedance Z between them."""
    plugged = cache(_one_line)  # links that share a port share its solutions

    def channels(link: Readings) -> Iterator[Channel]:
        assert link.levels is not None and link.receiver is not None
        source, sink = network.transmitters[link.transmitter], network.receivers[link.receiver]
        for driven, heard in link.levels.lines:
            scale = 2 * sqrt(_conductance(source, driven) * _conductance(sink, heard))
            yield Channel(plugged(source, driven), plugged(sink, heard), scale)

    return [list(channels(link)) for link in links]


def _channels(network: Network, link: Readings, signals: list[Channel]) -> Iterator[Channel]:
    assert link.levels is not None and link.receiver is not None
    source, sink, levels = network.transmitters[link.transmitter], network.receivers[link.receiver], link.levels
    for signal, (_, heard) in zip(signals, levels.lines, strict=True):
        yield replace(signal, scale=signal.scale * amplitude(levels.psd - levels.noise))
        scale = sqrt(_conductance(sink, heard)) * amplitude(-levels.noise)
        yield from (Channel(noise, signal.receiver, scale, bystanders=(source,)) for noise in network.sources)


def _one_line(port: Element, line: int) -> Element:
    plugged = at_terminals(port, port.models[0].branches)
    return replace(plugged, models=(replace(plugged.models[0], signals=plugged.models[0].signals[line : line + 1]),))


def _conductance(port: Element, line: int) -> Expr:
    """The real part of the line's own admittance y, as (y + |y|² / y) / 2."""
    branches = (branch for branch in port.models[0].branches if branch.weights[line])
    own = sum((branch.admittance * branch.weights[line] ** 2 for branch in branches), ZERO)
    return own if port.models[0].resistance else (own + apply("abs", own) ** 2 / own) / 2
