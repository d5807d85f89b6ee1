"""The ways in which an attempt may start. Each gives a few points, the best first."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from itertools import compress

import numpy as np
from scipy.constants import speed_of_light

from plcdsl.inference.auto.attention import faint_parts
from plcdsl.inference.auto.choosing import annealed
from plcdsl.inference.auto.hopping import hop_through
from plcdsl.inference.auto.ladder import stage, stage_tops
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.linearised_starts import linearised_start
from plcdsl.inference.auto.losses import Squares
from plcdsl.inference.auto.moves import Moves
from plcdsl.inference.auto.tracking import Tracker
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.belief import Progress
from plcdsl.inference.judging.noise_bounds import noise_bound
from plcdsl.problem.problem import Problem
from plcdsl.solver.threads import in_parallel


class Starts:
    def __init__(
        self, problem: Problem, effort: float, tuning: Tuning, rng: np.random.Generator, progress: Progress
    ) -> None:
        self.problem, self.effort, self.tuning, self.rng, self.progress = problem, effort, tuning, rng, progress
        self.moves = Moves(problem, problem.open_choices, tuning)
        self.noise, self.tops = noise_bound(problem), stage_tops(problem, tuning)
        # The prior of an appliance is too wide to linearise, and its unknowns are too many to sweep often.
        self.has_appliances = bool(problem.free_curves or problem.parts_of_open_order)
        self.has_unknowns = bool(problem.free_curves or self.moves.parts)
        self.has_types = bool(problem.space.typed[problem.open_choices].any())
        self.needs_annealing = len(self.moves.wiring) >= tuning.many_choices
        self.can_linearise = tuning.linearised_starts and not self.has_appliances
        reaches_down = len(self.tops) > tuning.fewest_tracked_stages
        is_worth_tracking = reaches_down and _doubt_in_wavelengths(problem) > tuning.tracked_wavelengths
        self.can_track = tuning.tracking and is_worth_tracking and not (self.has_appliances or self.needs_annealing)

    def linearised(self, widths: Sequence[float]) -> list[Point]:
        """Few frequencies serve, unless there are types to choose, or unknowns enough to fit their noise."""
        tuning, problem = self.tuning, self.problem
        is_large = problem.free(problem.first_types).sum() > tuning.many_unknowns
        points = tuning.most_points if is_large or self.has_types else tuning.stage_points
        return self._linearised(stage(problem, self.tops[-1], points, self.noise, tuning), widths)

    def annealed(self, lenders: Sequence[Point]) -> list[Point]:
        self.progress("annealing the choices", 0)
        anneal, whole = partial(annealed, self.problem, self.moves.wiring, self.tuning), self._stages[-1]
        rngs = self.rng.spawn(math.ceil(self.tuning.annealings * min(self.effort, 1)))
        ends = _ranked(in_parallel(lambda rng: whole.descend(whole.point(*anneal(rng))), rngs))
        return self.hopped([*ends, *self.drawn()], lenders) if self.has_appliances else ends

    def tracked(self) -> list[Point]:
        """No points if stage after stage stays far off, as it does where the netlist is wrong."""

        def offer(part: Problem) -> Point:
            landscape = Landscape(part, Squares(np.full(len(part.data), 1 / self.noise)), self.tuning)
            return self._linearised(landscape, self.tuning.stage_widths)[0]

        tracker, points, lost = Tracker(self.moves, offer, self.rng), list[Point](), 0
        for index, top in enumerate(self.tops[:-1]):
            self.progress("following the fit up in frequency", index / len(self.tops))
            points = tracker.advance(self.problem.only(self.problem.data.frequency <= top), points)
            lost = lost + 1 if self.is_far_off(points[0]) else 0
            if lost >= self.tuning.lost_stages:
                return []
        return points

    def is_far_off(self, point: Point) -> bool:
        return point.rms > max(self.tuning.lost * self.noise, self.tuning.lost_db)

    def hopped(self, points: Sequence[Point], lenders: Sequence[Point], again: bool = False) -> list[Point]:
        """Points that have been through the stages before start `again` above the lowest."""
        skipped = int(len(self._stages) * self.tuning.skipped_stages) if again else 0
        told = self._telling("hopping between modes, up in frequency")
        return hop_through(self._stages[skipped:], self.moves, points, lenders, self.rng, told)

    def drawn(self) -> list[Point]:
        """From the middle of the prior. Parts that may be there are more often so, since descents cannot add them."""
        space, choices = self.problem.space, self.problem.open_choices
        count = self.tuning.chains * self.tuning.fresh_points
        types = np.tile(self.problem.first_types, (count, 1))
        first, second = space.draw(self.rng, 2 * count)[1].reshape(2, count, -1)
        owned = np.isin(np.arange(len(space.choices)), [k for part in self.moves.loads for k in part.choices])
        types[:, choices] = np.where(owned & ~space.typed, np.maximum(first, second), first)[:, choices]
        z = self.tuning.fresh_width * self.rng.standard_normal((count, self.tuning.draws_for_one, len(space.unknowns)))
        return [self._stages[0].point(*start) for start in zip(z, types, strict=True)]

    def _linearised(self, landscape: Landscape, widths: Sequence[float]) -> list[Point]:
        faint = faint_parts(landscape, self.moves, round(self.tuning.most_linearised * self.effort))

        def start(job: tuple[float, np.random.Generator]) -> Point:
            found = linearised_start(landscape, self.noise, faint, *job, self._telling("linearised starts"))
            return landscape.descend(landscape.point(*found))

        return _ranked(in_parallel(start, list(zip(widths, self.rng.spawn(len(widths)), strict=True))))

    def _telling(self, activity: str) -> Callable[[float], None]:
        return partial(self.progress, activity)

    @cached_property
    def _stages(self) -> list[Landscape]:
        return [stage(self.problem, top, self.tuning.stage_points, self.noise, self.tuning) for top in self.tops]


def _doubt_in_wavelengths(problem: Problem) -> float:
    """The widest 95 % interval among the priors of lengths, in wavelengths of free space at the top of the sweep."""
    unknowns = compress(problem.space.unknowns, problem.free(problem.first_types))
    metres = max((np.ptp(each.prior.value([0.025, 0.975])) for each in unknowns if each.unit == "m"), default=0)
    return float(metres * problem.data.frequency.max() / speed_of_light)


def _ranked(points: list[Point]) -> list[Point]:
    return sorted(points, key=lambda point: point.cost)
