"""The band of a scenario that nobody measured.

A change uncovers what the data hardly saw, such as a cable's length behind a load that is now unplugged. A few such
unknowns then decide the whole curve, so one of them in its tail takes much of the curve out of a pointwise band. The
draws are least exact there too. So what the change adds to the band, in power, is enlarged; a slight one adds nothing.
"""

import math
from dataclasses import replace

import numpy as np

from plcdsl.analysis.channels.transfer import query_of, responses
from plcdsl.analysis.draws import Draws
from plcdsl.analysis.state import State
from plcdsl.core.arrays import Floats
from plcdsl.core.errors import PlcError
from plcdsl.network.records import Step
from plcdsl.plan.compiler import compile_plan
from plcdsl.problem.channels import channel
from plcdsl.results.records import StepResult

MARGIN = 2.0  # without it, one industrial plant in five has under 85 % of its curve in the band with two rooms off


def widened(result: StepResult, state: State, draws: Draws) -> StepResult:
    table, step = result.tables.get("transfer", {}), result.step
    if not state.fit or "lower_db" not in table:
        return result
    known, names = state.netlist.measurements, (*state.fit.step.measurements, *state.fit.recalled)
    measured = [known[name].scenario for name in names if name in known] or [None]
    if step.scenario in measured:
        return result
    mean, lower, upper = (np.asarray(table[name]) for name in ("magnitude_db", "lower_db", "upper_db"))
    try:
        before = _widths_during(None if None in measured else measured[0], step, state, draws)
    except PlcError:  # a `table` that only the measured scenario has need not cover the sweep
        before = np.zeros(len(mean))
    kept = np.divide(before, upper - lower, out=np.ones(len(mean)), where=upper > lower)
    more = np.sqrt(1 + (MARGIN**2 - 1) * (1 - np.fmin(kept, 1) ** 2)) - 1
    ends = {
        "lower_db": lower - more * np.maximum(mean - lower, 0),
        "upper_db": upper + more * np.maximum(upper - mean, 0),
    }
    return replace(result, tables={**result.tables, "transfer": {**table, **ends}})


def _widths_during(scenario: str | None, step: Step, state: State, draws: Draws) -> Floats:
    """For each of the step's rows, the width of its band in another scenario; 0 if that lacks the channel."""
    own, other, sweep = state.netlist.networks[step.scenario], state.netlist.networks[scenario], state.netlist.sweep
    assert sweep is not None
    shapes = {pair: channel(own, *pair).shape for pair in step.pairs}
    widths = {pair: np.zeros((len(own.times), len(sweep) * math.prod(shape))) for pair, shape in shapes.items()}
    with_ports = (pair for pair in step.pairs if pair[0] in other.transmitters and pair[1] in other.receivers)
    if shared := [pair for pair in with_ports if channel(other, *pair).shape == shapes[pair]]:
        columns, _ = responses(compile_plan(draws.correctable(other), query_of(other, shared, sweep)), draws, shared)
        ends = np.cumsum([len(other.times) * widths[pair].shape[1] for pair in shared])
        for pair, rows in zip(shared, np.split(columns["upper_db"] - columns["lower_db"], ends[:-1]), strict=True):
            by_slot = rows.reshape(len(other.times), -1)
            widths[pair][:] = by_slot if len(other.times) == len(own.times) else by_slot.mean(axis=0)
    return np.concatenate(list(widths.values()), axis=None)
