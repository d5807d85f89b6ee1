"""A landscape on few frequencies that stands in for the whole one around a mode.

This is the coarse model of multigrid optimisation (Nash, Optim. Methods Softw. 14, 2000). Each datum that is kept takes
the weights and the residuals of its neighbours, and the slope at the mode is made exact. Frequencies are kept by their
leverage, so that narrow resonances stay, and as many of them as it takes to give the posterior its shape.
"""

from dataclasses import dataclass

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.losses import Errors, Squares
from plcdsl.inference.linearisation import Linearisation
from plcdsl.problem.data import Data
from plcdsl.problem.likelihood import NU, Whitened
from plcdsl.problem.problem import Problem


@dataclass(frozen=True, eq=False)
class Coarse:
    landscape: Landscape
    loss: Squares  # the landscape's
    kept: Flags  # of the whole problem's data


def coarsened(whole: Landscape, point: Point) -> Coarse:
    exact, tuning = whole.linearise(point), whole.tuning
    stiffness, leverages = _stiffness(whole, point), exact.leverages()
    importance = leverages + tuning.even_share * leverages.mean() + np.finfo(float).tiny
    allowed = tuning.coarseness * max(exact.determined, 1)
    for points in range(tuning.stage_points, tuning.most_points + 1, tuning.finer_points):
        kept = whole.problem.thinned(np.inf, points, importance)
        # The choice is judged at the stiffness of `exact`, so that only the thinning counts against it.
        if kept.all() or _binned(exact, whole.problem, kept, stiffness=1.0).divergence(exact) <= allowed:
            break
    tangent = _binned(exact, whole.problem, kept, stiffness)
    # What the slope lacks is made up by the data where they fix a direction, and by the prior's centre elsewhere.
    centre, step = np.zeros(len(point.z)), tangent.solve(exact.downhill - tangent.downhill)
    centre[tangent.columns] = step
    roots = tangent.whitened.roots
    loss = Squares(roots, tangent.whitened.residuals + tangent.effect(step) - roots * point.residuals[kept])
    problem = whole.problem if kept.all() else whole.problem.only(kept)
    return Coarse(Landscape(problem, loss, tuning, centre, whole.precise), loss, kept)


def _stiffness(whole: Landscape, point: Point) -> float:
    """A Student-t is flatter by this factor than the squares that reweighting puts in its place."""
    assert isinstance(whole.loss, Errors)
    likelihood, x = whole.loss.likelihood, whole.loss.x
    nu, squares = likelihood.figures(x)[likelihood.data.noise, NU], likelihood.standardised(point.residuals, x) ** 2
    curvature = np.sum((nu - squares) * (nu + 1) / (nu + squares) ** 2) / np.sum((nu + 1) / (nu + squares))
    return max(float(curvature), whole.tuning.flattest)


def _binned(exact: Linearisation, problem: Problem, kept: Flags, stiffness: float) -> Linearisation:
    bins, whitened = _nearest(problem.data, kept), exact.whitened

    def summed(values: Floats) -> Floats:
        return np.bincount(bins[bins >= 0], values[bins >= 0]).astype(float)

    roots, own = np.sqrt(stiffness * summed(whitened.roots**2)), whitened.roots[kept]
    residuals = summed(whitened.roots * whitened.residuals) / np.where(roots > 0, roots, np.inf)
    design = exact.design[:, kept] * (roots / np.where(own > 0, own, np.inf)).astype(exact.design.dtype)
    hessian = design @ design.T * exact.slopes * exact.slopes[:, None]
    return Linearisation(exact.columns, Whitened(roots, residuals), design, exact.slopes, hessian)


def _nearest(data: Data, kept: Flags) -> Ints:
    """For each datum, which of the kept ones on its curve lies nearest in frequency; −1 if the curve has none."""
    bins, numbers = np.full(len(data), -1), np.cumsum(kept) - 1
    for rows in data.by_series.values():
        if len(own := rows[kept[rows]]):
            own = own[np.argsort(data.frequency[own], kind="stable")]
            edges = (data.frequency[own[1:]] + data.frequency[own[:-1]]) / 2
            bins[rows] = numbers[own[np.searchsorted(edges, data.frequency[rows])]]
    return np.where(kept, numbers, bins)
