"""The search for curves: a population of members goes up through the stages of frequency.

There are local minima, in which a load has the wrong capacitance to earth or a cable the wrong length, and the other
loads bend to suit that. They show in the evidence as soon as the band reaches the first resonances. So on each stage,
the members that are left behind make way for altered copies of the best. Low stages are cheap, and have the most.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from plcdsl.core.arrays import Ints
from plcdsl.core.spelling import prefixed
from plcdsl.inference.auto.ladder import stage_tops, up_to
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.losses import Student
from plcdsl.inference.auto.members import Member
from plcdsl.inference.auto.modes import Fit
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.belief import Progress
from plcdsl.inference.curves.kernel import Kernel
from plcdsl.inference.noise_levels import NoiseLevels, roughness
from plcdsl.problem.problem import Problem
from plcdsl.solver.threads import in_parallel


@dataclass
class Climb:
    problem: Problem
    tuning: Tuning
    rng: np.random.Generator
    progress: Progress
    doubts_switches: bool = False  # such as that for a coupler which the netlist does not name
    noise: NoiseLevels | None = None
    trace: list[float] = field(default_factory=list)  # the best member's rms residual before each round

    def __post_init__(self) -> None:
        """A curve has no finer features than its knots, so a longer sweep is thinned to those."""
        assert self.problem.free_curves is not None
        if not (seen := self.problem.thinned(np.inf, len(self.problem.free_curves.knots))).all():
            self.problem = self.problem.only(seen)

    def run(self, given: Sequence[Point] = ()) -> list[Fit]:
        """The best member's fit, and those with other options. The first members take the scalars of `given` points."""
        tuning, tops, members = self.tuning, stage_tops(self.problem, self.tuning), self._first(given)
        for index, top in enumerate(tops):
            self.progress(f"fitting up to {prefixed(top, 'Hz')}", (top / tops[-1]) * index / len(tops))
            stage, members = up_to(self.problem, top, tuning.most_points), self._renewed(members) if index else members
            for _ in range(tuning.rounds_on_a_stage):
                members = self._adapted(stage, members, tuning.caution_on_a_stage, tuning.walls[0])
                members = self._within(members, tuning.hopeless)
        return self.finished([members[0], *self.with_other_options(members[0])], tuning.walls, "settling the fit")

    def finished(self, members: list[Member], walls: Sequence[float], activity: str) -> list[Fit]:
        """In their order. The noise is now the true one, and there is a round for each of the `walls`."""
        tuning, stage = self.tuning, up_to(self.problem, np.inf, self.tuning.most_points)
        for index, wall in enumerate(walls):
            self.progress(activity, index / (len(walls) + 1))
            members = self._adapted(stage, members, 1.0, wall)
        loss = self._loss(self.problem, members[0], 1.0)
        return in_parallel(lambda member: member.fit(self.problem, loss, walls[-1], tuning), members)

    def _first(self, given: Sequence[Point]) -> list[Member]:
        problem = self.problem
        assert problem.free_curves is not None
        middle = Member.in_the_middle(problem, Kernel.of(problem.free_curves))
        members = [replace(middle, z=np.r_[each.z, middle.z[len(each.z) :]], types=each.types) for each in given]
        while len(members) < self.tuning.most_members:
            z = self.tuning.fresh_width * self.rng.standard_normal(len(middle.z))
            members.append(replace(middle, z=z).redrawn(problem, np.inf, self._choices, self.rng))
        return members

    def _renewed(self, members: list[Member]) -> list[Member]:
        """Half of the new ones are smoothed, and the others have some loads redrawn."""
        tuning, best = self.tuning, members[0]
        unknowns = tuning.population_unknowns * math.sqrt(len(best.kernel.spreads))
        size = int(np.clip(round(unknowns / max(best.unknowns, 1)), 1, tuning.most_members))
        members = self._within(members, tuning.left_behind)[: max(size // 2, 1)]
        for is_smoothed in self.rng.random(size - len(members)) < 0.5:
            arguments = self.problem, tuning.redrawn_loads, self._choices, self.rng
            members.append(best.smoothed(self.problem, self.rng) if is_smoothed else best.redrawn(*arguments))
        return members

    @staticmethod
    def _within(members: list[Member], nats: float) -> list[Member]:
        """Of the best, which comes first."""
        best, *others = sorted(members, key=lambda member: member.negative_log_evidence)
        return [best, *(each for each in others if each.negative_log_evidence < best.negative_log_evidence + nats)]

    def with_other_options(self, best: Member) -> list[Member]:
        """Of the choices that the netlist states, so that each has its evidence. If they are many, of the likeliest."""
        problem, choices = self.problem, self.problem.open_choices
        stated = choices[(problem.space.typed & problem.space.active_choices(best.types))[choices]]
        others = [replace(best, types=types) for choice in stated for types in problem.space.others(best.types, choice)]
        others.sort(key=lambda member: float(abs(np.nan_to_num(member.residuals(problem))).sum()))
        return others[: self.tuning.most_members]

    def _adapted(self, stage: Problem, members: list[Member], factor: float, wall: float) -> list[Member]:
        loss, tuning = self._loss(stage, members[0], factor), self.tuning

        def adapted(member: Member) -> Member:
            if factor > 1 and member.unknowns:  # not before its first descent, nor once it is being settled
                member = member.with_best_options(stage, loss, tuning.left_behind)
            return member.adapted(stage, loss, wall, tuning)

        return in_parallel(adapted, members)

    def _loss(self, stage: Problem, member: Member, factor: float) -> Student:
        """With `factor` times the noise that is rough in the member's residual."""
        residuals = member.residuals(stage)
        self.trace.append(float(np.sqrt(np.mean(residuals**2))))
        self.noise = NoiseLevels(stage, roughness(stage.data, residuals), 0.0, self.noise)
        _, variances = stage.likelihood.errors(np.zeros(len(residuals)), stage.likelihood.figures(self.noise.x))
        return Student(variances**-0.5 / factor, self.tuning.tails, stage.data.censored)

    @property
    def _choices(self) -> Ints:
        """Those that new members draw anew."""
        choices = self.problem.open_choices
        return choices if self.doubts_switches else choices[self.problem.space.typed[choices]]
