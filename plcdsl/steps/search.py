"""`search`: finds the loads' types and the choices' options, which later steps then use."""

from dataclasses import replace

import numpy as np

from plcdsl.calibration.choices import choice_tables
from plcdsl.calibration.estimates import history_tables
from plcdsl.calibration.methods import credited, discrepancy_of, infer, problem_of
from plcdsl.calibration.port_flaws import flaw_notes
from plcdsl.inference.belief import Progress
from plcdsl.library.methods.fits import FitOptions
from plcdsl.localisation.discovery.suspects import with_suspects
from plcdsl.network.records import Step
from plcdsl.prediction.scoring.comparison import assess_fit
from plcdsl.prediction.state import Fit, State
from plcdsl.results.records import StepResult


def search(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    assert isinstance(step.options, FitOptions)
    problem, truth = problem_of(step, state), state.truth_of(step.measurements)
    belief = infer(step.method, problem, rng, progress, step.options, **discrepancy_of(step, state))
    progress("judging the fit", 1.0)
    comparison = assess_fit(step, state, problem, belief, step.options.tolerance, rng)
    tables = choice_tables(state.space, belief, truth) | history_tables(belief)
    summary = credited(comparison.summary, step, belief)
    fit = Fit(step, belief, truth, step.options.tolerance)
    result = StepResult(step, tables, summary, belief, truth, notes=flaw_notes(problem, belief) + comparison.notes)
    return with_suspects(result, state.netlist, problem), replace(state, fit=fit, search=fit)
