"""What is asked of a network: some rows of one plan. It knows nothing of what was read."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike

from plcdsl.core.arrays import Complexes, Floats, Ints, Reals
from plcdsl.core.curves import Curves
from plcdsl.core.decibels import DB_PER_NEPER, TURN_DB
from plcdsl.plan.rewriting import blended
from plcdsl.solver.solver import Solver


@dataclass(frozen=True, eq=False)
class Observation:
    solver: Solver  # planar
    phase: bool
    averaged: bool  # over slots, in decibels and in phase
    picks: Ints  # each datum's place among the predicted rows, in which all phases follow all magnitudes

    def __len__(self) -> int:
        return len(self.picks)

    @property
    def frequencies(self) -> Floats:
        return self.solver.plan.frequencies

    @property
    def is_mean_over_band(self) -> bool:
        return False

    def predict(self, x: Floats, types: Ints, curves: Curves | None) -> Floats:
        """(samples, data), in decibels."""
        rows = self.solver.magnitude_db(x, types, self.phase, curves)
        if self.averaged and self.phase:
            phases = self._by_slot(rows)[:, self.solver.plan.responses :]
            phases[...] = np.unwrap(phases, axis=2, period=TURN_DB)
        return np.asarray(self._pick(rows), float)

    def values(self, x: Floats, types: Ints, curves: Curves | None) -> Complexes:
        """(samples, readings), where each magnitude has its phase."""
        if self.averaged:
            magnitudes, phases = np.split(self.predict(x, types, curves), 2, axis=1)
            return np.asarray(np.exp((magnitudes + 1j * phases) / DB_PER_NEPER))
        return self.solver.transfer(x, types, curves).take(self.picks[: len(self) // 2], axis=1)

    def jacobian(self, x: Floats, types: Ints, columns: Ints, dtype: DTypeLike, curves: Curves | None) -> Reals:
        """(columns, predicted rows): the derivatives in decibels, before the picks."""
        return self._mean(self.solver.jacobian(x, types, columns, self.phase, dtype, curves))

    def only(self, kept: Ints) -> "Observation":
        """The same for some of the data, on only their frequencies."""
        curve, point = np.divmod(self.picks[kept], len(self.frequencies))
        used, point = np.unique(point, return_inverse=True)
        solver = self.solver if len(used) == len(self.frequencies) else self.solver.at(used)
        return replace(self, solver=solver, picks=curve * len(used) + point)

    def blended(self, unknowns: int) -> "Observation":
        return replace(self, solver=Solver(blended(self.solver.plan, unknowns), self.solver.planar))

    @cached_property
    def is_whole(self) -> bool:
        """Whether the data are all the rows, in order."""
        plan = self.solver.plan
        rows = plan.responses * (1 if self.averaged else len(plan.times)) * len(self.frequencies)
        return np.array_equal(self.picks, np.arange(2 * rows if self.phase else rows))

    def _by_slot(self, rows: Reals) -> Reals:
        plan = self.solver.plan
        return rows.reshape(
            len(rows), (2 if self.phase else 1) * plan.responses, len(plan.times), len(self.frequencies)
        )

    def _mean(self, rows: Reals) -> Reals:
        if not self.averaged:
            return rows
        means = self._by_slot(rows).mean(axis=2)
        return np.asarray(means.reshape(len(rows), means.shape[1] * means.shape[2]))

    def _pick(self, rows: Reals) -> Reals:
        return self._mean(rows) if self.is_whole else self._mean(rows).take(self.picks, axis=1)
