"""`search`: finds the loads' types and the choices' options, which later steps then use."""

from dataclasses import replace

import numpy as np

from plcdsl.analysis.comparison.comparison import assess_fit
from plcdsl.analysis.fits.choices import choice_tables
from plcdsl.analysis.fits.estimates import history_tables
from plcdsl.analysis.fits.methods import credited, discrepancy_of, infer, problem_of
from plcdsl.analysis.state import Fit, State
from plcdsl.inference.belief import Progress
from plcdsl.library.methods.fits import FitOptions
from plcdsl.network.records import Step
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
    return StepResult(step, tables, summary, belief, truth, notes=comparison.notes), replace(state, fit=fit, search=fit)
