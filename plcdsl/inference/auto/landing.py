"""Carries a move out: draws its new values, and picks the draw to descend from."""

import numpy as np
from scipy.special import ndtri

from plcdsl.core.arrays import Floats
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.moves import Move
from plcdsl.inference.linearisation import Linearisation


def land(landscape: Landscape, move: Move, unexplained: Floats, rng: np.random.Generator) -> Point:
    """The best draw is seldom the best mode, so the best two descend on the moved parts alone.

    `unexplained` is each datum's share of the loss.
    """
    tuning, z = landscape.tuning, _drawn(landscape, move, landscape.tuning.draws, rng)
    for column in move.redrawn:
        if (unknown := landscape.problem.space.unknowns[column]).unit == "Hz":
            focused = rng.random(len(z)) < tuning.guided
            frequencies = rng.choice(landscape.problem.data.frequency, focused.sum(), p=unexplained)
            quantiles = unknown.prior.quantile(frequencies * rng.lognormal(0, tuning.focus_blur, len(frequencies)))
            z[focused, column] = np.clip(ndtri(quantiles), -tuning.far, tuning.far)
    costs, residuals = landscape.evaluate(z, move.types)
    points = [Point(z[k], move.types, float(costs[k]), residuals[k]) for k in np.argsort(costs)[:2]]
    if len(z) == 1:
        return points[0]
    own = np.intersect1d(landscape.columns(move.types), [column for part in move.parts for column in part.columns])
    best = None
    for point in points:
        polished = landscape.descend(point, best.cost if best else np.inf, tuning.loose, tuning.few_steps, columns=own)
        best = polished if best is None or polished.cost < best.cost else best
    return best or points[0]


def aim(landscape: Landscape, move: Move, tangent: Linearisation, rng: np.random.Generator) -> tuple[Floats, float]:
    """The draw that would fit best once the other unknowns have made up for it as the tangent says, and that cost."""
    z = _drawn(landscape, move, landscape.tuning.draws, rng)
    moved = [column for part in move.parts for column in part.columns]
    if move.alone:
        moved, (column,) = list(move.redrawn), move.redrawn
        z = z[abs(z[:, column] - move.z[column]) > landscape.tuning.far * tangent.spreads.get(column, 0.0)]
        if not len(z):
            return move.z, np.inf
    others, roots = ~np.isin(tangent.columns, moved), tangent.whitened.roots
    residuals, fixed = landscape.residuals(z, move.types), z[:, tangent.columns[others]]
    changes = np.zeros((len(z), len(others)))
    changes[:, others] = tangent.solve(tangent.pull(residuals * roots)[:, others] - fixed, kept=others)
    costs = landscape.loss.cost(residuals - tangent.effect(changes) / np.where(roots > 0, roots, np.inf))
    costs = np.nan_to_num(costs + np.square(fixed + changes[:, others]).sum(axis=1) / 2, nan=np.inf)
    return z[costs.argmin()], float(costs.min())


def _drawn(landscape: Landscape, move: Move, draws: int, rng: np.random.Generator) -> Floats:
    """A Latin hypercube."""
    size = len(move.redrawn)
    draws = min(draws, landscape.tuning.draws_for_one * size**2) or 1
    z = np.tile(move.z, (draws, 1))
    z[:, list(move.redrawn)] = ndtri((rng.random((draws, size)).argsort(axis=0) + rng.random((draws, size))) / draws)
    return z
