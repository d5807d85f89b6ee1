"""Frequency continuation by sweeps, for wide priors on many lengths: it keeps one fit at the noise floor on each stage.

Where the last stage's fit does not carry over, a linearised start, which succeeds while the network is electrically
small, offers a fit in which branches have other roles, and the two are crossed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.local_search import Rivals, sweeps
from plcdsl.inference.auto.modes import Fit, settle
from plcdsl.inference.auto.moves import Moves
from plcdsl.problem.problem import Problem


@dataclass
class Tracker:
    moves: Moves
    offer: Callable[[Problem], Point]  # a fresh start
    rng: np.random.Generator
    spent_offers: int = 0  # beyond each stage's first

    def advance(self, stage: Problem, points: Sequence[Point]) -> list[Point]:
        """From the last stage's points to this one's: the best, and a rival that lends it branches."""
        tuning, fits = self.moves.tuning, []
        if points:
            fit, was_right = self._swept(settle(stage, points[0], tuning), points[1:])
            if was_right and fit.is_at_noise:
                return [fit.point, *points[1:]]
            fits.append(fit)
        for offer in range(min(tuning.offers, 1 + tuning.spare_offers - self.spent_offers)):
            self.spent_offers += min(offer, 1)
            fit = settle(stage, self.offer(stage), tuning)
            if fits and fits[0].gain_on(fit) > tuning.hopeless:  # the stage is too high for a linearised start
                break
            fit, _ = self._swept(fit, [best.point for best in fits[:1]])
            confirms = bool(fits) and abs(fit.gain_on(fits[0])) < tuning.settled
            fits = sorted([*fits, fit], key=lambda fit: fit.negative_log_evidence)[:2]
            if confirms or fits[0].is_at_noise:
                break
        return [fit.point for fit in fits]

    def _swept(self, fit: Fit, donors: Sequence[Point]) -> tuple[Fit, bool]:
        """The better fit, and whether the first sweep left it as it was."""
        count, most = 0, self.moves.tuning.tracking_sweeps
        for better, quiet in islice(sweeps(fit, self.moves, donors, Rivals(), self.rng), most):
            fit, count = better, count + 1
            if quiet:
                break
        return fit, count == 1
