"""Sets a belief beside measurements, and judges it. A fit first learns what its parts still miss."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from plcdsl.analysis.channels.bands import notes_on
from plcdsl.analysis.comparison.assumed_couplers import allowing_for, circuit_note, disguised_db
from plcdsl.analysis.comparison.fit_table import fit_table
from plcdsl.analysis.comparison.predictive import Predictive, predictive
from plcdsl.analysis.discovery.suspects import suspects_of
from plcdsl.analysis.discovery.wirings import Wiring
from plcdsl.analysis.draws import Draws
from plcdsl.analysis.state import State
from plcdsl.core.arrays import Floats
from plcdsl.core.errors import refuse
from plcdsl.inference.belief import Belief
from plcdsl.inference.correction.correcting import correct, missed
from plcdsl.inference.judging.score_tests import explained_by
from plcdsl.inference.judging.verdict import Evidence, Verdict, judge_fit, judge_prediction, misfit_share
from plcdsl.inference.linearisation import Linearisation, around
from plcdsl.network.experiments.fixtures import ASSUMED
from plcdsl.network.records import Step
from plcdsl.problem.corrections import Probed, correctable_problem
from plcdsl.problem.problem import Problem
from plcdsl.results.records import Table, Truth
from plcdsl.results.summary import Score, Summary

MOST_CORRECTED = 24  # elements; the cost grows with their square


@dataclass(frozen=True, eq=False)
class Comparison:
    table: Table
    summary: Summary
    notes: tuple[str, ...]
    belief: Belief  # with the correction that was learnt


def assess_fit(
    step: Step, state: State, problem: Problem, belief: Belief, tolerance_db: float, rng: np.random.Generator
) -> Comparison:
    belief, tangent = replace(belief, correction=None), _tangent(problem, belief)
    (predicted,), explained = problem.predict(belief.best[None], belief.best_types), np.zeros(len(problem.data))
    corrected = problem
    if np.isfinite(predicted).all() and misfit_share(
        problem, problem.data.residuals(predicted.copy()), belief.best, tangent
    ):
        measurements = [state.netlist.measurements[name] for name in step.measurements]
        paths = _likeliest(state, step, problem, tangent)
        learnt = correct(problem, Probed.of(state.netlist, measurements, paths), belief, tangent.determined, rng)
        belief, explained = learnt.belief, learnt.explained
        corrected = correctable_problem(state.netlist, measurements, paths)
    expected = _expected(step, corrected, belief, rng)
    predicted = predicted if belief.correction else expected.mean
    verdict = judge_fit(Evidence(problem, belief.best, tangent, predicted, expected.mean, explained, tolerance_db))
    # The leads that we assume are pressed towards nothing whenever there are none.
    verdict = replace(verdict, at_edge=tuple(name for name in verdict.at_edge if not name.startswith(f"{ASSUMED}.")))
    if verdict.verdict == "misfit":
        verdict = replace(verdict, suspects=suspects_of(Wiring(state.netlist, step.measurements, problem), belief, rng))
    found = _reported(step, state, problem, belief, expected, verdict, tolerance_db)
    if effect := disguised_db(problem, belief, math.hypot(verdict.noise_db, verdict.correction_db)):
        return replace(
            found, belief=allowing_for(effect, problem, belief, rng), notes=(*found.notes, circuit_note(effect))
        )
    return found


def assess_prediction(
    step: Step, state: State, belief: Belief, tolerance_db: float, rng: np.random.Generator
) -> Comparison:
    """With the correction that its fit learnt."""
    measurements = [state.netlist.measurements[name] for name in step.measurements]
    problem = correctable_problem(state.netlist, measurements, belief.correction.elements if belief.correction else ())
    expected, explained = _expected(step, problem, belief, rng), np.zeros(len(problem.data))
    if misfit_share(problem, problem.data.residuals(expected.mean.copy()), belief.best):
        explained = missed(problem, expected.mean, rng)
    evidence = Evidence(
        problem, belief.best, _tangent(problem, belief), expected.mean, expected.mean, explained, tolerance_db
    )
    verdict = judge_prediction(evidence, expected.inside_band)
    return _reported(step, state, problem, belief, expected, replace(verdict, at_edge=()), tolerance_db)


def _tangent(problem: Problem, belief: Belief) -> Linearisation:
    return around(problem, belief.best, belief.best_types, problem.fitted_columns(belief.best_types))


def _likeliest(state: State, step: Step, problem: Problem, tangent: Linearisation) -> list[str]:
    """The loads and series elements to correct. A cable's error lies in its echoes, which the channels' curves take."""
    networks = (state.netlist.networks[state.netlist.measurements[name].scenario] for name in step.measurements)
    lumped = {element.path for network in networks for element in network.elements if element.kind != "cable"}
    parts = [part for part in problem.structure.all_parts if part.path in lumped]
    order = np.argsort(-explained_by(parts, tangent, problem.data), kind="stable")
    return list(dict.fromkeys(parts[index].path for index in order))[:MOST_CORRECTED]


def _expected(step: Step, problem: Problem, belief: Belief, rng: np.random.Generator) -> Predictive:
    expected = predictive(problem, Draws.of(belief), rng)
    if not np.isfinite(expected.mean).all():
        hint = "look for a model that divides by zero, or a value out of range"
        raise refuse("no draw gives a finite response at the measured frequencies", step.span, hint)
    return expected


def _reported(
    step: Step,
    state: State,
    problem: Problem,
    belief: Belief,
    expected: Predictive,
    verdict: Verdict,
    tolerance_db: float,
) -> Comparison:
    data, true = problem.data, _true_curves(problem, state.truths)
    known = ~data.phase & np.isfinite(true)
    score = Score(
        tolerance_db=tolerance_db,
        crps_db=expected.crps_db,
        inside_band=expected.inside_band,
        measurements=step.measurements,
        data=int(np.count_nonzero(~data.phase)),
        non_finite_draws=int(expected.broken.sum()),
        truth_rms_db=float(np.sqrt(np.mean((expected.mean - true)[known] ** 2))) if known.any() else None,
    )
    summary = Summary(len(belief.x), verdict, score)
    return Comparison(fit_table(problem, expected, true), summary, notes_on(expected.broken), belief)


def _true_curves(problem: Problem, truths: Mapping[str, Truth]) -> Floats:
    """Each datum without its noise; NaN unless it is synthetic."""
    curves = np.full(len(problem.data), np.nan)
    behind = [truths.get(series.measurement) for series in problem.series]
    for truth in filter(None, dict.fromkeys(behind)):
        own = np.array([other is truth for other in behind])[problem.data.series]
        curves[own] = problem.predict(truth.x[None], truth.types)[0, own]
    return curves
