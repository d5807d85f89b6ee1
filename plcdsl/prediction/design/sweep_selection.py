"""Chooses the set of sweeps that best predicts the channels.

A set is scored by the channels' variance after the best linear prediction from its readings, as in an ensemble Kalman
filter. That is taken over the draws themselves, so other modes and other wirings count like any uncertainty. It is an
upper bound on the variance that an exact fit would leave on average. The set is built greedily, and then improved
by exchanging one sweep at a time, as in Fedorov's algorithm for optimal designs.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plcdsl.core.arrays import Floats


@dataclass(frozen=True, eq=False)
class Design:
    channels: Floats  # (draws, columns)
    sweeps: Floats  # (candidates, draws, columns), in units of the noise

    @cached_property
    def _side_by_side(self) -> Floats:
        return self.sweeps.swapaxes(0, 1).reshape(len(self.channels), -1)

    def variances(self, chosen: Sequence[int]) -> Floats:
        """The variance that would remain with each candidate beside the chosen ones, and infinity for those."""
        candidates, draws, columns = self.sweeps.shape
        axes, sizes, _ = np.linalg.svd(np.hstack([np.empty((draws, 0)), *self.sweeps[list(chosen)]]), False)
        explained = sizes**2 / (1 + sizes**2)  # the share of each axis's variance
        flat = self._side_by_side - axes * explained @ (axes.T @ self._side_by_side)
        innovations, covariances = (
            each.reshape(-1, candidates, columns).swapaxes(0, 1) for each in (flat, self.channels.T @ flat)
        )
        inverse = np.linalg.inv(self.sweeps.swapaxes(1, 2) @ innovations + np.eye(columns))
        gained, fitted = (
            (inverse * (each.swapaxes(1, 2) @ each)).sum(axis=(1, 2)) for each in (covariances, innovations)
        )
        left = np.sum(self.channels**2) - explained @ ((axes.T @ self.channels) ** 2).sum(axis=1) - gained
        # This corrects for the regression's degrees of freedom, with which it also fits the draws' own scatter.
        variances = left.clip(0) / (1 - (explained.sum() + fitted) / draws)
        variances[list(chosen)] = np.inf
        return np.asarray(variances)

    def best(self, count: int) -> list[tuple[int, float]]:
        """The most useful first, each with the variance that remains after it and those before it."""
        chosen: list[int] = []
        for _ in range(count):
            chosen.append(int(self.variances(chosen).argmin()))
        seen = set()
        while count > 1 and frozenset(chosen) not in seen:
            seen.add(frozenset(chosen))
            for _ in range(count):
                chosen = [*chosen[1:], int(self.variances(chosen[1:]).argmin())]
        ranked: list[int] = []
        among, left = Design(self.channels, self.sweeps[chosen]), [float(np.sum(self.channels**2))]
        for _ in range(count):
            variances = among.variances(ranked)
            ranked.append(int(variances.argmin()))
            left.append(min(float(variances.min()), left[-1]))
        return [(chosen[index], variance) for index, variance in zip(ranked, left[1:], strict=True)]
