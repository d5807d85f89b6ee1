"""Whether a fit or a prediction explains its data: it fits, it does not, or the data cannot tell."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from plcdsl.core.arrays import Flags, Floats
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.inference.judging.edges import at_edge
from plcdsl.inference.judging.neighbours import LEAST_NOISE_DB, MAD_TO_SD, Neighbours
from plcdsl.inference.judging.noise_bounds import excesses, noise_bound
from plcdsl.inference.judging.scarcity import are_few, is_scarce
from plcdsl.inference.judging.score_tests import patterned
from plcdsl.inference.linearisation import Linearisation
from plcdsl.problem.data import Data
from plcdsl.problem.problem import Problem

Word: TypeAlias = Literal["fits", "misfit", "undecided"]
Doubt: TypeAlias = Literal["few data", "no signal", "coarse sweep", "wide band"]

CLEAR_DB = 3.0  # the noise of a reading, up to which it can test a model
FEWEST_CLEAR = 0.2  # the share of the readings that must be so clear
SKILL = 0.5  # a fit's error on data that it has not seen, over that of a flat curve, at the most
LEAST_INSIDE = 0.8  # the share of its data that a prediction's 95 % band must hold


@dataclass(frozen=True)
class Verdict:
    verdict: Word
    doubt: Doubt | None  # why it is undecided
    residual_rms_db: float  # of the magnitudes, around the mean of the draws
    noise_db: float  # the part of that which is noise
    misfit_db: float  # what the parts miss beyond the noise, in the measurement where that is most
    correction_db: float = 0.0  # the size of the discrepancy that a fit has learnt, over all data
    misfit_band_hz: tuple[float, float] | None = None  # where most of the misfit lies, if there is any
    misfit_measurement: str | None = None
    suspects: tuple[str, ...] = ()  # of a misfit: the nodes where a further branch or load would help most
    at_edge: tuple[str, ...] = ()  # unknowns that the data press against the edge of their priors

    @property
    def fits(self) -> bool:
        return self.verdict == "fits"


@dataclass(frozen=True, eq=False)
class Evidence:
    """What a verdict is taken from."""

    problem: Problem
    x: Floats  # the best point, with the noise levels
    tangent: Linearisation  # of the parts there
    predicted: Floats  # in decibels, by the parts alone
    mean: Floats  # and as the tables give it
    tolerance_db: float
    curve_freedom: float = 0.0  # the number of directions that the data fix in free curves

    @cached_property
    def residuals(self) -> Floats:
        return self.problem.data.residuals(self.predicted.copy())


def misfit_share(problem: Problem, residuals: Floats, x: Floats, tangent: Linearisation | None = None) -> float:
    """The share of the residuals' variance that is not noise; 0 if chance could explain all signs of that."""
    errors = np.nan_to_num(problem.likelihood.standardised(residuals, x))
    return Neighbours(problem.data, problem.series).shared(errors) or (
        patterned(tangent, problem.data) if tangent else 0
    )


def smooth_power(problem: Problem, residuals: Floats, x: Floats) -> Floats:
    """For each datum, an estimate of the power in its residual that is not noise; 0 if chance could explain all.

    It is the product with its neighbour's, since noise is independent from one datum to the next.
    """
    if not misfit_share(problem, residuals, x):
        return np.zeros(len(residuals))
    errors, _ = problem.likelihood.errors(np.nan_to_num(residuals), problem.likelihood.figures(x))
    return Neighbours(problem.data, problem.series).products(errors)


def judge_fit(evidence: Evidence, has_discrepancy: bool) -> Verdict:
    """A misfit is only proven by data that could have shown a fit."""
    problem, freedom = evidence.problem, evidence.tangent.determined + evidence.curve_freedom
    is_few = is_scarce(problem) or (evidence.curve_freedom > 0 and are_few(problem, freedom))
    doubt: Doubt | None = "few data" if is_few else None if _has_skill(evidence) else "no signal"
    taken = evidence.residuals - problem.data.residuals(evidence.mean.copy())
    return _verdict(evidence, doubt, correction_db=_rms(taken) if has_discrepancy else 0.0)


def judge_prediction(evidence: Evidence, inside_band: float) -> Verdict:
    """One whose band misses its data is wrong. One that is far off within a wide band has not been put to the test."""
    verdict = _verdict(evidence, None if _clear(evidence).mean() > FEWEST_CLEAR else "no signal")
    if inside_band < LEAST_INSIDE:
        return replace(verdict, verdict="misfit", doubt=None)
    return replace(verdict, verdict="undecided", doubt="wide band") if verdict.verdict == "misfit" else verdict


def _verdict(evidence: Evidence, doubt: Doubt | None, correction_db: float = 0.0) -> Verdict:
    """Each measurement is judged alone, so that a large one cannot hide a small one."""
    problem, data, smooth = (
        evidence.problem,
        evidence.problem.data,
        smooth_power(evidence.problem, evidence.residuals, evidence.x),
    )
    names = problem.measurement_names
    beyond = excesses(problem, evidence.predicted, evidence.x)
    misfits = {
        name: max(excess.proven, *(_root(smooth[(names == name) & (data.phase == phase)]) for phase in (False, True)))
        for name, excess in beyond.items()
    }
    misfits = {name: math.sqrt(max(own**2 - problem.leeway[names == name].mean(), 0)) for name, own in misfits.items()}
    worst = max(misfits, key=misfits.__getitem__)
    misfit, is_wrong = misfits[worst], misfits[worst] > evidence.tolerance_db
    if not doubt and not is_wrong and max(excess.unproven for excess in beyond.values()) > evidence.tolerance_db:
        doubt = "coarse sweep"
    is_untestable = doubt == "few data" or (doubt == "no signal" and noise_bound(problem) > CLEAR_DB)
    word: Word = "misfit" if is_wrong and not is_untestable else "undecided" if doubt else "fits"
    residual = _rms(data.differences(evidence.mean.copy())[data.scored])
    # What is left of the magnitudes once the smooth part is gone, whether or not the mean follows that.
    noise = min(residual, _root(((evidence.residuals**2 - smooth) / data.scales**2)[data.scored]))
    figures = word, doubt if word == "undecided" else None, residual, noise, misfit, correction_db
    edges = at_edge(problem, evidence.x, evidence.tangent)
    if misfit < LEAST_NOISE_DB:
        return Verdict(*figures, at_edge=edges)
    own = names == worst
    power = np.maximum(smooth[own], 0) if (smooth[own] > 0).any() else evidence.residuals[own] ** 2
    return Verdict(*figures, _band(data.frequency[own], power), worst, at_edge=edges)


def _clear(evidence: Evidence) -> Flags:
    """The readings whose noise leaves room for a test."""
    data, likelihood = evidence.problem.data, evidence.problem.likelihood
    _, variances = likelihood.errors(np.zeros(len(data)), likelihood.figures(evidence.x))
    return (_whole(data, variances) < (CLEAR_DB * data.scales) ** 2) & ~data.censored


def _whole(data: Data, squares: Floats) -> Floats:
    """Each part of a complex reading takes the mean of both, since a prediction of nothing has no error across it."""
    whole, (along, across) = squares.copy(), data.pairs
    whole[along] = whole[across] = (squares[along] + squares[across]) / 2
    return whole


def _has_skill(evidence: Evidence) -> bool:
    """Whether the fit, with each datum left out in turn, beats the flat curve through each trace."""
    data, tangent, clear = evidence.problem.data, evidence.tangent, _clear(evidence)
    if clear.mean() <= FEWEST_CLEAR:
        return False
    leverages = tangent.leverages() + evidence.curve_freedom / len(data)
    unseen = evidence.residuals / np.maximum(1 - leverages, np.finfo(float).eps)
    flat = np.empty(len(data))
    for rows in data.by_series.values():
        turns = np.exp(1j * data.measured[rows] / DB_PER_NEPER)
        flat[rows] = DB_PER_NEPER * np.angle(turns.sum()) if data.phase[rows[0]] else data.measured[rows].mean()
    # Medians, so that a few wild readings change nothing. A flat channel leaves nothing to beat but its noise.
    distances = (np.sqrt(_whole(data, errors**2))[clear] for errors in (unseen, data.residuals(flat)))
    own, trivial = (MAD_TO_SD * np.median(each) for each in distances)
    return bool(own < SKILL * max(trivial, CLEAR_DB))


def _band(frequency: Floats, power: Floats) -> tuple[float, float]:
    """The frequencies that hold the middle 80 % of the misfit."""
    frequencies, index = np.unique(frequency, return_inverse=True)
    held = np.cumsum(np.bincount(index, np.nan_to_num(power)))
    low, high = frequencies[np.searchsorted(held, held[-1] * np.array([0.1, 0.9]))]
    return float(low), float(high)


def _rms(values: Floats) -> float:
    return _root(values**2)


def _root(powers: Floats) -> float:
    return math.sqrt(max(float(np.mean(powers)), 0)) if len(powers) else 0.0
