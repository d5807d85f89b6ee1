"""A modem's report as signal-to-noise ratios."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.library.band_plans import BandPlan
from plcdsl.library.rate_curve import RateCurve
from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.reports import AT_LEAST, AT_MOST, ModemReport
from plcdsl.network.data.report_carriers import frequencies_of, notched
from plcdsl.network.data.report_links import Link

COARSEST_DB = 3.0  # of the steps in which a modem gives an SNR
FEWEST_PILED = 3  # readings at the end of a scale, to count as saturated
MOST_SNR_DB = 150.0
NEAR_THE_PEAK = 0.95  # of a plan's highest rate, from which a rate says only that the SNR is at least so high
# An estimate of the span of an effective SNR's error, from smoothing the modem's steps and from taking few carriers.
RATE_SPAN_DB = 3.0

Spans = tuple[Floats, Ints, Floats]  # the middle of each reading's SNRs, whether it is a bound, and their width


@dataclass(frozen=True)
class Scale:
    """How a report's numbers are meant."""

    plan: BandPlan
    gap_db: float
    snr: str | None = None  # `db` or `index`
    is_raw: bool = False  # whether rates count the code's bits too


@dataclass(frozen=True, eq=False)
class Ratios:
    """An entry for each row of a report, or for each carrier of one link."""

    frequency: Floats  # NaN for a reading of the whole band
    snr_db: Floats  # the middle of what it was rounded from, or else a bound
    bounds: Ints
    rounding: Floats  # the variance of the error


def ratios_by_link(
    file: DataFile, report: ModemReport, scale: Scale, rows: Mapping[Link, Ints]
) -> dict[Link, Ratios | None]:
    """Slots and repeated readings are averaged. A link without any reading has None."""
    frequency = frequencies_of(file, report, scale.plan)
    present = ~np.isnan(report.values) & ~np.isinf(frequency) & ((report.quantity != "rate") | (report.values != 0))
    if not any(present[own].any() for own in rows.values()):
        raise file.refuse_use("has no reading for these ports", "check the names after `of`, and the file's rows")
    read = {"snr": _of_snr, "lqi": _of_lqi, "bits": _of_bits, "rate": _of_rates}[report.quantity]
    middles, bounds, widths = read(file, report, scale, present)
    everything = Ratios(frequency, middles, bounds, widths**2 / 12)
    found: dict[Link, Ratios | None] = {}
    for link, own in ((link, own[present[own]]) for link, own in rows.items()):
        if (masked := notched(report, own, frequency, scale.plan)).any():
            file.note("has notches beyond those of its plan, which are not fitted", "they read 0 between steep edges")
        found[link] = _averaged(everything, own[~masked]) if len(own) else None
    return found


def _averaged(ratios: Ratios, rows: Ints) -> Ratios:
    """A mean is a bound only if all its readings are. Their errors may be alike, so they count as one."""
    frequency, group, counts = np.unique(ratios.frequency[rows], return_inverse=True, return_counts=True)
    middles, sides, rounding = (
        np.bincount(group, own[rows]) / counts for own in (ratios.snr_db, ratios.bounds, ratios.rounding)
    )
    bounds = np.trunc(sides).astype(np.int64)
    return Ratios(frequency, middles - bounds * np.sqrt(3 * rounding), bounds, rounding)


def _of_snr(file: DataFile, report: ModemReport, scale: Scale, present: Flags) -> Spans:
    """The step is that which all readings share. Those that pile up at the highest or lowest value are bounds."""
    values, bounds = report.values, report.bounds.copy()
    is_index = np.isin(values, np.arange(8)) | ~present
    if scale.snr is None and scale.plan.quality == "index" and is_index.all() and not report.is_in_db:
        raise file.refuse_use("may hold decibels, or PRIME's index from 0 to 7", "give `snr = index` or `snr = db`")
    if scale.snr == "index":
        _refuse_any(file, report, ~is_index, "is no index from 0 to 7", "if these are decibels, leave out `snr`")
        return 3 * values - 1.5, _with_ends(report, 0, 7), np.full(len(values), 3.0)
    hint = "give it in dB, and leave the cell empty where there is no reading"
    _refuse_any(file, report, abs(values) > MOST_SNR_DB, "is no SNR that a modem reports", hint)
    distinct, counts = np.unique(values[present], return_counts=True)
    step = min(np.gcd.reduce(np.rint(1000 * np.diff(distinct)).astype(np.int64)) / 1000 or 1.0, COARSEST_DB)
    for bound, end in ((AT_MOST, slice(None)), (AT_LEAST, slice(None, None, -1))):
        piled, *beside = counts[end][:2]
        if piled >= FEWEST_PILED and piled > sum(beside):
            bounds[values == distinct[end][0]] = bound
    return values, bounds, np.full(len(values), step)


def _of_lqi(file: DataFile, report: ModemReport, scale: Scale, present: Flags) -> Spans:
    """G3 counts quarters of a decibel from −10 dB."""
    if scale.plan.quality != "lqi":
        raise file.refuse_use(f"holds G3's LQI, which {scale.plan.summary} does not report", "check `plan`")
    _refuse_any(file, report, (report.values < 0) | (report.values > 255), "is no LQI", "that runs from 0 to 255")
    return report.values / 4 - 10, _with_ends(report, 0, 255), np.full(len(present), 1 / 4)


def _of_bits(file: DataFile, report: ModemReport, scale: Scale, present: Flags) -> Spans:
    """A constellation holds from its own threshold to the next one. A fraction is a mean over slots."""
    plan, bits, sizes = scale.plan, report.values, np.array([0, *scale.plan.loading.constellations])
    if (wrong := (bits < 0) | (bits > sizes[-1]) | ((bits % 1 == 0) & ~np.isin(bits, sizes))).any():
        message = f"no carrier of {plan.summary} bears {bits[np.argmax(wrong)]:g} bits"
        raise file.refuse(message, report.lines[wrong][0], f"it has {', '.join(map(str, sizes))}; check `plan`")
    edges = np.pad(plan.thresholds_db(scale.gap_db), 1, "reflect", reflect_type="odd")
    middles, widths = (np.interp(bits, sizes, own) for own in (edges[:-1] + np.diff(edges) / 2, np.diff(edges)))
    return middles, _with_ends(report, 0, sizes[-1]), widths


def _of_rates(file: DataFile, report: ModemReport, scale: Scale, present: Flags) -> Spans:
    """As effective SNRs. A rate that a robust mode reaches says only that the tone map has no more."""
    plan = scale.plan
    if plan.tone_map is None or plan.tone_map.uniform:
        raise file.refuse_use(f"holds rates, which in {plan.summary} only name a mode", "give the modems' SNR or LQI")
    curve, rates = RateCurve.of(plan, scale.gap_db), report.values * (plan.tone_map.code_rate if scale.is_raw else 1)
    if (wrong := (rates < 0) | (rates > curve.peak / NEAR_THE_PEAK)).any():
        message = f"one stream of {plan.summary} has no rate of {report.values[wrong][0] / 1e6:g} Mbit/s"
        hint = "check `plan`" if scale.is_raw else "check `plan`; for rates before the code, give `rates = raw`"
        raise file.refuse(message, report.lines[wrong][0], hint)
    low, high = float(plan.rate(np.array(plan.modes[-1].information))), NEAR_THE_PEAK * curve.peak
    bounds = np.select([rates <= low / NEAR_THE_PEAK, rates >= high], [AT_MOST, AT_LEAST], report.bounds)
    return (
        curve.snr_db(np.clip(rates, low, high)) + bounds * RATE_SPAN_DB / 2,
        bounds,
        np.full(len(rates), RATE_SPAN_DB),
    )


def _with_ends(report: ModemReport, lowest: float, highest: float) -> Ints:
    """The ends of a scale are bounds."""
    return np.select([report.values == lowest, report.values == highest], [AT_MOST, AT_LEAST], report.bounds)


def _refuse_any(file: DataFile, report: ModemReport, wrong: Flags, cause: str, hint: str) -> None:
    if wrong.any():
        raise file.refuse(f"{report.values[wrong][0]:g} {cause}", report.lines[wrong][0], hint)
