"""The model to first order around a point, on the scale z where each prior is a standard normal."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.special import ndtr, ndtri

from plcdsl.core.arrays import Flags, Floats, Ints, Reals
from plcdsl.core.priors import slopes_in_z
from plcdsl.core.space import Space
from plcdsl.problem.likelihood import Whitened
from plcdsl.problem.problem import Problem

ROUNDINGS = 32  # units in the last place by which a sum of products may be off
CLEAR = 30  # times the rounding, for a pivot to count as information
MOST_DAMPING = 1e9
UNIFORM_PRECISION = 12  # of a quantile


@dataclass(frozen=True, eq=False)
class Linearisation:
    columns: Ints
    whitened: Whitened
    design: Reals  # (columns, data): whitened derivatives with respect to the values
    slopes: Floats  # d value / d z
    hessian: Floats  # of the loss alone, by Gauss and Newton

    @property
    def downhill(self) -> Floats:
        """The loss's slope."""
        return self.pull(self.whitened.residuals)

    @cached_property
    def variances(self) -> Floats:
        """Of each column in the posterior."""
        return np.asarray(self.solve(np.eye(len(self.columns))).diagonal())

    @cached_property
    def spreads(self) -> dict[int, float]:
        """Their standard deviations, by column."""
        return dict(zip(self.columns.tolist(), np.sqrt(self.variances).tolist(), strict=True))

    @property
    def determined(self) -> float:
        """The number of directions that the data fix (MacKay's γ)."""
        return float((1 - self.variances).sum())

    @property
    def log_volume(self) -> float:
        """Of the posterior's Gaussian, against the prior's."""
        return -float(np.log(self.factor().diagonal()).sum())

    def leverages(self) -> Floats:
        """Each datum's share in the directions that the data fix."""
        if not len(self.columns):
            return np.zeros(self.design.shape[1])
        whitener = solve_triangular(self.factor(), np.diag(self.slopes), lower=True, check_finite=False)
        return np.asarray(np.square(whitener.astype(self.design.dtype) @ self.design).sum(axis=0), float)

    def divergence(self, other: "Linearisation") -> float:
        """Jeffreys's, in nats, between the two posteriors' Gaussians around one point."""
        if not len(self.columns):
            return 0.0
        first, second = self.factor(), other.factor()
        ratios = (solve_triangular(np.tril(a), np.tril(b), lower=True) for a, b in ((first, second), (second, first)))
        return sum(float(np.square(ratio).sum()) for ratio in ratios) / 2 - len(self.columns)

    def is_blurred(self) -> bool:
        """Whether rounding would pass for information, as it does along a thin ridge."""
        return bool((self.factor().diagonal() ** 2 < CLEAR * self._rounding * self.hessian.diagonal()).any())

    def pull(self, whitened: Reals) -> Floats:
        """The slope that whitened residuals give, for one set of them or a batch."""
        return np.asarray(whitened.astype(self.design.dtype) @ self.design.T * self.slopes)

    def effect(self, changes: Floats) -> Reals:
        """By how much a change of z lowers the whitened residuals."""
        return np.asarray((changes * self.slopes).astype(self.design.dtype) @ self.design)

    def past_edges(self, z: Floats) -> tuple[Floats, Floats]:
        """The step that the data would take if each prior were a weak Gaussian on its quantiles, and its spread."""
        weak = UNIFORM_PRECISION * slopes_in_z(np.ones(len(z)), z) ** 2
        precision = self.hessian + np.diag(weak + self._rounding * self.hessian.diagonal() + np.finfo(float).tiny)
        scale = 1 / np.sqrt(precision.diagonal())
        covariance = np.linalg.pinv(precision * scale * scale[:, None], hermitian=True) * scale * scale[:, None]
        return covariance @ self.downhill, np.sqrt(abs(covariance.diagonal()))

    def solve(self, right: Floats, damping: float = 0.0, kept: Flags | None = None) -> Floats:
        """With the posterior's precision, or with its block for the `kept` columns."""
        return np.asarray(lapack.dpotrs(self.factor(damping, kept), right, lower=True)[0]) if len(right) else right

    def factor(self, damping: float = 0.0, kept: Flags | None = None) -> Floats:
        """The Cholesky factor of the posterior's precision, with a margin for rounding."""
        hessian = self.hessian.copy() if kept is None else self.hessian[kept][:, kept]
        diagonal = np.einsum("ii->i", hessian)
        diagonal *= 1 + self._rounding
        diagonal += 1 + damping
        factor, failed = lapack.dpotrf(hessian.T, lower=True, overwrite_a=True)
        return self.factor(10 * damping + 1, kept) if failed and damping < MOST_DAMPING else np.asarray(factor)

    @property
    def _rounding(self) -> float:
        return ROUNDINGS * float(np.finfo(self.design.dtype).eps)


def linearise(space: Space, x: Floats, z: Floats, columns: Ints, jacobian: Reals, whitened: Whitened) -> Linearisation:
    """It overwrites the Jacobian. One without a finite value counts as flat."""
    jacobian *= whitened.roots.astype(jacobian.dtype)
    slopes = slopes_in_z(space.slopes(x), z)[columns]
    hessian = jacobian @ jacobian.T * slopes * slopes[:, None]
    if not np.isfinite(hessian.trace()):
        jacobian, hessian = np.zeros_like(jacobian), np.zeros_like(hessian)
        whitened = Whitened(*np.zeros((2, jacobian.shape[1])))
    return Linearisation(columns, whitened, jacobian, slopes, hessian)


def around(problem: Problem, x: Floats, types: Ints, columns: Ints) -> Linearisation:
    """Under the problem's own likelihood, in double precision."""
    (residuals,), z = problem.residuals(x[None], types), ndtri(problem.space.quantiles(x))
    jacobian = problem.jacobian(x, types, columns, float, residuals)
    return linearise(problem.space, x, z, columns, jacobian, problem.likelihood.whiten(residuals, x))


def values(problem: Problem, z: Floats) -> Floats:
    return np.where(problem.held, problem.anchor, problem.space.values(ndtr(z)))
