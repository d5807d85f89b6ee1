"""Looks for the best mode, until the residual is only noise or nothing more is gained.

An attempt takes a few points, of which the best is settled under the real likelihood and improved by sweeps. A line of
attempts starts afresh, and then hops from its own best fit for as long as that gains. With curves, an attempt is
a pair of climbs.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, cycle, islice

import numpy as np

from plcdsl.inference.auto.attempts import Attempts
from plcdsl.inference.auto.climbing import Climb
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.local_search import Rivals, sweeps
from plcdsl.inference.auto.modes import Fit, settle
from plcdsl.inference.auto.starts import Starts
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.belief import Progress
from plcdsl.problem.problem import Problem
from plcdsl.solver.threads import in_parallel


class Search:
    def __init__(
        self, problem: Problem, effort: float, tuning: Tuning, rng: np.random.Generator, progress: Progress
    ) -> None:
        seen = problem.thinned(np.inf, tuning.most_points)
        problem = problem if problem.free_curves or seen.all() else problem.only(seen)
        self.problem, self.effort, self.tuning, self.rng, self.progress = problem, effort, tuning, rng, progress
        self.starts = Starts(problem, effort, tuning, rng, self._tell)
        self.moves, self.attempts, self.rivals = self.starts.moves, Attempts(self.starts, effort), Rivals()
        self.trace: list[float] = []  # the rms residual before and after each sweep
        self.trackings = 0

    def run(self, given: Sequence[Point] = ()) -> list[Fit]:
        """The best mode, and with curves the other members' too. The first attempt starts from any `given` points."""
        if self.problem.free_curves:
            while not (len(self.attempts) and self.attempts.are_enough):
                self._climbs(() if len(self.attempts) else given)
            return self.attempts.fits
        for points in chain([list(given)] if given else [], self._fresh_starts()):
            self._line(points)
            if self.attempts.are_enough:
                break
        best = self.attempts.best
        return [self._swept(best, self.attempts.lenders[1:2], 1) if self.starts.has_appliances else best]

    def _climbs(self, given: Sequence[Point]) -> None:
        rngs, is_later = self.rng.spawn(self.tuning.climbs), len(self.attempts) > 0
        climbs = [Climb(self.problem, self.tuning, rng, self._tell, doubts_switches=is_later) for rng in rngs]
        self.attempts.add(*chain(*in_parallel(lambda climb: climb.run(given), climbs)))
        self.trace += climbs[0].trace

    def _fresh_starts(self) -> Iterator[list[Point]]:
        starts, attempts = self.starts, self.attempts
        # Types make a linearised start slow and rough, so where hopping is cheap it goes first.
        if starts.has_types and starts.can_linearise and attempts.are_cheap and not starts.needs_annealing:
            yield starts.hopped(starts.drawn(), attempts.lenders)
        for widths in cycle(self.tuning.widths):
            if starts.needs_annealing:
                yield starts.annealed(attempts.lenders)
                continue
            if starts.can_linearise:
                yield starts.linearised(widths)
            while self._should_track():
                self.trackings += 1
                if points := starts.tracked():
                    yield [*points, *attempts.lenders[:1]]
            if not attempts.are_costly:
                yield starts.hopped(starts.drawn(), attempts.lenders)

    def _line(self, points: list[Point]) -> None:
        """It confirms the best fit by arriving there too, but only once that has been hopped from."""
        attempts, settled = self.attempts, self.tuning.settled
        earlier = attempts.best if len(attempts) and not attempts.are_early else None
        fit, failures = self._attempt(points), 0
        while not (earlier and abs(fit.gain_on(earlier)) < settled):
            is_spent = failures >= attempts.chances(fit)
            if is_spent or attempts.meets_data(fit) or attempts.are_enough or self._should_track():
                return
            chains = list(islice(cycle([fit.point, *points[1:]]), self.tuning.chains))
            points = self.starts.hopped(chains, attempts.lenders, again=True)
            found = self._attempt(points)
            failures = 0 if found.gain_on(fit) > settled else failures + 1
            fit = found if found.gain_on(fit) > 0 else fit
        attempts.confirmations += 1

    def _attempt(self, points: Sequence[Point]) -> Fit:
        fit = settle(self.problem, points[0], self.tuning)
        self.trace.append(fit.point.rms)
        if not self.starts.has_appliances:
            fit = self._swept(fit, [*points[1:2], *self.attempts.lenders[:1]], self.tuning.sweeps)
        self.attempts.add(fit)
        return fit

    def _swept(self, fit: Fit, donors: Sequence[Point], most: int) -> Fit:
        swept, quiet = sweeps(fit, self.moves, donors, self.rivals, self.rng), 0
        unknowns = len(fit.landscape.columns(fit.point.types))
        moves = self.effort * self.tuning.affordable(self.tuning.sweep_work, self.problem.work, unknowns)
        most = min(most, self.tuning.sweeps, math.ceil(moves / (unknowns + 1)))
        for index in range(most):
            self._tell("trying each part anew", index / most)
            fit, is_quiet = next(swept)
            self.trace.append(fit.point.rms)
            quiet = quiet + 1 if is_quiet else 0
            if quiet >= (self.tuning.quiet_sweeps if fit.is_at_noise else 1):
                break
        return fit

    def _should_track(self) -> bool:
        attempts = self.attempts
        return self.starts.can_track and attempts.are_lost and not attempts.are_early and self.trackings < self.effort

    def _tell(self, activity: str, fraction: float) -> None:
        self.progress(f"attempt {len(self.attempts) + 1}, {activity}", fraction)
