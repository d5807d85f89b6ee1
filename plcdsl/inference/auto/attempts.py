"""The record of a search's attempts, and when it is time to stop."""

import numpy as np

from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.modes import Fit
from plcdsl.inference.auto.starts import Starts
from plcdsl.inference.judging.noise_bounds import leans_on_a_floor


class Attempts:
    def __init__(self, starts: Starts, effort: float) -> None:
        self._starts, self._effort, self._tuning = starts, effort, starts.tuning
        self.fits: list[Fit] = []  # the best first; some branches of each may be right
        self._heights: list[float] = []  # where each attempt ended
        self.confirmations = 0  # lines of attempts that arrived at the best fit of earlier ones

    def __len__(self) -> int:
        return len(self._heights)

    def add(self, *ends: Fit) -> None:
        self._heights.append(min(fit.negative_log_evidence for fit in ends))
        ranked = sorted([*ends, *self.fits], key=lambda fit: fit.negative_log_evidence)
        self.fits = ranked[: max(self._tuning.chains, len(ends))]

    @property
    def best(self) -> Fit:
        return self.fits[0]

    @property
    def lenders(self) -> list[Point]:
        """The best few modes, which lend their branches to crossovers."""
        return [fit.point for fit in self.fits]

    @property
    def are_cheap(self) -> bool:
        return self._affordable >= self._tuning.many_attempts

    @property
    def are_costly(self) -> bool:
        """Whether they are so few that they are better spent on linearised starts than on more hopping."""
        return self._starts.can_linearise and bool(self._affordable < self._tuning.few_attempts)

    @property
    def are_early(self) -> bool:
        """Where they are costly, the linearised starts come first: they are quicker than hopping and tracking."""
        return self.are_costly and len(self) < self._tuning.early_attempts

    @property
    def are_enough(self) -> bool:
        """Real data are seldom met to the noise. It is then enough that another line ends at the same fit."""
        successes = len(self) if self.meets_data(self.best) else self.confirmations * (not self._leans(self.best))
        return successes >= self._effort or len(self) >= self._limit * self._effort or not self._starts.has_unknowns

    @property
    def are_lost(self) -> bool:
        """Whether even the best fit is too far off to hop from."""
        return bool(self.fits) and not self.meets_data(self.best) and self._starts.is_far_off(self.best.point)

    def chances(self, fit: Fit) -> int:
        """How often a line may hop from this fit in vain."""
        if self.are_early:
            return 0
        return self._tuning.chances if fit is self.best and not self.are_costly else 1

    def meets_data(self, fit: Fit) -> bool:
        problem = self._starts.problem
        is_within_leeway = problem.leeway.all() and fit.point.rms**2 <= problem.leeway.mean() + self._starts.noise**2
        return bool(is_within_leeway) or (fit.is_at_noise and not self._leans(fit))

    def _leans(self, fit: Fit) -> bool:
        """Whether its residual passes for noise only by a floor that may hide a wrong mode."""
        return fit.is_at_noise and leans_on_a_floor(self._starts.problem, fit.noise.x)

    @property
    def _affordable(self) -> float:
        problem = self._starts.problem
        types = self.best.point.types if self.fits else problem.first_types
        return float(self._tuning.attempt_work / (problem.work * (problem.free(types).sum() + 1)))

    @property
    def _limit(self) -> float:
        tuning = self._tuning
        fewest, most = tuning.attempts
        if not self._starts.has_appliances:
            return float(np.clip(self._affordable, min(fewest, tuning.overdraft * self._affordable), most))
        gain = min(self._heights[:-1], default=np.inf) - self.best.negative_log_evidence
        has_stalled = gain < tuning.little_gain * len(self._starts.problem.data)
        return 1 if has_stalled or self.best.misfit_db < tuning.slight_db else tuning.appliance_attempts
