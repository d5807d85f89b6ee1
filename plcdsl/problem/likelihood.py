"""The one model of the noise. It scores residuals, whitens them, and draws readings.

A reading is S (1 + ε) + n, for the prediction S. The relative error ε has a scale σ, and the complex noise n the power
A² of the instrument's floor. Each datum's error is a Student-t whose variance v holds both:

    a part of a complex reading:  v = (σ |S| / s)² + (8.686 A / s)² / 2
    a magnitude alone:            v = σ² + 8.686² / (2/q + 24/π²),  with q = A² / |S|²

The second passes from a small additive error to the spread of pure noise in decibels. There the reading no longer
follows S, but lies 2.5 dB under A on average. Without a floor, all are decibels with v = σ².

A modem's report is in decibels too, and rounding adds its own variance to σ². A reading that is only a bound, under a
floor or at the end of a modem's scale, costs nothing while the prediction lies beyond it.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln, ndtri, stdtrit

from plcdsl.core.arrays import Complexes, Floats, Ints
from plcdsl.core.decibels import DB_PER_NEPER, decibels
from plcdsl.problem.data import Data
from plcdsl.solver.compiled import compiled

SIGMA, NU, FLOOR = range(3)  # the figures of a noise level
NORMAL = 1e9  # degrees of freedom at which the Student-t is the normal distribution, to rounding
NOISE_POWER = math.exp(-np.euler_gamma)  # the geometric mean of the power of complex noise, over its mean
# In dB. If σ could pass this, a prediction of nothing would do best: it leaves no residual across a reading.
LARGEST_RELATIVE = DB_PER_NEPER / 2
NEGLIGIBLE = 1e-4  # of σ²: a smaller additive part is not worked out
LARGEST_PRODUCT = 1e150  # of factors that share a logarithm, well short of overflow
GOLDEN = (math.sqrt(5) - 1) / 2  # the fractions of its multiples lie evenly
STEP = 1e-5  # of central differences, relative to the size of what is varied


@dataclass(frozen=True, eq=False)
class Whitened:
    """One point's residuals, and the factors on their derivatives, for a step of Gauss and Newton.

    The slope of the log-likelihood in each residual is −`roots` · `residuals`.
    """

    roots: Floats
    residuals: Floats


@dataclass(frozen=True, eq=False)
class Likelihood:
    """Each measurement has a noise level for its magnitudes and one for its phases: σ, ν and the floor in dB."""

    data: Data
    columns: Ints  # of the figures that are unknown, else −1
    known: Floats

    def figures(self, x: Floats) -> Floats:
        """(..., levels, 3)."""
        figures = np.broadcast_to(self.known, (*x.shape[:-1], *self.known.shape)).copy()
        unknown = self.columns >= 0
        figures[..., unknown] = x[..., self.columns[unknown]]
        figures[..., NU] = np.minimum(figures[..., NU], NORMAL)
        return figures

    def score(self, residuals: Floats, x: Floats) -> Floats:
        """The log-likelihood of a batch, under the noise levels in `x`; −∞ for a draw that has no value."""
        figures = np.broadcast_to(self.figures(x), (len(residuals), *self.known.shape)).copy()
        misfits = self._squares(residuals, figures) if self._is_plain else _misfits(residuals, figures, *self._layout)
        total = _log_constant(figures[..., NU]) @ self.counts - misfits
        return np.where(np.isnan(total), -np.inf, total)

    def errors(self, residuals: Floats, figures: Floats) -> tuple[Floats, Floats]:
        """Of one point: each datum's distance from what it should read, and the variance of that."""
        errors, variances = np.empty((2, len(residuals)))
        _moments(np.asarray(residuals, float), figures, *self._layout[1:], errors, variances)
        return errors, variances

    def standardised(self, residuals: Floats, x: Floats) -> Floats:
        """Errors of unit scale."""
        errors, variances = self.errors(residuals, self.figures(x))
        return np.asarray(errors / np.sqrt(variances))

    def whiten(self, residuals: Floats, x: Floats) -> Whitened:
        """With the weights of reweighted least squares, which fall for an outlier."""
        figures = self.figures(x)
        errors, variances = self.errors(residuals, figures)
        nu = figures[self.data.noise, NU]
        weights = (nu + 1) / (nu * variances + errors**2)
        # A residual also moves the variances: its own, and that of the other part of a complex reading.
        by_variance = (1 - weights * errors**2) / (2 * variances)
        slopes, follows = np.zeros((2, len(residuals)))
        along, across = self.data.pairs
        for moved in (~self.data.phase, self.data.phase):
            if moved.any():
                higher, lower = (self.errors(residuals + side * STEP * moved, figures) for side in (1, -1))
                d_errors, d_variances = np.subtract(higher, lower) / (2 * STEP)
                through = by_variance * d_variances
                through[along] = through[across] = through[along] + through[across]
                slopes[moved], follows[moved] = (weights * errors * d_errors + through)[moved], d_errors[moved]
        # Under the floor a reading hardly follows the prediction, but a step must not take that for granted.
        roots = np.sqrt(weights * np.maximum(follows, NEGLIGIBLE))
        roots[self.data.censored & (residuals == 0)] = 0
        return Whitened(roots, slopes / np.where(roots > 0, roots, np.inf))

    def gradient(self, residuals: Floats, x: Floats) -> Floats:
        """Of one point's log-likelihood, in the unknown noise figures. It spans the whole space."""
        figures, slopes = self.figures(x), np.zeros(self.known.shape)
        for figure in np.flatnonzero((self.columns >= 0).any(axis=0)):
            step = np.zeros_like(figures)
            step[:, figure] = STEP * (DB_PER_NEPER if figure == FLOOR else figures[:, figure])
            higher, lower = (self._by_level(residuals, figures + side * step) for side in (1, -1))
            slopes[:, figure] = (higher - lower) / (2 * step[:, figure])
        unknown = self.columns >= 0
        return np.bincount(self.columns[unknown], slopes[unknown], len(x)).astype(float)

    def draw_errors(self, x: Floats, rng: np.random.Generator) -> tuple[Floats, Complexes]:
        """(draws, levels): ε in decibels, and n.

        Evenly spaced quantiles, the same for all data of a level, keep sampling noise out of the bands.
        """
        figures = self.figures(x)
        quantiles = (np.array([rng.permutation(len(x)) for _ in range(3)])[..., None] + 0.5) / len(x)
        added = (ndtri(quantiles[1]) + 1j * ndtri(quantiles[2])) * 10 ** (figures[..., FLOOR] / 20) / math.sqrt(2)
        return figures[..., SIGMA] * stdtrit(figures[..., NU], quantiles[0]), added

    def readings(self, predicted: Floats, relative: Floats, added: Complexes) -> Floats:
        """What a batch of predictions reads with these errors, both in decibels."""
        data, (along, across) = self.data, self.data.pairs
        readings = predicted + relative[:, data.noise]
        if data.rounding.any():
            readings += np.outer(np.arange(len(readings)) * GOLDEN % 1 - 0.5, np.sqrt(12 * data.rounding))
        if added.any():
            magnitudes = np.flatnonzero(~data.phase)
            ratios = 1 + added[:, data.noise[magnitudes]] * 10 ** (predicted[:, magnitudes] / -20)
            readings[:, magnitudes] += decibels(ratios)
            readings[:, across] += DB_PER_NEPER * np.angle(ratios[:, np.searchsorted(magnitudes, along)])
        return np.asarray(readings)

    @cached_property
    def counts(self) -> Floats:
        """How many data tell of each noise level."""
        return np.bincount(self.data.noise, ~self.data.censored, len(self.known)).astype(float)

    @cached_property
    def _is_plain(self) -> bool:
        """Whether all errors are normal, with the variance σ² of their level."""
        data, (_, nu, floor) = self.data, np.where(self.columns < 0, self.known, np.nan).T
        is_exact = not (data.phase.any() or data.censored.any() or data.rounding.any())
        return is_exact and bool((nu >= NORMAL).all() and (floor == -np.inf).all())

    def _squares(self, residuals: Floats, figures: Floats) -> Floats:
        """The misfits of plain errors, in a tenth of the time."""
        sigmas = figures[..., SIGMA]
        total = np.log(sigmas) @ self.counts
        for level, start, stop, _ in self._layout[1]:
            run = residuals[:, start:stop]
            total += np.einsum("ij,ij->i", run, run) / (2 * sigmas[:, level] ** 2)
        return np.asarray(total)

    def _by_level(self, residuals: Floats, figures: Floats) -> Floats:
        costs = np.zeros(len(figures))
        _add_misfits(*self.errors(residuals, figures), figures, self._layout[0], self._layout[1], costs)
        return np.asarray(_log_constant(figures[:, NU]) * self.counts - costs)

    @cached_property
    def _layout(self) -> tuple[Ints, Ints, Floats, Floats, Floats]:
        """Which data are censored; runs of one level, each with the distance to its other part if it is complex; each
        datum's magnitude in dB, its height and its rounding."""
        data, (along, across) = self.data, self.data.pairs
        distance, magnitude = np.zeros(len(data), np.int64), data.measured.copy()
        distance[along], distance[across], magnitude[across] = across - along, along - across, magnitude[along]
        starts = np.flatnonzero(np.diff(data.noise, prepend=-1) | np.diff(distance, prepend=0))
        runs = np.column_stack([data.noise[starts], starts, [*starts[1:], len(data)], distance[starts]])
        return data.censored.astype(np.int64), runs, 10 ** (magnitude / -10), data.height, data.rounding


def _log_constant(nu: Floats) -> Floats:
    exact = gammaln((nu + 1) / 2) - gammaln(nu / 2) - np.log(nu * np.pi) / 2
    return np.where(nu < 1e4, exact, -np.log(2 * np.pi) / 2 - 1 / (4 * nu))


@compiled
def _moments(
    residuals: Floats,
    figures: Floats,
    runs: Ints,
    inverse: Floats,
    height: Floats,
    rounding: Floats,
    errors: Floats,
    variances: Floats,
) -> None:
    """Fills in the last two. `inverse` is 1 / |m|²."""
    for level, start, stop, distance in runs:
        relative, additive = figures[level, SIGMA] ** 2, 10 ** (figures[level, FLOOR] / 10)
        for k in range(np.uint64(start), np.uint64(stop)):
            errors[k], variances[k] = residuals[k], relative + rounding[k]
        if distance:
            relative = min(relative, LARGEST_RELATIVE**2)
            for k in range(start, stop):
                along, across = residuals[min(k, k + distance)], residuals[max(k, k + distance)]
                power = (height[k] - along / DB_PER_NEPER) ** 2 + (across / DB_PER_NEPER) ** 2
                variances[k] = relative * power + (DB_PER_NEPER * height[k]) ** 2 * additive * inverse[k] / 2
        elif additive > 0:
            for k in range(start, stop):
                q = additive * inverse[k]
                # A residual of 20 dB makes q a hundred times as large.
                if residuals[k] > 20 or 100 * q * DB_PER_NEPER**2 / 2 > NEGLIGIBLE * relative:
                    q *= math.exp(2 * residuals[k] / DB_PER_NEPER)
                    variances[k] += DB_PER_NEPER**2 / (2 / q + 24 / math.pi**2)
                    if q > NEGLIGIBLE:
                        errors[k] -= DB_PER_NEPER / 4 * math.log1p((NOISE_POWER * q) ** 2)


@compiled
def _add_misfits(errors: Floats, variances: Floats, figures: Floats, censored: Ints, runs: Ints, costs: Floats) -> None:
    """Σ (ν + 1)/2 · ln(1 + e²/νv) + ½ ln v, by level.

    Many factors share a logarithm, which costs more than the solver.
    """
    for level, start, stop, _ in runs:
        nu = figures[level, NU]
        excess, spread = 0.0, 1.0  # the first product less 1, and the second
        for k in range(np.uint64(start), np.uint64(stop)):
            term = errors[k] * errors[k] / (nu * variances[k])
            excess = excess * (1 + term) + term
            spread *= 1.0 if censored[k] else variances[k]
            if not (excess < LARGEST_PRODUCT and 1 / LARGEST_PRODUCT < spread < LARGEST_PRODUCT):
                costs[level] += ((nu + 1) * math.log1p(excess) + math.log(spread)) / 2
                excess, spread = 0.0, 1.0
        costs[level] += ((nu + 1) * math.log1p(excess) + math.log(spread)) / 2


@compiled
def _misfits(
    residuals: Floats, figures: Floats, censored: Ints, runs: Ints, inverse: Floats, height: Floats, rounding: Floats
) -> Floats:
    errors, variances = np.empty(residuals.shape[1]), np.empty(residuals.shape[1])
    costs = np.zeros(figures.shape[:2])
    for sample in range(len(residuals)):
        _moments(residuals[sample], figures[sample], runs, inverse, height, rounding, errors, variances)
        _add_misfits(errors, variances, figures[sample], censored, runs, costs[sample])
    return np.asarray(costs.sum(axis=1))
