"""Modes of the posterior under the real likelihood, and their weights."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtri

from plcdsl.core.arrays import Floats
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.losses import Errors
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.judging.noise_bounds import excesses
from plcdsl.inference.judging.verdict import misfit_share
from plcdsl.inference.linearisation import Linearisation, values
from plcdsl.inference.noise_levels import NoiseLevels
from plcdsl.problem.problem import Problem
from plcdsl.problem.structure import Part


@dataclass(frozen=True, eq=False)
class Fit:
    """A mode, in the landscape of the noise levels that suit it."""

    landscape: Landscape
    point: Point
    noise: NoiseLevels
    height: float  # less the log of Laplace's evidence
    determined: float  # the number of directions that the data fix
    misfit_db: float  # the part of the residual that is not noise
    inflation: float  # of the noise's variance, to allow for misfit; 1 if the residual is only noise

    @property
    def is_at_noise(self) -> bool:
        return self.inflation == 1

    @property
    def temperature(self) -> float:
        """The inflation as far as draws and the weights of modes take it."""
        return min(self.inflation, self.landscape.tuning.most_inflation)

    def gain_on(self, other: "Fit") -> float:
        return (other.height - self.height) / min(self.inflation, other.inflation)


def settle(problem: Problem, point: Point, tuning: Tuning) -> Fit:
    """Descends, and infers the noise levels, in turn."""
    determined, cost, precise, noise = 0.0, np.inf, False, None
    for _ in range(tuning.settling_rounds):
        noise = NoiseLevels(
            problem, problem.residuals(values(problem, point.z[None]), point.types)[0], determined, noise
        )
        landscape = Landscape(problem, Errors(problem.likelihood, noise.x), tuning, precise=precise)
        point = landscape.descend(landscape.enter(point), tolerance=tuning.fine)
        tangent = landscape.linearise(point)
        determined = tangent.determined
        if not precise and tangent.is_blurred():
            precise = True
        elif not abs(cost - point.cost) > tuning.tolerance(tuning.loose, len(tangent.columns)):
            break
        cost = point.cost
    assert noise is not None
    shared = _shared(problem, point, noise, tangent) or _implausible(problem, point, noise, tuning)
    # The fit may have absorbed as much misfit as it leaves, so the draws must move the curves by about that much.
    inflation = 1 + shared * max(len(problem.data) / max(determined, 1) - 1, 1)
    misfit_db = float(np.sqrt(shared) * point.rms)
    return Fit(landscape, point, noise, landscape.height(point, tangent), determined, misfit_db, inflation)


def _shared(problem: Problem, point: Point, noise: NoiseLevels, tangent: Linearisation) -> float:
    """Misfit that only the edge of a prior causes is no flaw of the model, and no other mode would mend it."""
    if not misfit_share(problem, point.residuals, noise.x, tangent):
        return 0.0
    whitened, taken = tangent.whitened, tangent.effect(tangent.past_edges(point.z[tangent.columns])[0])
    residuals = point.residuals - taken / np.where(whitened.roots > 0, whitened.roots, np.inf)
    released = replace(tangent, whitened=replace(whitened, residuals=whitened.residuals - taken))
    return misfit_share(problem, residuals, noise.x, released)


def _implausible(problem: Problem, point: Point, noise: NoiseLevels, tuning: Tuning) -> float:
    """The share of a residual that looks like noise, but is more than the noise is known or likely to be."""
    (predicted,) = problem.predict(values(problem, point.z[None]), point.types)
    excess = max(max(each.proven, each.unproven) for each in excesses(problem, predicted, noise.x).values())
    return min(excess**2 / point.rms**2, 1.0) if excess > tuning.implausible_db else 0.0


def stepped_draws(
    landscape: Landscape, point: Point, part: Part, rng: np.random.Generator
) -> tuple[list[int], Floats, Floats]:
    """The part's unknowns that have no gradient, draws of them from the prior, and the log-likelihood that each gains.

    The first draw is the point's own.
    """
    problem, count = landscape.problem, landscape.tuning.stepped_draws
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
    return sum(float(logsumexp(gain)) - np.log(len(gain)) for gain in gains) - landscape.height(point)
