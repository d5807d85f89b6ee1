"""Runs a step once for each of its scenarios, and for each value of its swept `param`. The steps know of neither."""

from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from typing import Any, TypeAlias, cast

import numpy as np

from plcdsl.network.records import Step
from plcdsl.prediction.draws import Draws
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult
from plcdsl.results.studies import stacked

# Runs a plain step, whose progress fills the part of the whole between two fractions.
Run: TypeAlias = Callable[[Step, State, float, float], tuple[StepResult, State]]


@dataclass(frozen=True, eq=False)
class _AtValue(State):
    """Its points have one more column, for the swept `param`."""

    value: float = 0.0

    @property
    def best(self) -> Draws:
        return self._widened(super().best)

    def draws(self, scenario: str | None) -> Draws:
        return self._widened(super().draws(scenario))

    def _widened(self, draws: Draws) -> Draws:
        return replace(draws, x=np.column_stack([draws.x, np.full(len(draws.x), self.value)]))

    @property
    def truth(self) -> None:
        """The truth behind synthetic data has the declared value."""


def studied(step: Step, state: State, run: Run) -> tuple[StepResult, State]:
    if step.traits.scenarios == "together" or not (step.parts or step.swept):
        return run(step, state, 0.0, 1.0)
    steps = step.parts or (step,)
    parts = [_scenario(part, state, run, k / len(steps), 1 / len(steps)) for k, part in enumerate(steps)]
    return StepResult(step, summary=parts[0].summary, parts=tuple(parts)) if step.parts else parts[0], state


def _scenario(step: Step, state: State, run: Run, start: float, share: float) -> StepResult:
    if step.swept is None:
        return run(step, state, start, start + share)[0]
    netlist, swept = state.netlist, step.swept
    networks = ChainMap({step.scenario: netlist.swept[step.name, step.scenario]}, cast(Any, netlist.networks))
    state = replace(state, netlist=replace(netlist, networks=networks))
    if step.traits.values == "together":
        return run(step, state, start, start + share)[0]
    name, share = "link" if step.traits.rates else "transfer", share / len(swept.values)
    tables, notes = [], dict[str, None]()
    for k, value in enumerate(swept.values):
        at_value = _AtValue(**{each.name: getattr(state, each.name) for each in fields(state)}, value=value)
        one = replace(step, swept=None, options=swept.options[k])
        result = run(one, at_value, start + k * share, start + (k + 1) * share)[0]
        tables.append(result.tables[name])
        notes |= dict.fromkeys(result.notes)
    return StepResult(step, {name: stacked(swept.name, swept.values, tables)}, notes=tuple(notes))
