"""`simulate`: the network at its nominal values."""

from dataclasses import replace

import numpy as np

from plcdsl.core.decibels import decibels
from plcdsl.inference.belief import Progress
from plcdsl.network.records import Step, Swept
from plcdsl.plan.compiler import compile_plan
from plcdsl.prediction.channels.bands import notes_on
from plcdsl.prediction.channels.transfer import channel_results, places, query_of
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult
from plcdsl.results.studies import stacked
from plcdsl.solver.solver import Solver


def simulate(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    if step.swept:
        return _batch(step, step.swept, state), state
    return channel_results(step, state, state.nominal, state.truth), state


def _batch(step: Step, swept: Swept, state: State) -> StepResult:
    """All values go through one plan, as the last column of a batch of points."""
    network, count = state.netlist.networks[step.scenario], len(swept.values)
    assert state.netlist.sweep is not None
    query = query_of(network, step.pairs, state.netlist.sweep)
    points = state.nominal[np.zeros(count, np.int64)]
    points = replace(points, x=np.column_stack([points.x, swept.values]))
    h = points.transfer(Solver(compile_plan(points.network(network, query.frequencies), query)))
    rows = places(query, step.pairs, len(network.times))
    tables = [rows | {"magnitude_db": decibels(own), "phase_deg": np.angle(own, deg=True)} for own in h]
    notes = notes_on(~np.isfinite(h).all(keepdims=True).ravel())
    return StepResult(step, {"transfer": stacked(swept.name, swept.values, tables)}, notes=notes)
