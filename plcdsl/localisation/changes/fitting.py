"""Fits the value of an added part to the difference of two surveys, at many sites at once."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from plcdsl.core.arrays import Complexes, Floats
from plcdsl.localisation.changes.lines import Sites
from plcdsl.localisation.changes.scales import Target

AGEING_STEPS = 4
LARGEST_STEP = 0.05  # in relative permittivity, which turns the phase along a long cable by about a radian
SLOPE_STEP = 1e-6
TINY = 1e-300


@dataclass(frozen=True, eq=False)
class Free:
    """A part with a value θ of its own at each frequency. The arrays are (sites, frequencies).

    It is fitted as u = θ / (1 + θ Z̄), for the mean Z̄ of what it sees in the traces, which differ only in where the
    ports are plugged in. The data are nearly linear in u, which stays finite for a short circuit.
    """

    u: Complexes
    seen: Complexes

    @property
    def value(self) -> Complexes:
        return np.asarray(self.u / (1 - self.u * self.seen))


def fit_free(sites: Sites, target: Target) -> Free:
    """One step of Gauss and Newton, from a start that is exact without noise."""
    gain, values = sites.gain, target.steady
    shares = abs(gain) ** 2 * target.weights + TINY
    mean = (shares * sites.seen).sum(axis=1) / shares.sum(axis=1)
    excess = sites.seen - mean[:, None]
    slope = gain - values * excess
    u = target.inner(slope, values) / (target.inner(slope, slope).real + TINY)
    damping = 1 / (1 + u[:, None] * excess)
    slope, left = gain * damping**2, values - gain * u[:, None] * damping
    return Free(u + target.inner(slope, left) / (target.inner(slope, slope).real + TINY), mean)


def fit_shapes(parts: Sequence[tuple[Sites, Complexes]], target: Target) -> list[Floats]:
    """Each part's value is a real sum of its curves over frequency. Gives each part's factors, as (sites, curves).

    Several parts must be small, since their effects are added. The start and the step are those of `fit_free`.
    """
    ends = np.cumsum([len(shapes) for _, shapes in parts])[:-1]

    def solved(slopes: list[Complexes], left: Complexes) -> Floats:
        columns = [slope * shape for slope, (_, shapes) in zip(slopes, parts, strict=True) for shape in shapes]
        return _least_squares(columns, left, target)

    factors = solved([sites.gain - target.steady * sites.seen for sites, _ in parts], target.values)
    slopes, left = [], target.values
    for (sites, shapes), own in zip(parts, np.split(factors, ends, axis=1), strict=True):
        value = (own @ shapes)[:, None]
        damping = 1 / (1 + value * sites.seen)
        slopes.append(sites.gain * damping**2)
        left = left - sites.gain * value * damping
    return np.split(factors + solved(slopes, left), ends, axis=1)


def fit_ageing(effect_of: Callable[[complex], Complexes], target: Target) -> complex:
    """The relative change of a complex permittivity."""
    change = 0j
    for _ in range(AGEING_STEPS):
        effect = effect_of(change)[None]
        slope = (effect_of(change + SLOPE_STEP) - effect) / SLOPE_STEP
        step = complex(*_least_squares([slope, 1j * slope], target.values - effect, target)[0])
        change += step * LARGEST_STEP / max(abs(step), LARGEST_STEP)
    return change


def _least_squares(columns: list[Complexes], left: Complexes, target: Target) -> Floats:
    products = np.nan_to_num(target.products(np.stack(np.broadcast_arrays(*columns, left), axis=1)))
    return np.asarray(np.linalg.pinv(products[:, :-1, :-1], hermitian=True) @ products[:, :-1, -1:])[..., 0]
