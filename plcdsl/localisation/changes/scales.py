"""How much it counts against a suspect that it leaves a part of the difference.

A fit is never quite right, so neither is the effect that it foretells. Each datum's variance is its noise plus ε² times
the power of the difference around it, and on each trace a suspect takes the ε that suits it. That of no change is 1, so
a suspect gains only by explaining the difference. Errors that neighbouring frequencies share count once. The drift of
the leads is a Gaussian on each trace, and is integrated out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from plcdsl.core.arrays import Complexes, Floats, Ints
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.localisation.changes.surveys import Difference

ERRORS = np.array([0, *2.0 ** np.arange(-7, 2)])  # ε
QUARTER, WHOLE = np.searchsorted(ERRORS, [0.25, 1])  # where these ε stand among them
SURROUNDINGS = 0.08  # of the frequencies, over which the power of the difference is taken
FEWEST_AROUND = 3
MOST_CORRELATION = 0.9
# Estimates of the sd by which leads change when they are coiled up and plugged in again.
DRIFT_NEPERS, DRIFT_RADIANS, DRIFT_SECONDS = 0.2 / DB_PER_NEPER, 0.02, 0.2e-9
DRIFT_ECHO_SECONDS = 5e-12  # a connector's capacitance, times half the port's resistance


@dataclass(frozen=True, eq=False)
class Target:
    """What a suspect is fitted to. A residual x costs Σ weights · |x|², less the squares of its `drifts` parts."""

    values: Complexes  # (traces, frequencies)
    steady: Complexes  # the same without the drift that was last found
    weights: Floats
    drifts: Floats  # (traces, figures, 2 · frequencies), on real and imaginary parts in turn

    def inner(self, left: Complexes, right: Complexes) -> Complexes:
        """At each frequency, summed over the traces."""
        return np.asarray((left.conj() * self.weights * right).sum(axis=-2))

    def products(self, curves: Complexes) -> Floats:
        """(sites, k, k), of curves that are (sites, k, traces, frequencies)."""
        white = _real(curves * np.sqrt(self.weights)).reshape(*curves.shape[:2], -1)
        taken = _along(self.drifts, curves).reshape(*curves.shape[:2], -1)
        return np.asarray(white @ white.swapaxes(1, 2) - taken @ taken.swapaxes(1, 2))


class Scales:
    """`redundancy` is the number of each trace's data that count as one."""

    def __init__(self, difference: Difference, values: Complexes, steady: Complexes, redundancy: Floats) -> None:
        self.values, self.redundancy = values, redundancy
        known, width = np.isfinite(difference.noise), max(FEWEST_AROUND, round(SURROUNDINGS * values.shape[1]))
        excess = np.where(known, abs(steady) ** 2 - difference.noise, 0)
        sums, counts = uniform_filter1d(excess, width), uniform_filter1d(known.astype(float), width)
        self._power = np.maximum(sums, 0) / np.maximum(counts, 1 / width)
        variances = difference.noise[:, None] + ERRORS[:, None] ** 2 * self._power[:, None]
        self._weights = 1 / (variances * redundancy[:, None, None])  # (traces, errors, frequencies)
        self._curves = _drift_curves(difference)
        weighted = _real(self._curves[:, None] * self._weights[:, :, None])
        normal = 2 * weighted @ _real(self._curves)[:, None].swapaxes(2, 3) + np.eye(self._curves.shape[1])
        self._roots = np.linalg.cholesky(normal)
        self._drifts = np.sqrt(2) * np.linalg.inv(self._roots) @ weighted
        spreads = np.log(np.where(known[:, None], variances, 1)).sum(axis=2) / redundancy[:, None]
        self._spreads = spreads + np.linalg.slogdet(normal)[1] / 2
        self._traces = np.arange(len(values))

    def target(self, errors: Ints, drift: Complexes) -> Target:
        return Target(self.values, self.values - drift, self.weights(errors), self._drifts[self._traces, errors])

    def weights(self, errors: Ints) -> Floats:
        """(..., traces, frequencies), for an index among the `ERRORS` on each trace."""
        return np.asarray(self._weights[self._traces, errors])

    def costs(self, left: Complexes) -> tuple[Floats, Ints]:
        """In nats, for each of (sites, traces, frequencies); and each trace's best ε."""
        misfits = (left.real**2 + left.imag**2).swapaxes(0, 1) @ self._weights.swapaxes(1, 2)
        taken = _along(self._drifts.reshape(len(self._traces), -1, self._drifts.shape[-1]), left)
        taken = (taken**2).reshape(len(left), *self._spreads.shape, -1).sum(axis=3)
        costs = np.nan_to_num(misfits.swapaxes(0, 1) - taken + self._spreads, nan=np.inf, posinf=np.inf)
        return costs.min(axis=2).sum(axis=1), costs.argmin(axis=2)

    def cost_of_freedom(self, errors: Ints) -> float:
        """A value at each frequency costs ln of its prior's width, that of the difference, over its posterior's."""
        ratios = (self.weights(errors) * self._power * self.redundancy[:, None]).sum(axis=0)
        return float((np.log1p(ratios) + 1).sum() / self.redundancy.mean())

    def drift(self, left: Complexes, errors: Ints) -> Complexes:
        """The part of (traces, frequencies) that the leads account for."""
        parts = np.sqrt(2) * _along(self._drifts[self._traces, errors], left)
        figures = np.linalg.solve(self._roots[self._traces, errors].swapaxes(1, 2), parts[..., None])
        return np.asarray((figures * self._curves).sum(axis=1))

    def redundancy_of(self, left: Complexes, errors: Ints) -> Floats:
        """That of errors which are an autoregression along the frequencies."""
        power, shared = powers(left * np.sqrt(self.weights(errors) * self.redundancy[:, None]))
        correlation = np.minimum(shared / np.maximum(power, 1), MOST_CORRELATION)
        return np.asarray((1 + correlation**2) / (1 - correlation**2))


def powers(white: Complexes) -> tuple[Floats, Floats]:
    """Each trace's whole power, and the part that neighbouring frequencies share."""
    return (abs(white) ** 2).sum(axis=1), abs((white[:, 1:] * white[:, :-1].conj()).sum(axis=1))


def _drift_curves(difference: Difference) -> Complexes:
    """(traces, figures, frequencies): one sd of a gain, a phase, a delay and an echo at the analyser's port."""
    level, s = (difference.before + difference.after) / 2, 2j * np.pi * difference.frequencies
    echo = DRIFT_ECHO_SECONDS * s * (1 + level) ** 2 * difference.reflections[:, None]
    return np.stack([DRIFT_NEPERS * level, 1j * DRIFT_RADIANS * level, DRIFT_SECONDS * s * level, echo], axis=1)


def _real(values: Complexes) -> Floats:
    return np.ascontiguousarray(values).view(float)


def _along(directions: Floats, curves: Complexes) -> Floats:
    """(..., traces, k), from (traces, k, 2 · frequencies) and (..., traces, frequencies)."""
    by_trace = _real(curves).reshape(-1, len(directions), directions.shape[2]).swapaxes(0, 1)
    return np.asarray((by_trace @ directions.swapaxes(1, 2)).swapaxes(0, 1).reshape(*curves.shape[:-1], -1))
