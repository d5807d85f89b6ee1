"""The negative log posterior over z, where each prior is a standard normal, and the way down it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.inference.auto.losses import Loss
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.linearisation import Linearisation, linearise, values
from plcdsl.problem.problem import Problem


@dataclass(frozen=True, eq=False)
class Point:
    z: Floats  # over the whole space
    types: Ints
    cost: float
    residuals: Floats

    @property
    def rms(self) -> float:
        return float(np.sqrt(np.mean(self.residuals**2)))


@dataclass(frozen=True, eq=False)
class Landscape:
    problem: Problem
    loss: Loss
    tuning: Tuning
    centre: Floats | float = 0.0  # of the prior
    precise: bool = False  # derivatives in double precision; single is quicker, and mostly enough to steer by

    def columns(self, types: Ints) -> Ints:
        """What a descent varies."""
        key = types.tobytes()
        if key not in self._known:
            self._known[key] = np.flatnonzero(self.problem.free(types) & self._smooth)
        return self._known[key]

    def residuals(self, z: Floats, types: Ints) -> Floats:
        return self.problem.residuals(values(self.problem, z), types)

    def costs(self, z: Floats, types: Ints, residuals: Floats) -> Floats:
        costs = self.loss.cost(residuals) + np.square((z - self.centre)[:, self.columns(types)]).sum(axis=1) / 2
        return np.where(np.isnan(costs), np.inf, costs)

    def point(self, z: Floats, types: Ints) -> Point:
        """The point, or the best of a batch."""
        z = np.atleast_2d(z)
        residuals = self.residuals(z, types)
        costs = self.costs(z, types, residuals)
        best = costs.argmin()
        return Point(z[best], types, float(costs[best]), residuals[best].copy())

    def enter(self, point: Point) -> Point:
        """A point of another landscape."""
        return self.point(point.z, point.types)

    def linearise(self, point: Point, columns: Ints | None = None) -> Linearisation:
        columns = self.columns(point.types) if columns is None else columns
        x, dtype = values(self.problem, point.z), float if self.precise else np.float32
        jacobian = self.loss.rotate(self.problem.jacobian(x, point.types, columns, dtype, point.residuals))
        return linearise(self.problem.space, x, point.z, columns, jacobian, self.loss.whiten(point.residuals))

    def height(self, point: Point, tangent: Linearisation | None = None) -> float:
        """Less the log of Laplace's evidence for the mode: its cost, its narrowness, and the prior of its types."""
        if not np.isfinite(point.cost):
            return np.inf
        return point.cost - (tangent or self.linearise(point)).log_volume - self.problem.space.log_prior(point.types)

    def spared(self, before: Ints, after: Ints) -> float:
        """About the evidence that types with fewer unknowns gain, so that their cost may be this much higher."""
        return self.tuning.penalty * max(0, len(self.columns(before)) - len(self.columns(after)))

    def descend(
        self,
        point: Point,
        goal: float = np.inf,
        tolerance: float = 0.1,
        steps: int | None = None,
        until: Callable[[Point], bool] = lambda point: False,
        columns: Ints | None = None,
    ) -> Point:
        """Levenberg–Marquardt, on all columns or on some. It gives up once the `goal` is out of reach."""
        tuning = self.tuning
        tolerance = tuning.tolerance(tolerance, len(self.columns(point.types) if columns is None else columns))
        damping, lengths = tuning.first_damping, np.array(tuning.step_lengths)[:, None]
        for step in range(tuning.most_steps if np.isfinite(point.cost) else 0):
            tangent = self.linearise(point, columns)
            downhill = self._downhill(point, tangent)
            better = point
            while better.cost >= point.cost:
                change = np.zeros(len(point.z))
                change[tangent.columns] = tangent.solve(downhill, damping)
                if not change[tangent.columns] @ downhill > tolerance / 4:
                    return point
                trials = point.z + lengths * change
                better = self.point(trials, point.types)
                short = np.array_equal(better.z, trials[0])
                damping = damping * 8 + 1 if better.cost >= point.cost else damping * 2 if short else damping / 4
            gain, point = point.cost - better.cost, better
            is_overdue = steps is not None and step + 1 >= steps
            is_settled = gain < tolerance * (tuning.still_falling if is_overdue else 1)
            is_hopeless = step > 0 and point.cost - goal > tuning.catch_up * gain
            if is_settled or is_hopeless or until(point):
                break
        return point

    def leap(self, point: Point, highest: float) -> Point:
        """As far towards the bottom of the linearised landscape as the real one stays below a cost.

        A descent would stop short in the directions that the data hardly determine.
        """
        tangent = self.linearise(point)
        for damping in self.tuning.leap_dampings:
            z = point.z.copy()
            z[tangent.columns] += tangent.solve(self._downhill(point, tangent), damping)
            if (landed := self.point(z, point.types)).cost < highest:
                return landed
        return point

    def _downhill(self, point: Point, tangent: Linearisation) -> Floats:
        return tangent.downhill - (point.z - self.centre)[tangent.columns]

    @cached_property
    def _smooth(self) -> Flags:
        return np.array([unknown.smooth and unknown.role != "noise" for unknown in self.problem.space.unknowns], bool)

    @cached_property
    def _known(self) -> dict[bytes, Ints]:
        return {}
