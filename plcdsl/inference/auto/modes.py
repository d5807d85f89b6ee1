"""Modes of the posterior under the real likelihood, and their weights."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtri

from plcdsl.core.arrays import Floats
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.losses import Errors, Squares
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.curves.basis import Basis
from plcdsl.inference.judging.noise_bounds import excesses
from plcdsl.inference.judging.verdict import misfit_share
from plcdsl.inference.linearisation import Linearisation, values
from plcdsl.inference.noise_levels import NoiseLevels
from plcdsl.problem.problem import Problem
from plcdsl.problem.structure import Part


@dataclass(frozen=True, eq=False)
class Optimum:
    """A mode, in the landscape of the noise levels that suit it."""

    landscape: Landscape
    point: Point
    noise: NoiseLevels
    negative_log_evidence: float
    determined: float  # the number of directions that the data fix
    misfit_db: float  # the part of the residual that is not noise
    inflation: float  # the factor by which misfit overstates a difference of evidence; 1 if the residual is only noise

    @property
    def is_at_noise(self) -> bool:
        return self.inflation == 1

    def gain_on(self, other: "Optimum") -> float:
        return (other.negative_log_evidence - self.negative_log_evidence) / min(self.inflation, other.inflation)


def settle(problem: Problem, point: Point, tuning: Tuning, basis: Basis | None = None, wall: float = np.inf) -> Optimum:
    """Descends under the problem's own likelihood, and infers the noise levels, in turn."""
    landscape = Landscape(problem, Squares(np.ones(len(problem.data))), tuning, basis=basis, wall=wall)
    determined, cost, precise, noise = basis.size / 2 if basis else 0.0, np.inf, False, None
    rounds, steps = (1, tuning.few_steps) if basis else (tuning.settling_rounds, None)
    for _ in range(rounds):
        noise = NoiseLevels(problem, landscape.residuals(point.z[None], point.types)[0], determined, noise)
        landscape = replace(landscape, loss=Errors(problem.likelihood, noise.x), precise=precise)
        point = landscape.descend(landscape.enter(point), tolerance=tuning.fine, steps=steps)
        tangent = landscape.linearise(point)
        determined = tangent.determined
        if not precise and tangent.is_blurred():
            precise = True
        elif not abs(cost - point.cost) > tuning.tolerance(tuning.loose, len(tangent.columns)):
            break
        cost = point.cost
    assert noise is not None
    missed = shared = misfit_share(problem, point.residuals, noise.x, None if basis else tangent)
    if missed and not basis:
        shared = _past_edges(problem, point, noise, tangent)
    shared = shared or _implausible(landscape, point, noise)
    # Misfit is not independent noise: it counts as no more data than there are directions that could absorb it.
    inflation = 1 + shared * max(len(problem.data) / max(determined, 1) - 1, 1)
    misfit_db = float(np.sqrt(shared or missed) * point.rms)
    return Optimum(
        landscape, point, noise, landscape.negative_log_evidence(point, tangent), determined, misfit_db, inflation
    )


def _past_edges(problem: Problem, point: Point, noise: NoiseLevels, tangent: Linearisation) -> float:
    """The share of misfit if the priors had no edges. No other mode would mend what only an edge causes."""
    whitened, taken = tangent.whitened, tangent.effect(tangent.past_edges(point.z[tangent.columns])[0])
    residuals = point.residuals - taken / np.where(whitened.roots > 0, whitened.roots, np.inf)
    released = replace(tangent, whitened=replace(whitened, residuals=whitened.residuals - taken))
    return misfit_share(problem, residuals, noise.x, released)


def _implausible(landscape: Landscape, point: Point, noise: NoiseLevels) -> float:
    """The share of a residual that looks like noise, but is more than the noise is known or likely to be."""
    problem, tuning = landscape.problem, landscape.tuning
    (predicted,) = problem.predict(values(problem, point.z[None]), point.types, landscape.curves(point.z))
    excess = max(max(each.proven, each.unproven) for each in excesses(problem, predicted, noise.x).values())
    return min(excess**2 / point.rms**2, 1.0) if excess > tuning.implausible_db else 0.0


def stepped_draws(
    landscape: Landscape, point: Point, part: Part, rng: np.random.Generator
) -> tuple[list[int], Floats, Floats]:
    """The part's unknowns that have no gradient, draws of them from the prior, and the log-likelihood that each gains.

    The first draw is the point's own.
    """
    problem, count = landscape.problem, landscape.tuning.fewest_draws
    free = problem.free(point.types)
    columns = [column for column in part.columns if free[column] and not problem.space.unknowns[column].smooth]
    if not columns:
        return [], np.zeros((1, 0)), np.zeros(1)
    z = np.tile(point.z, (count, 1))
    strata = rng.permuted(np.tile(np.arange(count - 1), (len(columns), 1)), axis=1).T
    z[1:, columns] = ndtri((strata + rng.random(strata.shape)) / (count - 1))
    costs = np.nan_to_num(landscape.loss.cost(landscape.residuals(z, point.types)), nan=np.inf)
    return columns, z[:, columns], costs[0] - costs


def log_evidence(landscape: Landscape, point: Point, parts: tuple[Part, ...], rng: np.random.Generator) -> float:
    """Laplace's, summed over these parts' unknowns that have no gradient. Those of other parts add a constant."""
    gains = [stepped_draws(landscape, point, part, rng)[2] for part in parts]
    return sum(float(logsumexp(gain)) - np.log(len(gain)) for gain in gains) - landscape.negative_log_evidence(point)
