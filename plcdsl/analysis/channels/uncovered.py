"""The band of a scenario that nobody measured.

A change uncovers what the data hardly saw, such as a cable's length behind a load that is now unplugged. A few such
unknowns then decide the whole curve, so one of them in its tail takes much of the curve out of a pointwise band. The
draws are least exact there too. So what the change adds to the band, in power, is enlarged; a slight one adds nothing.
"""

from dataclasses import replace

import numpy as np

from plcdsl.analysis.channels.transfer import query_of, responses
from plcdsl.analysis.draws import Draws
from plcdsl.analysis.state import State
from plcdsl.core.arrays import Floats
from plcdsl.network.records import Step
from plcdsl.plan.compiler import compile_plan
from plcdsl.results.records import StepResult

MARGIN = 2.0  # without it, one industrial plant in five has under 85 % of its curve in the band with two rooms off


def widened(result: StepResult, state: State, draws: Draws) -> StepResult:
    table, step = result.tables.get("transfer", {}), result.step
    if not state.fit or "lower_db" not in table:
        return result
    fit = state.fit.step
    if step.scenario in {fit.scenario, *(state.netlist.measurements[name].scenario for name in fit.measurements)}:
        return result
    mean, lower, upper = (np.asarray(table[name]) for name in ("magnitude_db", "lower_db", "upper_db"))
    before = _widths(replace(step, scenario=fit.scenario), state, draws)
    kept = before / np.where(upper > lower, upper - lower, np.inf) if len(before) == len(mean) else 0
    more = np.sqrt(1 + (MARGIN**2 - 1) * (1 - np.fmin(kept, 1) ** 2)) - 1
    ends = {
        "lower_db": lower - more * np.maximum(mean - lower, 0),
        "upper_db": upper + more * np.maximum(upper - mean, 0),
    }
    return replace(result, tables={**result.tables, "transfer": {**table, **ends}})


def _widths(step: Step, state: State, draws: Draws) -> Floats:
    """Of the step's bands; none if its scenario lacks one of its ports."""
    network, sweep = state.netlist.networks[step.scenario], state.netlist.sweep
    ports = {*network.transmitters, *network.receivers, None}
    if sweep is None or not all(ports.issuperset(pair) for pair in step.pairs):
        return np.empty(0)
    plan = compile_plan(draws.correctable(network), query_of(network, step.pairs, sweep))
    columns, _ = responses(plan, draws, step.pairs)
    return columns["upper_db"] - columns["lower_db"]
