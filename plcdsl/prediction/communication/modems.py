"""From carriers' signal-to-noise ratios to a rate.

A carrier can take log2(1 + SNR / gap) bits of information. All that a rate needs of the carriers is a few sums over
them, its tally, which can be gathered a run of carriers at a time.
"""

import math
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.library.band_plans import BandPlan
from plcdsl.prediction.communication.links import bits
from plcdsl.solver.compiled import compiled


@dataclass(frozen=True, eq=False)
class Ideal:
    """The bare formula: fractions of a bit, every singular mode, and no time lost."""

    carriers: Floats
    spacing: float
    gap_db: float
    max_bits: float
    sub_band = 1

    def bits(self, snr_db: Floats) -> Floats:
        return bits(snr_db, self.gap_db, self.max_bits)

    def tally(self, snr_db: Floats) -> Floats:
        """From (..., modes, slots, carriers) to (..., modes, sums)."""
        return _tally(snr_db, snr_db, self.gap_db, np.empty(0), np.array([self.max_bits], float))

    def rates(self, tally: Floats) -> tuple[Floats, Flags]:
        """With whether each link is reached, which takes one whole bit in a symbol."""
        in_a_symbol = tally.sum(axis=(-2, -1))
        return self.spacing * in_a_symbol, in_a_symbol >= 1


@dataclass(frozen=True, eq=False)
class Standard:
    """A modem takes the faster of its tone map and its fixed modes, once the most robust of these works.

    A fixed mode works if the carriers' mean information, each up to its constellation's bits, covers what it sends.
    That is the effective SNR by mutual information, with the gap for what a real code loses.
    """

    plan: BandPlan
    gap_db: float
    max_bits: int

    @property
    def carriers(self) -> Floats:
        return self.plan.carriers

    @property
    def sub_band(self) -> int:
        """How many carriers are switched together. A run of carriers holds whole sub-bands."""
        return self.plan.loading.sub_band

    def bits(self, snr_db: Floats) -> Floats:
        """The largest constellation that each carrier bears, in (..., modes, slots, carriers)."""
        loaded = np.append(0.0, self._constellations)[np.searchsorted(self._thresholds_db, snr_db, side="right")]
        loaded[..., self.plan.streams :, :, :] = 0
        return np.where(np.isnan(snr_db), np.nan, loaded)

    def tally(self, snr_db: Floats) -> Floats:
        """From (..., modes, slots, carriers) to (..., streams, sums). A sub-band is as good as its weakest carrier."""
        snr_db = weakest_db = snr_db[..., : self.plan.streams, :, :]
        if (size := self.sub_band) > 1:
            weakest_db = reduce(np.minimum, (snr_db[..., k::size] for k in range(size)))
        return _tally(snr_db, weakest_db, self.gap_db, self._thresholds_db, self._caps)

    def rates(self, tally: Floats) -> tuple[Floats, Flags]:
        """With whether each link is reached."""
        plan = self.plan
        bearing, capacity = np.split(tally / len(plan.carriers), [len(self._constellations)], axis=-1)
        strongest = dict(zip(self._caps, np.moveaxis(capacity[..., 0, :], -1, 0), strict=True))
        modes = [mode for mode in plan.modes if mode.copies > 1 or mode.bits <= self.max_bits]
        sent = [np.where(strongest[mode.bits] >= mode.information, mode.information, 0.0) for mode in modes]
        if plan.tone_map and plan.tone_map.uniform:
            sent.append(plan.tone_map.code_rate * (bearing * self._constellations).max(axis=-1).sum(axis=-1))
        elif plan.tone_map:
            sent.append(plan.tone_map.code_rate * (bearing @ np.diff(self._constellations, prepend=0)).sum(axis=-1))
        reached = sent[0] > 0
        rates = plan.rate(np.where(reached, np.max(sent, axis=0), 0.0))
        return np.where(np.isnan(tally).any(axis=(-2, -1)), np.nan, rates), reached

    @cached_property
    def _constellations(self) -> Floats:
        return np.array([size for size in self.plan.loading.constellations if size <= self.max_bits], float)

    @cached_property
    def _thresholds_db(self) -> Floats:
        return self.plan.thresholds_db(self.gap_db)[: len(self._constellations)]

    @cached_property
    def _caps(self) -> Floats:
        return np.unique([float(mode.bits) for mode in self.plan.modes])


@dataclass(frozen=True, eq=False)
class Sampled:
    """A modem whose tally is estimated from some of its carriers, which make up whole sub-bands."""

    whole: "Modem"
    kept: Ints

    @property
    def carriers(self) -> Floats:
        return self.whole.carriers[self.kept]

    @property
    def sub_band(self) -> int:
        return self.whole.sub_band

    def bits(self, snr_db: Floats) -> Floats:
        return self.whole.bits(snr_db)

    def tally(self, snr_db: Floats) -> Floats:
        return self.whole.tally(snr_db) * (len(self.whole.carriers) / len(self.kept))

    def rates(self, tally: Floats) -> tuple[Floats, Flags]:
        return self.whole.rates(tally)


Modem = Ideal | Standard | Sampled


def _tally(snr_db: Floats, weakest_db: Floats, gap_db: float, thresholds_db: Floats, caps: Floats) -> Floats:
    *leading, slots, carriers = snr_db.shape
    rows = np.ascontiguousarray(snr_db).reshape(-1, slots * carriers)
    weakest = rows if weakest_db is snr_db else np.ascontiguousarray(weakest_db).reshape(len(rows), -1)
    sums = _sums(rows, weakest, float(gap_db), thresholds_db, caps)
    return np.asarray(sums.reshape(*leading, -1) / slots)


@compiled
def _sums(snr_db: Floats, weakest_db: Floats, gap_db: float, thresholds_db: Floats, caps: Floats) -> Floats:
    """For each row: how many carriers' sub-bands reach each threshold, and their information up to each rising cap."""
    first_cap = len(thresholds_db)
    sums = np.zeros((len(snr_db), first_cap + len(caps)))
    full_db = gap_db + 10 * math.log10(2.0 ** caps[-1] - 1)  # from which no logarithm need be taken
    for row in range(len(snr_db)):
        levels = snr_db[row]
        for k in range(first_cap):
            sums[row, k] = _count_from(weakest_db[row], thresholds_db[k]) * (len(levels) // weakest_db.shape[1])
        full = _count_from(levels, full_db)
        if full:
            for k in range(len(caps)):
                sums[row, first_cap + k] = full * caps[k]
        for level in levels if full < len(levels) else levels[:0]:
            if not level >= full_db:  # NaN comes this way too, and marks the sums
                information = math.log1p(math.exp((level - gap_db) * (math.log(10) / 10))) / math.log(2)
                for k in range(len(caps)):
                    sums[row, first_cap + k] += caps[k] if information > caps[k] else information
    return sums


@compiled
def _count_from(levels: Floats, threshold: float) -> int:
    count = 0
    for index in range(len(levels)):
        if levels[index] >= threshold:
            count += 1
    return count
