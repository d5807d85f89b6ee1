"""What it costs an explanation, in nats, to leave some of the differences between the surveys.

The noise is the fit's: a relative error and a floor. But no fit is quite right, and so neither is the effect that it
foretells. Each tile, a few neighbouring readings of one trace, may therefore have any larger variance, so that a
misfit costs only its logarithm. The drift of the leads is a Gaussian on each trace, and is integrated out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from plcdsl.core.arrays import Complexes, Flags, Floats
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.core.expressions import evaluate
from plcdsl.localisation.changes.surveys import Surveys

TILE = 12  # frequencies
NOISIEST = 4.0  # the factor in power by which later surveys may be noisier than the fit found the first
DAY_TO_DAY = 0.1 / DB_PER_NEPER  # by which two real sweeps differ, however smooth they are
# Estimates of the sd by which leads change when they are coiled up and plugged in again.
DRIFT_NEPERS, DRIFT_RADIANS, DRIFT_SECONDS = 0.2 / DB_PER_NEPER, 0.02, 0.2e-9
DRIFT_ECHO_SECONDS = 5e-12  # a connector's capacitance, times half the port's resistance
TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Residual:
    """What is left of one survey's difference from the first. The arrays are (traces, frequencies)."""

    whole: Complexes
    steady: Complexes  # less the drift
    weights: Floats
    drifts: Floats  # (traces, figures, 2 · frequencies): the directions that drift takes, among whitened parts
    share_of_noise: float  # in the variance that the weights allow for, on average
    drift_cost: float
    cost: float

    def products(self, curves: Complexes) -> Floats:
        """Of curves that are (k, traces, frequencies), such that a curve costs half of its own."""
        white = _real(curves * np.sqrt(2 * self.weights))
        taken = (self.drifts @ white.transpose(1, 2, 0)).reshape(-1, len(curves))
        flat = white.reshape(len(curves), -1)
        return np.asarray(flat @ flat.T - taken.T @ taken)


@dataclass(frozen=True, eq=False)
class Misfit:
    known: Flags  # (surveys, traces, frequencies)
    fitted: Floats  # (traces, frequencies): the variance of a reading, as the fit has it
    least: Floats  # from one day to another
    noise: Floats  # as these surveys have it
    drifts: Complexes  # (traces, figures, frequencies): one sd of a gain, a phase, a delay and an echo at the port

    @classmethod
    def of(cls, surveys: Surveys, x: Floats) -> Self:
        known, s = surveys.known, 2j * np.pi * surveys.frequencies
        power = (abs(surveys.values) ** 2).sum(axis=0) / np.maximum(known.sum(axis=0), 1)
        models = [first.measurement.noise for first in surveys.firsts]
        relative = [sum(evaluate(each, x).real ** 2 for each in (own.sigma, own.phase_sigma)) for own in models]
        floors = [10 ** (evaluate(own.floor, x).real / 10) if own.floor else 0 for own in models]
        noise = np.where(known[0], np.c_[relative] / DB_PER_NEPER**2 * power + np.c_[floors], 1)
        level = surveys.values[0]
        echo = DRIFT_ECHO_SECONDS * s * (1 + level) ** 2 * surveys.reflections[:, None]
        drifts = np.stack([DRIFT_NEPERS * level, 1j * DRIFT_RADIANS * level, DRIFT_SECONDS * s * level, echo], axis=1)
        # The errors of a reflection do not shrink in its nulls.
        usual = power.mean(axis=1, keepdims=True, where=known[0]) / 2 * surveys.reflections[:, None]
        return cls(known, noise, DAY_TO_DAY**2 / 2 * np.maximum(power, usual) + ~known[0], noise, drifts)

    def levelled(self, differences: Sequence[Complexes]) -> Self:
        """With each trace's noise scaled to what is rough in these, which leaves out any misfit of the fit's own."""
        factors, white = [], np.array(differences) / np.sqrt(2 * self.fitted)
        for own, known in zip(white.swapaxes(0, 1), self.known[1:].swapaxes(0, 1), strict=True):
            rough = np.concatenate([np.diff(curve[kept], 2) for curve, kept in zip(own, known, strict=True)])
            # Second differences have six times the power, and the median of an exponential is ln 2 of its mean.
            factors.append(np.median(abs(rough) ** 2) / (6 * np.log(2)))
        return replace(self, noise=np.maximum(self.fitted * np.minimum(np.c_[factors], NOISIEST), self.least))

    def residual(self, survey: int, whole: Complexes) -> Residual:
        """The weights and the drift depend on each other, so both are found twice."""
        known, steady = self.known[survey], whole
        for _ in range(2):
            excess = np.maximum(self.tiles(abs(steady) ** 2 * known / (2 * self.noise)) / self._counts(known), 1)
            weights = known / (2 * self.noise * np.repeat(excess, TILE, axis=1)[:, : known.shape[1]])
            white = _real(self.drifts * np.sqrt(2 * weights)[:, None])
            inverse = np.linalg.inv(np.linalg.cholesky(white @ white.swapaxes(1, 2) + np.eye(white.shape[1])))
            drifts = inverse @ white
            figures = inverse.swapaxes(1, 2) @ drifts @ _real(whole * np.sqrt(2 * weights))[..., None]
            steady = (whole - (figures * self.drifts).sum(axis=1)) * known
        drift_cost = float((figures**2).sum() / 2)
        cost = self._cost(steady / 2**0.5, known) + drift_cost
        return Residual(whole, steady, weights, drifts, float(np.mean(1 / excess)), drift_cost, cost)

    def cost(self, residuals: Sequence[Residual]) -> float:
        """Of all later surveys together. The first has noise too, so each counts from the mean of all."""
        steady, counts = np.array([0 * self.noise, *(each.steady for each in residuals)]), self.known.sum(axis=0)
        counts = np.maximum(counts, 1)
        centred = (steady - steady.sum(axis=0) / counts) * self.known
        return self._cost(centred, self.known * (1 - 1 / counts)) + sum(each.drift_cost for each in residuals)

    def tiles(self, values: Floats | Flags) -> Floats:
        """The sum over each."""
        return np.add.reduceat(values.astype(float), np.arange(0, values.shape[-1], TILE), axis=-1)

    def _counts(self, known: Floats | Flags) -> Floats:
        return np.maximum(self.tiles(known), TINY)

    def _cost(self, errors: Complexes, freedom: Floats | Flags) -> float:
        counts = self._counts(freedom)
        excess = self.tiles(abs(errors) ** 2 / self.noise) / counts
        return float((counts * (np.minimum(excess, 1) + np.log(np.maximum(excess, 1)))).sum())


def scores(effects: Complexes, residuals: Sequence[Residual]) -> Complexes:
    """(effects, surveys): how far each residual lies along each effect, such that noise gives a power of 1."""
    flat = effects.reshape(len(effects), -1)
    along = flat.conj() @ np.array([(each.weights * each.steady).ravel() for each in residuals]).T
    norms = (flat.real**2 + flat.imag**2) @ np.array([each.weights.ravel() for each in residuals]).T
    for own, each in zip(norms.T, residuals, strict=True):  # less what drift could do as well
        directions = each.drifts * np.repeat(np.sqrt(each.weights), 2, axis=1)[:, None]
        own -= ((directions @ _real(effects).transpose(1, 2, 0)) ** 2).sum(axis=(0, 1))
    return np.asarray(along / np.sqrt(abs(norms) + TINY))


def _real(values: Complexes) -> Floats:
    return np.ascontiguousarray(values).view(float)
