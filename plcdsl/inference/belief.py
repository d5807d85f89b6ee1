"""What a method of inference gives, and how it tells of its progress."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.core.curves import Curves
from plcdsl.problem.problem import Problem

# Told what a method is doing, and what fraction of that is done.
Progress: TypeAlias = Callable[[str, float], None]


def silent(activity: str, fraction: float) -> None:
    """Shows no progress."""


@dataclass(frozen=True, eq=False)
class Belief:
    """Equally weighted draws over the whole space.

    Unknowns that the data do not touch, those of other types among them, are drawn from their priors. Those that
    pruning held stand at the value where they were held.
    """

    x: Floats  # (draws, unknowns), in SI units
    types: Ints  # (draws, choices)
    best: Floats  # (unknowns,): the single most probable point found
    best_types: Ints  # (choices,)
    held: Flags  # (unknowns,)
    diagnostics: Mapping[str, float | int | str | bool] = field(default_factory=dict)
    # By name, one row for each iteration. A second axis, if there is one, runs over the space's unknowns.
    history: Mapping[str, Floats] = field(default_factory=dict)
    curves: Curves | None = None  # of each draw: those of free loads and couplers, and any discrepancy
    best_curves: Curves | None = None  # which have no discrepancy
    band_hz: tuple[float, float] | None = None  # that the data span, if that is known
    fixed: tuple[int, ...] = ()  # the choices that the method gave one option, so that their shares are no probability
    too_narrow: tuple[int, ...] = ()  # the unknowns whose draws are known to spread less than the posterior


def completed(
    problem: Problem, x: Floats, types: Ints, best: Floats, best_types: Ints, rng: np.random.Generator
) -> Belief:
    """A belief from a fit's draws. `x` and `best` span the whole space, but only what was free counts in them.

    `types` is (draws, choices), or (choices,) for all alike. Choices that the data do not touch come from their priors.
    """
    fresh, all_types = problem.space.draw(rng, len(x))
    all_types[:, problem.choices] = types[..., problem.choices]
    x = np.where(problem.held, problem.anchor, np.where(problem.free(all_types), x, fresh))
    best = np.where(problem.held, problem.anchor, np.where(problem.free(best_types), best, problem.space.nominal))
    solved = np.concatenate([part.solver.plan.frequencies for part in problem.observations])  # a mean has many
    band_hz = float(solved.min()), float(solved.max())
    return Belief(x, all_types, best, best_types, problem.held, band_hz=band_hz)
