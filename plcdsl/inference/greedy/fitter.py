"""What the two papers' searches have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from plcdsl.core.arrays import Floats, Ints
from plcdsl.inference.belief import Belief, Progress
from plcdsl.problem.problem import Problem

FEW_FREQUENCIES = 20  # spread over the band, which stand for all wherever an estimate will do


@dataclass(frozen=True, eq=False)
class Candidate:
    score: float  # lower is better
    x: Floats
    types: Ints
    belief: Callable[[], Belief]  # Only the winner's is needed.

    @staticmethod
    def of(belief: Belief, score: float) -> "Candidate":
        return Candidate(score, belief.best, belief.best_types, lambda: belief)


@dataclass(frozen=True, eq=False)
class Fitter(ABC):
    problem: Problem
    rng: np.random.Generator
    steps: int  # proposals
    changes: int  # loads that each redraws
    keep: int | None  # unknowns in a whole fit

    score_name: ClassVar[str]

    @abstractmethod
    def start(self, progress: Progress) -> Candidate:
        """A whole fit under random types."""

    @abstractmethod
    def propose(self, step: int, current: Candidate) -> Candidate: ...

    def refine(self, best: Candidate, progress: Progress) -> Candidate | None:
        """The last fit, if the search has one."""
        return None

    def draw(self) -> tuple[Floats, Ints]:
        """Values and types from the prior. Switches keep their nominal settings."""
        (x,), (drawn,) = self.problem.space.draw(self.rng, 1)
        types, typed = self.problem.space.nominal_types, self._typed
        types[typed] = drawn[typed]
        return x, types

    def redraw(self, types: Ints) -> tuple[Ints, Ints]:
        """New types, and the loads that were drawn for them. A load may draw the type that it has."""
        loads, types = self.rng.choice(self._typed, min(self.changes, len(self._typed)), replace=False), types.copy()
        types[loads] = self.problem.space.draw(self.rng, 1)[1][0, loads]
        return types, loads

    def prunable(self, types: Ints) -> Ints:
        """Noise levels and fixtures are always fitted."""
        return np.flatnonzero(self.problem.free(types) & self.problem.space.with_role("network"))

    def only(self, columns: Ints, x: Floats, types: Ints) -> Problem:
        """The other unknowns of the network are held at `x`."""
        problem, held = self.problem, self.problem.held.copy()
        held[np.setdiff1d(self.prunable(types), columns)] = True
        return problem.with_types(types).holding(held, np.where(problem.held, problem.anchor, x))

    @property
    def _typed(self) -> Ints:
        return self.problem.choices[self.problem.space.typed[self.problem.choices]]
