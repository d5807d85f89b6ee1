"""What a step makes of its posterior: the tables, the verdict and the channels, and the state for later steps."""

from dataclasses import replace

import numpy as np

from plcdsl.calibration.choices import choice_tables
from plcdsl.calibration.estimates import history_tables, narrowness_notes, parameters_table
from plcdsl.calibration.loads import load_tables
from plcdsl.calibration.methods import credited
from plcdsl.calibration.port_flaws import flaw_notes
from plcdsl.inference.belief import Belief, Progress
from plcdsl.library.methods.fits import FitOptions
from plcdsl.network.records import Step
from plcdsl.prediction.channels.transfer import channel_results
from plcdsl.prediction.draws import Draws
from plcdsl.prediction.scoring.comparison import assess_fit
from plcdsl.prediction.state import Fit, State
from plcdsl.problem.curves import circuit_names
from plcdsl.problem.problem import Problem
from plcdsl.results.records import StepResult, Table
from plcdsl.results.summary import Summary


def outcome_of(
    step: Step,
    state: State,
    problem: Problem | None,
    belief: Belief,
    rng: np.random.Generator,
    progress: Progress,
    searched: Belief | None = None,
) -> tuple[StepResult, State]:
    """`searched` is the belief that settled the types which this one leaves fixed."""
    assert isinstance(step.options, FitOptions)
    progress("judging the fit", 1.0)
    truth, networks = state.truth_of(step.measurements), state.fitted_networks(step)
    circuits = circuit_names(state.space, networks, belief.curves)
    tables: dict[str, Table] = {"parameters": parameters_table(state.space, belief, truth, circuits)}
    tables |= choice_tables(state.space, belief, truth, searched) | load_tables(networks, Draws.of(belief))
    summary, notes = Summary(len(belief.x)), narrowness_notes(state.space, belief)
    if problem:
        comparison = assess_fit(step, state, problem, belief, step.options.tolerance, rng)
        tables["fit"], summary = comparison.table, comparison.summary
        notes = flaw_notes(problem, belief) + notes + comparison.notes
    state = replace(state, fit=Fit(step, belief, truth, step.options.tolerance))
    channels = channel_results(step, state, Draws.of(belief), truth, state.best)
    result = replace(
        channels,
        tables={**channels.tables, **tables} | history_tables(belief),
        summary=credited(summary, step, belief),
        belief=belief,
        notes=tuple(dict.fromkeys(notes + channels.notes)),
    )
    return result, state
