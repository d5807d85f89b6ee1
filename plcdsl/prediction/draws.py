"""The points that curves, bands and intervals are taken from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from plcdsl.core.arrays import Complexes, Floats, Ints
from plcdsl.core.curves import OWN, TRANSMISSION, Curves, channel_name
from plcdsl.inference.belief import Belief
from plcdsl.network.records import Network, Pair
from plcdsl.problem.curves import with_curves
from plcdsl.solver.solver import Solver

MOST_DRAWS = 1000  # that a band or an interval is taken from


@dataclass(frozen=True, eq=False)
class Draws:
    """Equally weighted points to push through the network. A single one gives no intervals."""

    x: Floats  # (draws, unknowns)
    types: Ints  # (draws, choices)
    curves: Curves | None = None

    @classmethod
    def at(cls, x: Floats, types: Ints, curves: Curves | None = None) -> Self:
        return cls(x[None], types[None], curves)

    @classmethod
    def best_of(cls, belief: Belief) -> Self:
        return cls.at(belief.best, belief.best_types, belief.best_curves)

    @classmethod
    def of(cls, belief: Belief) -> Self:
        """A copy of the belief's draws, or of enough of them: always the same ones, so that tables agree."""
        kept = np.sort(np.random.default_rng(0).permutation(len(belief.x))[:MOST_DRAWS])
        return cls(belief.x, belief.types, belief.curves)[kept]

    def __getitem__(self, kept: Ints) -> Self:
        return type(self)(self.x[kept], self.types[kept], self.curves and self.curves[kept])

    def network(self, declared: Network, frequencies: Floats) -> Network:
        """The one that plans for these draws are compiled from."""
        return with_curves(declared, self.curves, frequencies)

    def transfer(self, solver: Solver) -> Complexes:
        return solver.transfer(self.x, self.types, self.curves)

    def discrepancy(self, pair: Pair, frequencies: Floats) -> Complexes:
        """(draws, frequencies): ln of the factor on a transmission, in any scenario."""
        if self.curves is None:
            return np.zeros((1, len(frequencies)), complex)
        return np.asarray(self.curves.at((channel_name(*pair), OWN + TRANSMISSION), frequencies).sum(axis=1))
