"""Transfer functions for each value of a swept `param`, which is one more column of the draws through one plan."""

from dataclasses import replace

import numpy as np

from plcdsl.network.records import Step
from plcdsl.plan.compiler import compile_plan
from plcdsl.prediction.channels.bands import notes_on
from plcdsl.prediction.channels.transfer import places, query_of, responses_of_each
from plcdsl.prediction.draws import Draws
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult
from plcdsl.results.studies import stacked


def at_value(draws: Draws, value: float) -> Draws:
    return replace(draws, x=np.column_stack([draws.x, np.full(len(draws.x), value)]))


def swept_results(step: Step, state: State, draws: Draws) -> StepResult:
    network, sweep, swept = state.netlist.networks[step.scenario], state.netlist.sweep, step.swept
    assert sweep is not None and swept is not None
    query = query_of(network, step.pairs, sweep)
    plan, rows = compile_plan(draws.network(network, sweep), query), places(query, step.pairs, len(network.times))
    curves, broken = responses_of_each(plan, [at_value(draws, value) for value in swept.values], step.pairs)
    tables = [rows | columns for columns in curves]
    notes = notes_on(broken) + (state.notes_on_band(sweep, "frequencies") if step.kind == "predict" else ())
    return StepResult(step, {"transfer": stacked(swept.name, swept.values, tables)}, notes=notes)
