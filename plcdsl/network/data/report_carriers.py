"""Which frequency each reading of a report is at."""

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.library.band_plans import BAND_PLANS, HOMEPLUG_OFFSET, HOMEPLUG_TONES, BandPlan
from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.reports import ModemReport
from plcdsl.measurements.traces import hertz

# No channel falls from these readings to nothing within one carrier of 24 kHz, so such a hole is the modem's own mask.
EDGE_OF_A_NOTCH = {"bits": 4, "snr": 10}
NARROWBAND = 500e3  # Hz, below which a disturber may well take a few carriers alone


def frequencies_of(file: DataFile, report: ModemReport, plan: BandPlan) -> Floats:
    """NaN for a reading of the whole band, and infinite for a carrier that is not sent."""
    carriers, present = plan.carriers, ~np.isnan(report.values)
    if report.frequency is None and report.carrier is None:
        return np.full(len(present), np.nan)
    if report.quantity == "rate":
        raise file.refuse_use("has rates of single carriers", "a rate is a whole link's; name the column in `ignore`")
    if report.carrier is not None and report.is_tone_map:
        return _of_tone_map(file, report.carrier, report.values > 0, plan)
    if report.carrier is not None:
        return _numbered(file, np.where(present, report.carrier, report.carrier[np.argmax(present)]), plan)
    assert report.frequency is not None
    tones = np.rint(report.frequency / plan.spacing)
    unsent = (report.values == 0) & ~np.isin(tones, np.rint(carriers / plan.spacing))
    beyond = abs(report.frequency - np.clip(report.frequency, *carriers[[0, -1]])) > 1.5 * plan.spacing
    if (outside := present & beyond & ~unsent).any():
        message = f"{hertz(report.frequency[outside][0])} lies outside the band of {plan.summary}"
        hint = f"that is {hertz(carriers[0])} to {hertz(carriers[-1])}; check `plan` and the column's unit"
        raise file.refuse(message, report.lines[outside][0], hint)
    return np.where(unsent, np.inf, report.frequency)


def notched(report: ModemReport, rows: Ints, frequency: Floats, plan: BandPlan) -> Flags:
    """Those of a link's rows that read 0 between two steep edges."""
    if report.quantity not in EDGE_OF_A_NOTCH or plan.carriers[0] < NARROWBAND or np.isnan(frequency[rows]).any():
        return np.zeros(len(rows), bool)
    grid, place, counts = np.unique(frequency[rows], return_inverse=True, return_counts=True)
    level = np.bincount(place, abs(report.values[rows])) / counts
    holes = np.flatnonzero(np.diff(np.concatenate([[False], level == 0, [False]]))).reshape(-1, 2)
    masked = np.zeros(len(grid), bool)
    is_dense = len(grid) > 1 and np.median(np.diff(grid)) < 1.5 * plan.spacing
    for start, stop in holes if is_dense else ():
        if start > 0 and stop < len(grid):
            masked[start:stop] = min(level[start - 1], level[stop]) >= EDGE_OF_A_NOTCH[report.quantity]
    return np.asarray(masked[place])


def _of_tone_map(file: DataFile, numbers: Ints, loaded: Flags, plan: BandPlan) -> Floats:
    """A map lists the carriers that are sent and is padded with zeros, or else it has the notches in their places."""
    count, homeplug = numbers.max() + 1, BAND_PLANS["homeplug_av"].carriers
    is_homeplug = np.array_equal(plan.carriers[: len(homeplug)], homeplug)
    if is_homeplug and count >= HOMEPLUG_TONES:
        tones = numbers + HOMEPLUG_OFFSET
        sent = np.isin(tones, np.rint(plan.carriers / plan.spacing))
        is_low = numbers < HOMEPLUG_TONES
        # Its own notches may be narrower than the plan's. In a list without any, they would be as loaded as the rest.
        if loaded[is_low & ~sent].mean() <= loaded[is_low & sent].mean() / 2:
            if loaded[~is_low].any() and not sent[~is_low].any():
                raise file.refuse_use(f"has carriers above the band of {plan.summary}", "give `plan = homeplug_av2`")
            return np.where(sent, tones * plan.spacing, np.inf)
    carriers = homeplug if is_homeplug else plan.carriers
    if count < len(carriers) or loaded[numbers >= len(carriers)].any():
        message = f"has {count:,} carriers, which do not fit the {len(plan.carriers):,} of {plan.summary}"
        raise file.refuse_use(message, "check `plan`; for another mask, give a table of `frequency_hz` and `bits`")
    return np.asarray(np.append(carriers, np.inf)[np.minimum(numbers, len(carriers))])


def _numbered(file: DataFile, numbers: Ints, plan: BandPlan) -> Floats:
    """Carriers count from 0 or 1 among those of the plan, or as the standard does, from 0 Hz."""
    count, own = len(plan.carriers), np.rint(plan.carriers / plan.spacing)
    first = 1 if numbers.max() == count else 0
    is_counted, is_standard = first <= numbers.min() and numbers.max() <= count, np.isin(numbers, own).all()
    if is_counted == is_standard:
        cause = "may count its carriers in two ways" if is_counted else f"has other carriers than {plan.summary}"
        hint = f"they run from 0 to {count - 1}, or from {own[0]:.0f} to {own[-1]:.0f}; or give `frequency_hz` instead"
        raise file.refuse_use(cause, hint)
    return np.asarray(plan.carriers[numbers - first] if is_counted else numbers * plan.spacing, float)
