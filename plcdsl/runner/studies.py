"""Runs a step once for each of its scenarios. With a swept `param`, it gets the network in which that is a column."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeAlias, cast

from plcdsl.network.records import Step
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult

# Runs a plain step, whose progress fills the part of the whole between two fractions.
Run: TypeAlias = Callable[[Step, State, float, float], tuple[StepResult, State]]


def studied(step: Step, state: State, run: Run) -> tuple[StepResult, State]:
    if step.traits.scenarios == "together" or not (step.parts or step.swept):
        return run(step, state, 0.0, 1.0)
    steps = step.parts or (step,)
    parts = [_scenario(part, state, run, k / len(steps), 1 / len(steps)) for k, part in enumerate(steps)]
    return StepResult(step, summary=parts[0].summary, parts=tuple(parts)) if step.parts else parts[0], state


def _scenario(step: Step, state: State, run: Run, start: float, share: float) -> StepResult:
    if step.swept:
        swept = {step.scenario: state.netlist.swept[step.name, step.scenario]}
        networks = ChainMap(swept, cast(Any, state.netlist.networks))
        state = replace(state, netlist=replace(state.netlist, networks=networks))
    return run(step, state, start, start + share)[0]
