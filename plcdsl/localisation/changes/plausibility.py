"""What a load's fitted admittance costs in evidence, by how little it looks like anything that can be plugged in.

Along a dead end, a free admittance explains the data equally well at every socket. But at the right one its reflection
Γ is a short, causal echo. Nearer to the analyser the echo is long, and further on it comes before its cause. So Γ has a
Gaussian prior, Σ aₖ exp(−s τₖ) plus a white part for what the fit gets wrong, and the cost is −ln of its evidence.
"""

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.localisation.changes.fitting import TINY, Free

OHMS = 80.0  # of mains wiring, which Γ is taken against
CORD_SECONDS = 30e-9  # there and back along 3 m, after which an appliance's echo fades
BEYOND_A_CORD = 1.5  # times that: a later main echo is a branch's
DELAYS, DELAYS_A_PERIOD = 64, 3  # τₖ, in all and in a period of the highest frequency
# The prior is a mixture: over the size of late echoes, from resonances or a long lead, and over the white part's sd.
TAILS = np.array([0, 0.02, 0.1, 1])
ROUGHNESS = np.array([0.003, 0.02, 0.1, 0.5])


class LoadPrior:
    def __init__(self, frequencies: Floats) -> None:
        self._delays = np.arange(DELAYS) / (DELAYS_A_PERIOD * frequencies[-1])
        fading = max(CORD_SECONDS, 1 / frequencies[-1])
        self.longest_cord = BEYOND_A_CORD * fading
        sizes = 1 / (1 + (self._delays / fading) ** 4) + TAILS[:, None]
        self._sizes = sizes / np.linalg.norm(sizes, axis=1, keepdims=True)  # the sd of each aₖ
        self._curves = np.exp(-2j * np.pi * np.outer(self._delays, frequencies))

    def cost(self, free: Free, sign: int, precision: Floats, redundancy: float) -> tuple[float, float]:
        """Of one site whose load came (1) or went (−1), given the precision of u. Also the strongest echo's delay."""
        y, seen = sign * OHMS * free.value[0], sign * free.seen[0] / OHMS
        near = np.nan_to_num((1 - y) / (1 + y))
        near /= np.maximum(abs(near), 1)  # u is linearised at the nearest passive value
        below = 1 + near + (1 - near) * seen
        slope = -2 * sign / (OHMS * below**2)
        reflection = np.nan_to_num(near + (free.u[0] - sign * (1 - near) / (OHMS * below)) / slope)
        precision = np.nan_to_num(precision * abs(slope) ** 2) * redundancy + TINY
        weights = 1 / (redundancy * (1 / precision + ROUGHNESS[:, None] ** 2))
        weighted, sizes = self._curves.conj() * weights[:, None], self._sizes[:, None]
        normal = 2 * (weighted @ self._curves.T).real * sizes[..., None] * sizes[..., None, :] + np.eye(DELAYS)
        factors = np.linalg.solve(normal, (2 * (weighted @ reflection).real * sizes)[..., None])[..., 0]
        echoes = factors * sizes  # (tails, roughnesses, delays)
        misfits = (weights * abs(reflection - echoes @ self._curves) ** 2).sum(axis=2) + (factors**2).sum(axis=2) / 2
        white = np.log1p(ROUGHNESS[:, None] ** 2 * precision).sum(axis=1) / redundancy
        costs = misfits + white + np.linalg.slogdet(normal)[1] / 2
        strongest = abs(echoes.reshape(-1, DELAYS)[costs.argmin()]).argmax()
        return float(costs.min()), float(self._delays[strongest])
