"""Learns the correction's curves, and their sizes, from what a fit leaves.

This is the model discrepancy of Kennedy and O'Hagan (J. R. Stat. Soc. B 63, 2001), placed inside the network so that it
follows a change of scenario. The values at the knots are independent Gaussians. Their variance differs between elements
and kinds, varies slowly with frequency, and is set by the evidence (MacKay, Neural Comput. 4, 1992). So a curve that
the data do not ask for shrinks to nothing, and noise is not taken for misfit.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.ndimage import gaussian_filter1d
from scipy.sparse.linalg import splu

from plcdsl.core.arrays import Floats, Ints, evenly
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.inference.correction.curves import ELEMENT, Correction, between, element_name, is_added, kind_of, names_of
from plcdsl.inference.noise_levels import NoiseLevels
from plcdsl.problem.likelihood import Whitened
from plcdsl.problem.problem import Problem

POINTS_FOR_A_KNOT = 3  # so that noise keeps two thirds of the freedom, and can still be measured
MOST_KNOTS = 128
SIZES_IN_A_BAND = 16  # stretches over which a curve's size may differ
FIRST_SIZE, LARGEST_SIZE = 0.05, 1.0  # nepers
USUAL_SIZE, USUAL_WEIGHT = 0.01, 0.05  # a size that the data leave open tends to this, as if from so many knots
ROUNDS = 6  # of linearising, and inferring the noise
UPDATES = 4  # of the sizes in each
SIMULATIONS = 8  # for each update; neighbouring knots are pooled, so few are enough
STEP_LENGTHS = 1.0, 0.5, 0.2


@dataclass(frozen=True)
class Parts:
    """The network's own prediction in decibels, at the point around which the correction is learnt."""

    paths: Sequence[str]  # of the corrected elements
    predict: Callable[[Correction], Floats]  # with the elements' curves, and none on the channels
    # (elements, 2, data): derivatives in the real and imaginary part of each curve, given the residuals
    effects: Callable[[Correction, Floats], Floats] | None = None


class Learner:
    """Coefficients are (..., curves, 2, knots), flattened, and in units of their sizes where it says `white`."""

    def __init__(self, problem: Problem, parts: Parts, determined: float, rng: np.random.Generator) -> None:
        """`determined` is the number of directions that the fit itself has taken from the data."""
        self.problem, self.parts, self.rng = problem, parts, rng
        frequencies = np.unique(problem.data.frequency)
        self.knots = frequencies[evenly(len(frequencies), min(MOST_KNOTS, len(frequencies) // POINTS_FOR_A_KNOT) or 1)]
        traces = dict.fromkeys(names_of(problem.series[series]) for series in problem.data.by_series)
        sharing = Counter(shared for shared, _ in traces)
        self.names = [
            *map(element_name, parts.paths),
            *sharing,
            *(own for shared, own in traces if sharing[shared] > 1),
        ]
        families = [name if kind_of(name) == ELEMENT else kind_of(name) for name in self.names]
        self.families, self.family = np.unique(families, return_inverse=True)
        self.sizes = np.full((len(self.families), len(self.knots)), FIRST_SIZE)
        self.best = np.zeros(len(self.names) * 2 * len(self.knots))
        self.residuals = self.uncorrected = self._residuals(self.best)
        self.noise = NoiseLevels(problem, self.residuals, determined)
        for _ in range(ROUNDS):
            self._linearise()
            for _ in range(UPDATES):
                taken = self._update_sizes()
            self._descend()
            self.noise = NoiseLevels(problem, self.residuals, determined + taken, self.noise)
        self._linearise()

    @property
    def scales(self) -> Floats:
        """The size of each coefficient."""
        return np.repeat(self.sizes[self.family], 2, axis=0).ravel()

    def correction(self, coefficients: Floats) -> Correction:
        parts = coefficients.reshape(-1, len(self.names), 2, len(self.knots))
        return Correction(self.knots, {name: parts[:, k, 0] + 1j * parts[:, k, 1] for k, name in enumerate(self.names)})

    def effect(self) -> Floats:
        """At each knot, the nepers by which it changes the transmissions, or the reflections if there are none."""
        data, reflections = self.problem.data, self.problem.reflections
        rows = reflections if reflections.all() else ~reflections
        below, share = between(self.knots, data.frequency[rows])
        nearest, changes = below + np.rint(share).astype(int), (self.uncorrected - self.residuals)[rows] / DB_PER_NEPER
        power, counts = (self._smoothed(np.bincount(nearest, each, len(self.knots))) for each in (changes**2, None))
        return np.asarray(np.sqrt(power / np.maximum(counts, np.finfo(float).tiny)))

    def solver(self) -> Callable[[Floats], Floats]:
        """Solves with the posterior's precision, for white coefficients in columns."""
        scale = sparse.diags_array(self.scales)
        precision = (scale @ self.curvature @ scale + sparse.eye_array(len(self.best))).tocsc()
        factors = splu(precision, "MMD_AT_PLUS_A", diag_pivot_thresh=0, options={"SymmetricMode": True})
        return lambda right: np.asarray(factors.solve(right))

    def _residuals(self, coefficients: Floats) -> Floats:
        correction = self.correction(coefficients)
        predicted = correction.applied(self.problem, self.parts.predict(correction)[None].copy())
        return np.nan_to_num(self.problem.data.residuals(predicted[0]))

    def _linearise(self) -> None:
        self.whitened: Whitened = self.problem.likelihood.whiten(self.residuals, self.noise.x)
        self.design = self._design()
        self.curvature = self.design.T @ self.design

    def _design(self) -> Any:
        """(data, coefficients), whitened. Each datum lies between two knots, so it is sparse."""
        problem, data, count = self.problem, self.problem.data, len(self.knots)
        everything, entries = np.arange(len(data)), []
        if self.parts.effects:
            correction = self.correction(self.best)
            bare = data.residuals(self.parts.predict(correction).copy())
            effects = self.parts.effects(correction, np.where(is_added(problem), bare, self.residuals))
            entries += [(index, everything, effect) for index, effect in enumerate(np.nan_to_num(effects))]
        turns, place = self._turns(), {name: index for index, name in enumerate(self.names)}
        for series, rows in data.by_series.items():
            entries += [
                (place[name], rows, turns[:, rows]) for name in names_of(problem.series[series]) if name in place
            ]
        below, share = between(self.knots, data.frequency)
        triples = [
            (effect[part] * weight * self.whitened.roots[rows], rows, (2 * index + part) * count + knot)
            for index, rows, effect in entries
            for part in range(2)
            for knot, weight in ((below[rows], 1 - share[rows]), (np.minimum(below[rows] + 1, count - 1), share[rows]))
        ]
        values, rows, columns = map(np.concatenate, zip(*triples, strict=True))
        return sparse.csr_array((values, (rows, columns)), shape=(len(data), len(self.best)))

    def _turns(self) -> Floats:
        """(2, data): the derivatives in the real and the imaginary part of a curve on a channel."""
        data, (along, across) = self.problem.data, self.problem.data.pairs
        slopes = np.full(len(data), DB_PER_NEPER, complex)
        predicted = DB_PER_NEPER * data.height[along] - self.residuals[along] - 1j * self.residuals[across]
        slopes[along] = slopes[across] = np.where(is_added(self.problem)[along], data.frames, predicted)
        slopes[data.phase] *= -1j  # a phase is an imaginary part
        return np.array([slopes.real, -slopes.imag])

    def _update_sizes(self) -> float:
        """Scales each size by the power of its estimate over that of simulated ones.

        Gives the freedom that they take.
        """
        solve, scales = self.solver(), self.scales[:, None]
        estimate = solve(scales * self._pull()[:, None])
        truths = self.rng.standard_normal((len(self.best), SIMULATIONS))
        noise = self.rng.standard_normal((len(self.residuals), SIMULATIONS))
        simulated = solve(scales * (self.curvature @ (scales * truths) + self.design.T @ noise))
        found, expected = (self._pooled(np.mean(white**2, axis=1)) for white in (estimate, simulated))
        variances = (found * self.sizes**2 + USUAL_WEIGHT * USUAL_SIZE**2) / (expected + USUAL_WEIGHT)
        self.sizes = np.minimum(np.sqrt(variances), LARGEST_SIZE)
        return float(np.sum(simulated**2)) / SIMULATIONS

    def _pooled(self, values: Floats) -> Floats:
        sums = np.zeros(self.sizes.shape)
        np.add.at(sums, self.family, values.reshape(len(self.names), 2, -1).sum(axis=1))
        return self._smoothed(sums)

    def _smoothed(self, values: Floats | Ints) -> Floats:
        return np.asarray(
            gaussian_filter1d(values.astype(float), max(1, len(self.knots) / SIZES_IN_A_BAND / 2), mode="reflect")
        )

    def _pull(self) -> Floats:
        """That of the data, on coefficients at zero."""
        return np.asarray(self.design.T @ self.whitened.residuals + self.curvature @ self.best)

    def _descend(self) -> None:
        scales, start = self.scales, self.best
        step = scales * self.solver()(scales * self._pull()) - start

        def cost(coefficients: Floats, residuals: Floats) -> float:
            score = self.problem.likelihood.score(residuals[None], self.noise.x)[0]
            return float(np.sum((coefficients / scales) ** 2) / 2 - score)

        trials = [(start + length * step, self._residuals(start + length * step)) for length in STEP_LENGTHS]
        self.best, self.residuals = min([(start, self.residuals), *trials], key=lambda trial: cost(*trial))
