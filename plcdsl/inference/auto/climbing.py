"""The search for curves: a population of members goes up through the stages of frequency.

The common mode has local minima, in which a load has the wrong capacitance to earth and the others bend to suit it. They
show in the evidence as soon as the band reaches the first resonances. So on each stage, the members that are left
behind make way for copies of the best, in which some loads are made anew. Low stages are cheap, and have the most.
"""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.core.spelling import prefixed
from plcdsl.inference.auto.ladder import stage_tops, up_to
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.losses import Student
from plcdsl.inference.auto.members import Member
from plcdsl.inference.auto.modes import Fit
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.belief import Progress
from plcdsl.inference.curves.kernel import Kernel
from plcdsl.inference.judging.noise_bounds import reciprocity_residuals
from plcdsl.inference.noise_levels import NoiseLevels, roughness
from plcdsl.problem.problem import Problem
from plcdsl.solver.threads import in_parallel

DEBUG = os.environ.get("DEBUG")


@dataclass
class Climb:
    problem: Problem
    tuning: Tuning
    rng: np.random.Generator
    progress: Progress
    noise: NoiseLevels | None = None
    trace: list[float] = field(default_factory=list)  # the best member's rms residual before each round

    def __post_init__(self) -> None:
        """A curve has no finer features than its knots, so a longer sweep is thinned to those."""
        assert self.problem.free_curves is not None
        if not (seen := self.problem.thinned(np.inf, len(self.problem.free_curves.knots))).all():
            self.problem = self.problem.only(seen)

    def run(self, given: Sequence[Point] = ()) -> list[Fit]:
        """The first members take their scalars from the `given` points."""
        tuning, tops, members = self.tuning, stage_tops(self.problem, self.tuning), self._first(given)
        for index, top in enumerate(tops):
            self.progress(f"fitting up to {prefixed(top, 'Hz')}", (top / tops[-1]) * index / len(tops))
            stage = up_to(self.problem, top, tuning.most_points)
            members = self._renewed(members) if index else members
            for _ in range(tuning.rounds_on_a_stage):
                members = self._adapted(stage, members, tuning.caution_on_a_stage, tuning.walls[0])
                members.sort(key=lambda member: member.negative_log_evidence)
            if DEBUG:
                print(
                    f"{top / 1e6:.1f} n {members[0].unknowns} rms {np.sqrt(np.mean(members[0].residuals(stage) ** 2)):.3f} t {time.process_time():.1f}",
                    [round(m.negative_log_evidence - members[0].negative_log_evidence) for m in members],
                    members[0].types[self.problem.choices].nonzero()[0],
                    flush=True,
                )
        return self.finished([*members[: tuning.members[0]], *self._with_other_options(members[0])], "settling the fit")

    def finished(self, members: list[Member], activity: str) -> list[Fit]:
        """In their order. The noise is now the true one, and the wall around passive loads grows steeper."""
        tuning, stage = self.tuning, up_to(self.problem, np.inf, self.tuning.most_points)
        for index, wall in enumerate(tuning.walls):
            self.progress(activity, index / (len(tuning.walls) + 1))
            members = self._adapted(stage, members, 1.0, wall)
            if DEBUG:
                print(
                    f"  last n {members[0].unknowns} t {time.process_time():.1f}",
                    [round(m.negative_log_evidence) for m in members],
                    flush=True,
                )
        loss = self._loss(self.problem, members[0], 1.0)
        return in_parallel(lambda member: member.fit(self.problem, loss, tuning.walls[-1], tuning), members)

    def _first(self, given: Sequence[Point]) -> list[Member]:
        """One starts from the middle of the prior, with the nominal options."""
        problem = self.problem
        assert problem.free_curves is not None
        middle = Member.in_the_middle(problem, Kernel.of(problem.free_curves))
        members = [replace(middle, z=np.r_[each.z, middle.z[len(each.z) :]], types=each.types) for each in given] or [
            middle
        ]
        while len(members) < self.tuning.members[1]:
            z = self.tuning.fresh_width * self.rng.standard_normal(len(middle.z))
            members.append(replace(middle, z=z).redrawn(problem, np.inf, self.rng))
        return members

    def _renewed(self, members: list[Member]) -> list[Member]:
        tuning, best = self.tuning, members[0]
        size = int(np.clip(round(tuning.population_unknowns / max(best.unknowns, 1)), *tuning.members))
        limit = best.negative_log_evidence + tuning.left_behind
        kept = [member for member in members if member.negative_log_evidence <= limit][: size // 2] or [best]
        return kept + [best.redrawn(self.problem, tuning.redrawn_loads, self.rng) for _ in range(size - len(kept))]

    def _with_other_options(self, best: Member) -> list[Member]:
        """Of the choices that the netlist states, so that each has its evidence. If they are many, of the likeliest."""
        problem, choices = self.problem, self.problem.open_choices
        stated = choices[(problem.space.typed & problem.space.active_choices(best.types))[choices]]
        others = [replace(best, types=types) for choice in stated for types in problem.space.others(best.types, choice)]
        others.sort(key=lambda member: float(abs(np.nan_to_num(member.residuals(problem))).sum()))
        return others[: self.tuning.members[1]]

    def _adapted(self, stage: Problem, members: list[Member], factor: float, wall: float) -> list[Member]:
        loss = self._loss(stage, members[0], factor)

        def adapted(member: Member) -> Member:
            may_switch = factor > 1 and member.unknowns  # not before its first descent, nor once it is being settled
            return (member.with_best_options(stage, loss) if may_switch else member).adapted(
                stage, loss, wall, self.tuning
            )

        return in_parallel(adapted, members)

    def _loss(self, stage: Problem, member: Member, factor: float) -> Student:
        """With `factor` times the noise: what is rough in the member's residual, or less if reciprocity shows that."""
        residuals = member.residuals(stage)
        self.trace.append(float(np.sqrt(np.mean(residuals**2))))
        self.noise = NoiseLevels(stage, roughness(stage.data, residuals), 0.0, self.noise)
        figures = stage.likelihood.figures(self.noise.x), self._reciprocal
        variances = np.fmin(*(stage.likelihood.errors(np.zeros(len(residuals)), each)[1] for each in figures))
        return Student(variances**-0.5 / factor, self.tuning.tails, stage.data.censored)

    @cached_property
    def _reciprocal(self) -> Floats:
        """The figures of the noise that S21 against S12 shows; NaN for a measurement without both."""
        problem = self.problem
        residuals = reciprocity_residuals(problem.data, problem.series)
        if not (known := np.isfinite(residuals)).any():
            return np.full(problem.likelihood.known.shape, np.nan)
        part = problem.only(known)
        figures = part.likelihood.figures(NoiseLevels(part, residuals[known], 0.0).x)
        return np.where(part.likelihood.counts[:, None] > 0, figures, np.nan)
