"""A stage for wide priors on many lengths, which keeps one fit at the noise floor by local search.

Where the last stage's fit does not carry over, a linearised start, which succeeds while the network is electrically
small, offers a fit in which branches have other roles, and the two are crossed.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plcdsl.inference.auto.ladder import Allowance, ranked, shortfall
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.local_search import Rivals, searched_around
from plcdsl.inference.auto.modes import Optimum, settle
from plcdsl.inference.auto.moves import Moves
from plcdsl.problem.problem import Problem


@dataclass
class Tracking:
    problem: Problem
    moves: Moves
    offer: Callable[[Problem], Point]  # a fresh start
    rng: np.random.Generator
    is_doubtful: bool = False  # the fit had to change on this stage, and no fresh start has been set against it

    def entered(self, members: list[Optimum]) -> list[Optimum]:
        """The second member, if there is one, only gives branches to crossovers."""
        fit = settle(self.problem, members[0].point if members else self.offer(self.problem), self.moves.tuning)
        better = self._improved(fit, members[1:])
        self.is_doubtful = bool(members) and better.gain_on(fit) > self.moves.tuning.settled
        return [better]

    def allowance(self, best: Optimum) -> Allowance:
        return Allowance(self.moves.tuning.first_members, 1, np.inf)

    def needs_moves(self, members: list[Optimum]) -> bool:
        return self.is_doubtful or not members[0].is_at_noise

    def moved(self, members: list[Optimum]) -> list[Optimum]:
        fit, self.is_doubtful = settle(self.problem, self.offer(self.problem), self.moves.tuning), False
        if shortfall(fit, members[0]) > self.moves.tuning.hopeless * members[0].inflation:
            return members  # The stage is too high for a linearised start.
        return ranked([*members, self._improved(fit, members[:1])])[:2]

    def _improved(self, fit: Optimum, donors: Sequence[Optimum]) -> Optimum:
        points, passes = [donor.point for donor in donors], self.moves.tuning.patience
        return searched_around(fit, self.moves, points, Rivals(), self.rng, passes, until_quiet=1)
