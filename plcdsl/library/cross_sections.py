"""The field around round, parallel, perfect conductors of any sizes, which may lie inside a screen.

It is a boundary-element method with a Fourier series for each conductor's surface current.
Inductances are in units of μ0/2π.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.library.equivalent import Weights

HARMONICS = 48  # on each conductor, which serves gaps down to about 2 % of a radius


@dataclass(frozen=True)
class Circle:
    centre: complex
    radius: float


@dataclass(frozen=True)
class FieldMode:
    """Currents that sum to zero, and that neither the inductance nor the skin loss couples to another mode's."""

    currents: Weights  # of length 1
    inductance: float  # with the currents on the surfaces
    shortfall: float  # by which that lies below the inductance of uniform currents
    crowding: tuple[float, ...]  # on each conductor: the mean square of the surface current's uneven part


@lru_cache(maxsize=256)
def field_modes(circles: tuple[Circle, ...], carrying: int) -> tuple[FieldMode, ...]:
    """Only the first `carrying` conductors have a net current; any other floats."""
    potentials, harmonics = _surface_currents(circles)
    radii, centres = np.array([each.radius for each in circles]), np.array([each.centre for each in circles])
    uniform = -np.log(np.maximum(abs(centres[:, None] - centres), np.maximum.outer(radii, radii)))
    crowding = harmonics.swapaxes(1, 2) @ harmonics / 2
    loss = np.diag(1 / radii) + np.tensordot(1 / radii, crowding, 1)
    loops = np.eye(len(circles))[:, : carrying - 1] - np.eye(len(circles))[:, [carrying - 1]]
    whitened = loops @ np.linalg.inv(np.linalg.cholesky(loops.T @ (potentials + potentials.T) @ loops)).T
    patterns = (whitened @ np.linalg.eigh(whitened.T @ loss @ whitened)[1]).T
    patterns /= np.linalg.norm(patterns, axis=1, keepdims=True)
    return tuple(
        FieldMode(
            tuple(np.where(abs(w) > 1e-12, w, 0.0).tolist()),
            float(w @ potentials @ w),
            float(w @ (uniform - potentials) @ w),
            tuple((w @ crowding @ w).tolist()),
        )
        for w in patterns
    )


def _surface_currents(circles: tuple[Circle, ...]) -> tuple[Floats, Floats]:
    """For a unit current in each conductor: all potentials, and the harmonics as (conductor, harmonic, current).

    A surface current (I + Σ aₘ cos mθ + bₘ sin mθ) / 2πr has the potential −I ln max(d, r) + Σ ρᵐ (aₘ cos mθ + bₘ sin
    mθ) / 2m at a distance d from its centre, where ρ is the lesser of d/r and r/d. Each surface is an equipotential.
    """
    count, points = len(circles), 2 * HARMONICS + 1
    radii, centres = np.array([each.radius for each in circles]), np.array([each.centre for each in circles])
    places = (centres[:, None] + radii[:, None] * np.exp(1j * math.tau * np.arange(points) / points)).ravel()
    offsets, order = places[:, None] - centres, np.arange(1, HARMONICS + 1)
    far = np.maximum(abs(offsets), radii)
    waves = (offsets * radii / far**2)[..., None] ** order / (2 * order)
    series = np.concatenate([waves.real, waves.imag], axis=-1).reshape(len(places), -1)
    solved = np.linalg.solve(np.hstack([series, -np.repeat(np.eye(count), points, axis=0)]), np.log(far))
    return solved[-count:], solved[:-count].reshape(count, -1, count)
