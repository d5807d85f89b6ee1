"""The background noise at receivers, as unknowns that are fitted to their modems' reports.

In dBm/Hz it is a sum of Legendre polynomials of log f over the band. All receivers share one curve, and each adds a
lower one of its own. The spreads are estimates.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.polynomial.legendre import leg2poly, legvander

from plcdsl.core.arrays import Floats
from plcdsl.core.expressions import FREQUENCY, ZERO, Expr, ln
from plcdsl.core.priors import Gaussian
from plcdsl.library.band_plans import INDOOR_START

Band = tuple[float, float]

USUAL_LEVELS = -80.0, -120.0  # dBm/Hz, of narrowband and of broadband systems
TERMS = "level", "slope", "bend", "cubic", "quartic"
SHARED_DB = 20.0, 10.0, 4.0, 3.0, 2.0  # their standard deviations
OWN_DB = 8.0, 3.0, 2.0
RIPPLE_DB = 1.5  # rms, by which a real spectrum strays from such curves; the discrepancy of a fit takes that up
# dBm/Hz: about 120 dBµV over CENELEC A. It stands in where a report says nothing of its `psd`, and then drops out.
USUAL_PSD = -35.0


def shared_priors(band: Band) -> list[Gaussian]:
    level = USUAL_LEVELS[0] if band[1] < INDOOR_START else USUAL_LEVELS[1]
    return [Gaussian(level if degree == 0 else 0.0, spread) for degree, spread in enumerate(SHARED_DB)]


@dataclass(frozen=True, eq=False)
class ReceiverNoise:
    """Each coefficient is an unknown."""

    band: Band
    shared: tuple[Expr, ...]
    own: Mapping[str, tuple[Expr, ...]]  # by receiver
    is_relative: bool  # to `USUAL_PSD`

    def formula(self, receiver: str) -> Expr:
        low, high = map(math.log, self.band)
        place = (2 * ln(FREQUENCY) - (low + high)) * (1 / (high - low))
        terms = (c * _legendre(k, place) for curve in (self.shared, self.own[receiver]) for k, c in enumerate(curve))
        return sum(terms, ZERO)

    def coefficients(self, receivers: Sequence[str], x: Floats, seed: int) -> Floats:
        """(draws, receivers, degrees). One that never reported differs from the others by a draw of its own."""
        found = np.repeat(x[:, None, [unknown.payload for unknown in self.shared]], len(receivers), axis=1)
        for row, receiver in enumerate(receivers):
            if receiver in self.own:
                own = x[:, [unknown.payload for unknown in self.own[receiver]]]
            else:
                own = np.random.default_rng([seed, *receiver.encode()]).normal(0, OWN_DB, (len(x), len(OWN_DB)))
            found[:, row, : len(OWN_DB)] += own
        return found

    def shapes(self, frequencies: Floats) -> Floats:
        """(degrees, frequencies)."""
        place = np.interp(np.log(frequencies), np.log(self.band), (-1, 1))
        return np.asarray(legvander(place, len(self.shared) - 1).T)


def _legendre(degree: int, place: Expr) -> Expr:
    value = ZERO
    for coefficient in leg2poly([0] * degree + [1])[::-1].tolist():
        value = value * place + coefficient
    return value
