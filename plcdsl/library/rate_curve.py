"""A modem's rate as a signal-to-noise ratio: that of the flat channel which has the same rate.

This is the effective SNR of link-to-system mapping. A carrier's rate is a staircase in its SNR, with a step for each
constellation. Here each step is a logistic function, so that the effective SNR is smooth and rises everywhere.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import expit

from plcdsl.core.arrays import Floats
from plcdsl.library.band_plans import BandPlan

STEP_DB = 1.5  # the logistic's scale: half of the 3 dB between neighbouring constellations, which leaves no plateaus
_LEVELS_DB = np.linspace(-300, 300, 1201)  # the SNRs that the curve is tabulated at


@dataclass(frozen=True)
class RateCurve:
    thresholds_db: tuple[float, ...]
    steps: tuple[float, ...]  # bit/s, if all carriers pass that threshold

    @classmethod
    def of(cls, plan: BandPlan, gap_db: float) -> Self:
        rates = plan.rate(plan.loading.code_rate * np.array([0, *plan.loading.constellations]))
        return cls(tuple(plan.thresholds_db(gap_db).tolist()), tuple(np.diff(rates).tolist()))

    @property
    def peak(self) -> float:
        return sum(self.steps)

    def snr_db(self, rates: Floats) -> Floats:
        """Of rates between 0 and the peak."""
        return self._level(rates, self.peak - rates)

    def effective_db(self, snr_db: Floats) -> Floats:
        """Over the last axis."""
        reached, missed = self._parts(snr_db)
        return self._level(reached.mean(axis=-1), missed.mean(axis=-1))

    def weights(self, snr_db: Floats) -> Floats:
        """The slope of the effective SNR in each of those along the last axis."""
        return np.asarray(self._slope(snr_db) / self._slope(self.effective_db(snr_db))[..., None] / snr_db.shape[-1])

    def _parts(self, snr_db: Floats) -> tuple[Floats, Floats]:
        """The rate, and what it lacks of the peak. Each keeps its digits where it is tiny."""
        above = self._above(snr_db)
        return expit(above) @ self.steps, expit(-above) @ self.steps

    def _slope(self, snr_db: Floats) -> Floats:
        above = self._above(snr_db)
        return np.asarray(expit(above) * expit(-above) @ self.steps)

    def _above(self, snr_db: Floats) -> Floats:
        return np.asarray(np.subtract.outer(np.clip(snr_db, *_LEVELS_DB[[0, -1]]), self.thresholds_db) / STEP_DB)

    def _level(self, reached: Floats, missed: Floats) -> Floats:
        """The log-odds are nearly linear in the SNR, so one step of Newton's method refines the table."""
        wanted = np.log(reached / missed)
        level = np.asarray(np.interp(wanted, self._log_odds, _LEVELS_DB))
        reached, missed = self._parts(level)
        slope = self._slope(level) / STEP_DB * (1 / reached + 1 / missed)
        return np.asarray(level + (wanted - np.log(reached / missed)) / slope)

    @cached_property
    def _log_odds(self) -> Floats:
        return np.asarray(np.log(np.divide(*self._parts(_LEVELS_DB))))
