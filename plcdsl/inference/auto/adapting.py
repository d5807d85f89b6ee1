"""A stage for free curves, on which each member descends while its prior adapts; and the last rounds after a climb."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from plcdsl.core.arrays import Ints
from plcdsl.inference.auto.curve_moves import crossed, neighbourhood, redrawn, suspicion, unexplained
from plcdsl.inference.auto.ladder import Allowance, ranked, shortfall, up_to
from plcdsl.inference.auto.losses import Student
from plcdsl.inference.auto.members import Member
from plcdsl.inference.auto.modes import Optimum
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.belief import Progress
from plcdsl.inference.curves.kernel import Kernel
from plcdsl.inference.noise_levels import NoiseLevels, roughness
from plcdsl.problem.problem import Problem
from plcdsl.solver.threads import in_parallel

FEWEST_MEMBERS = 2  # so that a crossover has a donor, and a second core has work


@dataclass
class Adapting:
    problem: Problem
    choices: Ints  # that a move may draw anew
    tuning: Tuning
    rng: np.random.Generator
    loss: Student = field(init=False)
    has_moved: bool = False

    def entered(self, members: list[Member]) -> list[Member]:
        """Low stages are cheap, and keep the most members."""
        tuning, is_first = self.tuning, not members[0].unknowns
        self.loss = rough_noise(self.problem, members[0], tuning.caution_on_a_stage, tuning)
        members = ranked(in_parallel(self._adapted, members))
        if is_first:  # Only now is there a residual that shows the noise.
            self.loss = rough_noise(self.problem, members[0], tuning.caution_on_a_stage, tuning)
        work = tuning.population_work * math.sqrt(len(members[0].kernel.spreads))
        size = max(round(work / members[0].unknowns ** 2), FEWEST_MEMBERS)
        return ranked(in_parallel(self._adapted, members[:size]))

    def allowance(self, best: Member) -> Allowance:
        rounds = self.tuning.curve_work / (FEWEST_MEMBERS * best.unknowns)
        return Allowance(rounds, self.tuning.idle_rounds, self._margin(best))

    def needs_moves(self, members: list[Member]) -> bool:
        nats = unexplained(members[0], self.problem, self.loss).sum()
        return bool(nats > self.tuning.clear)

    def moved(self, members: list[Member]) -> list[Member]:
        """A crossover and a redraw of the best member, side by side. One that gains takes its place."""
        (best, *others), problem, rng, count = members, self.problem, self.rng, self.tuning.moved_loads
        self.has_moved = True
        shares = suspicion(best, problem, self.loss, unexplained(best, problem, self.loss))

        def proposal(donors: Sequence[Member]) -> Member:
            groups = np.argsort(rng.exponential(size=len(shares)) / shares)[: rng.integers(count) + 1]
            if donors:
                near = neighbourhood(best, problem, groups[0], int(rng.integers(2, count + 1)))
                return crossed(best, problem, near, donors[int(rng.integers(len(donors)))])
            return redrawn(best, problem, np.isin(np.arange(len(shares)), groups), self.choices, rng)

        def tried(member: Member) -> Member:
            member = self._adapted(member)
            return self._adapted(member) if shortfall(member, best) < self._margin(best) else member

        winner, *losers = ranked([best, *in_parallel(tried, [proposal(others), proposal(())])])
        return ranked([winner, *(others or losers[:1])])

    def _adapted(self, member: Member) -> Member:
        if member.unknowns:  # Before its first descent, no option can show what it gains.
            member = member.with_best_options(self.problem, self.loss, self.tuning.left_behind)
        return member.adapted(self.problem, self.loss, self.tuning.wall, self.tuning)

    def _margin(self, best: Member) -> float:
        return max(self.tuning.left_behind, self.tuning.near_mode * best.unknowns)


def first_members(problem: Problem, choices: Ints, tuning: Tuning, rng: np.random.Generator) -> list[Member]:
    assert problem.free_curves is not None
    middle = Member.in_the_middle(problem, Kernel.of(problem.free_curves))
    starts = tuning.fresh_width * rng.standard_normal((tuning.first_members, len(middle.z)))
    everywhere = np.ones(len(middle.kernel.spreads), bool)
    return [redrawn(replace(middle, z=z), problem, everywhere, choices, rng) for z in starts]


def with_other_options(problem: Problem, members: list[Member], tuning: Tuning) -> list[Member]:
    """Also the best one under each other option of a stated choice, or under the likeliest if they are many."""
    best, choices = members[0], problem.open_choices
    stated = choices[(problem.space.typed & problem.space.active_choices(best.types))[choices]]
    others = [replace(best, types=types) for choice in stated for types in problem.space.others(best.types, choice)]
    others.sort(key=lambda member: float(abs(np.nan_to_num(member.residuals(problem))).sum()))
    return members + others[: tuning.first_members]


def finished(problem: Problem, members: list[Member], wall: float, tuning: Tuning, progress: Progress) -> list[Optimum]:
    """In their order. The noise and the prior's centre are now the true ones, and each round has a steeper wall.

    A result holds the nearest passive loads. Where the data are very precise, even a slight step to those would spoil
    the fit, so the rounds go on until it hardly moves the best member's residual.
    """
    problem = problem.resolved()
    stage, members = up_to(problem, np.inf, tuning.most_points), [replace(each, centre=0.0) for each in members]
    for index in range(2 * tuning.few_steps):
        progress("settling the fit", index / (index + 2))
        loss = rough_noise(stage, members[0], 1.0, tuning)
        members = in_parallel(partial(Member.adapted, problem=stage, loss=loss, wall=wall, tuning=tuning), members)
        if wall <= tuning.last_wall and members[0].is_all_but_passive(stage):
            break
        wall /= 2
    loss = rough_noise(problem, members[0], 1.0, tuning)
    return in_parallel(lambda member: member.fit(problem, loss, wall, tuning), members)


def rough_noise(problem: Problem, member: Member, factor: float, tuning: Tuning) -> Student:
    """A loss with `factor` times the noise that is rough in the member's residual."""
    residuals, likelihood = member.residuals(problem), problem.likelihood
    noise = NoiseLevels(problem, roughness(problem.data, residuals), 0.0)
    _, variances = likelihood.errors(np.zeros(len(residuals)), likelihood.figures(noise.x))
    return Student(variances**-0.5 / factor, tuning.tails, problem.data.censored)
