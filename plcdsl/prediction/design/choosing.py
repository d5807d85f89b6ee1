"""Chooses the set of sweeps from which the channels are best foretold.

A set's doubt is the variance that the best linear predictor leaves of the channels, given the sweeps' readings, as in
an ensemble Kalman filter. It is taken over the draws themselves, so rival modes and rival wirings count like any other
doubt, and it bounds from above what an exact fit would leave on average. The set is built greedily, and then improved
by exchanging one sweep at a time, as in Fedorov's algorithm for optimal designs.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plcdsl.core.arrays import Floats

MOST_PASSES = 3  # of exchanges over the whole set


@dataclass(frozen=True, eq=False)
class Design:
    channels: Floats  # (draws, columns)
    sweeps: Floats  # (candidates, draws, columns), in units of the noise

    def doubts(self, chosen: Sequence[int]) -> Floats:
        """The variance that would remain with each candidate beside the chosen ones, and infinity for those."""
        candidates, draws, columns = self.sweeps.shape
        axes, sizes, _ = np.linalg.svd(np.hstack([np.empty((draws, 0)), *self.sweeps[list(chosen)]]), False)
        learnt = sizes**2 / (1 + sizes**2)  # the share of each axis's variance
        flat = self.sweeps.swapaxes(0, 1).reshape(draws, -1)
        flat = flat - axes * learnt @ (axes.T @ flat)
        news, told = (each.reshape(-1, candidates, columns).swapaxes(0, 1) for each in (flat, self.channels.T @ flat))
        inverse = np.linalg.inv(self.sweeps.swapaxes(1, 2) @ news + np.eye(columns))
        gained, fitted = ((inverse * (each.swapaxes(1, 2) @ each)).sum(axis=(1, 2)) for each in (told, news))
        left = np.sum(self.channels**2) - learnt @ ((axes.T @ self.channels) ** 2).sum(axis=1) - gained
        # A regression also explains as many of the draws by chance as it has fitted figures.
        doubts = left.clip(0) / (1 - (learnt.sum() + fitted) / draws)
        doubts[list(chosen)] = np.inf
        return np.asarray(doubts)

    def best(self, count: int) -> list[tuple[int, float]]:
        """The most useful first, each with the variance that remains after it and those before it."""
        chosen: list[int] = []
        for _ in range(count):
            chosen.append(int(self.doubts(chosen).argmin()))
        for _ in range(MOST_PASSES if count > 1 else 0):
            before = set(chosen)
            for _ in range(count):
                chosen = [*chosen[1:], int(self.doubts(chosen[1:]).argmin())]
            if set(chosen) == before:
                break
        ranked: list[int] = []
        among, left = Design(self.channels, self.sweeps[chosen]), [float(np.sum(self.channels**2))]
        for _ in range(count):
            doubts = among.doubts(ranked)
            ranked.append(int(doubts.argmin()))
            left.append(min(float(doubts.min()), left[-1]))
        return [(chosen[index], doubt) for index, doubt in zip(ranked, left[1:], strict=True)]
