"""`compare`: what changed between two surveys, on the network as the last fit has it."""

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plcdsl.core.spelling import chance, per_cent
from plcdsl.inference.belief import Progress
from plcdsl.localisation.changes.accounts import Account, rounded
from plcdsl.localisation.changes.echoes import echoes_table
from plcdsl.localisation.changes.explaining import Explainer, Explanation
from plcdsl.localisation.changes.probing import Probes
from plcdsl.localisation.changes.reach import reach
from plcdsl.localisation.changes.surveys import Difference, difference_of, paired
from plcdsl.localisation.changes.weighing import Weighing
from plcdsl.network.records import Step
from plcdsl.prediction.state import State
from plcdsl.results.records import StepResult, Table
from plcdsl.results.summary import Summary

LISTED, MENTIONED = 0.01, 0.1  # the least probability for a row, and for a sentence
MOSTLY = 0.7  # of the difference, under which the changes that were found may not be all


@dataclass(frozen=True)
class Row:
    change: int  # the rows of one change are its possible places
    account: Account
    probability: float


def compare(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    difference = difference_of(paired(step, state.netlist))
    network = state.netlist.networks[difference.traces[0].measurement.scenario]
    with np.errstate(all="ignore"):  # a suspect without a finite effect is dropped
        explainer = Explainer(network, state.best, difference)
        progress("trying each place", 0.3)
        found = explainer.explain()
        rows = [row for number, change in enumerate(found.changes, 1) for row in _rows(number, change)]
        if rows:
            notes = [*_on_changes(rows), *_on_what_is_left(found)]
        elif found.stray_db:
            notes = [f"CHANGED: the surveys differ by up to {found.stray_db:.2g} dB rms, but no place explains it."]
        else:
            notes = [
                "Nothing has changed, beyond noise and drift in the leads.",
                *_on_reach(difference, explainer.intact),
            ]
    tables = {"changes": _table(rows), "echoes": echoes_table(difference, explainer.intact)}
    summary = Summary(1, posterior=state.fit_name, changed=bool(rows or found.stray_db))
    return StepResult(step, tables, summary, notes=(*notes, *_on_footing(step, state))), state


def _rows(number: int, change: Weighing) -> list[Row]:
    """The likeliest first. Accounts of one kind at one node, or on one element, are one row."""
    groups: dict[tuple[str, str], list[Account]] = defaultdict(list)
    for account in change.accounts:
        groups[account.place.kind, account.place.name].append(account)
    odds = [sum(math.exp(change.accounts[0].cost - account.cost) for account in own) for own in groups.values()]
    rows = [Row(number, own[0], share / sum(odds)) for own, share in zip(groups.values(), odds, strict=True)]
    rows.sort(key=lambda row: -row.probability)
    return rows[:1] + [row for row in rows[1:] if row.probability >= LISTED]


def _table(rows: list[Row]) -> Table:
    places = [row.account.place for row in rows]
    return {
        "kind": np.array([place.kind for place in places], str),
        "node": np.array([place.node for place in places], str),
        "element": np.array([place.element for place in places], str),
        "distance_m": np.array([place.distance for place in places], float),
        "probability": np.array([row.probability for row in rows], float),
        "description": np.array([row.account.words.replace("`", "") for row in rows], str),
        "change": np.array([row.change for row in rows], np.int64),
    }


def _on_changes(rows: list[Row]) -> Iterator[str]:
    for index, row in enumerate(rows):
        account = f"{row.account.words} ({chance(row.probability)})"
        if index == 0 or rows[index - 1].change != row.change:
            yield f"CHANGED: {account}."
        elif row.probability >= MENTIONED:
            yield f"Or else {account}."


def _on_what_is_left(found: Explanation) -> Iterator[str]:
    if found.stray_db and found.explained < MOSTLY:
        yield (
            f"That explains only {per_cent(found.explained)} of the difference, so do not rely on the place: "
            "more has changed, or the fit is poor there."
        )


def _on_reach(difference: Difference, probes: Probes) -> Iterator[str]:
    if probes.lines:
        ohms, farads = reach(difference, probes)
        if math.isfinite(ohms + farads):
            joint, load = rounded(ohms), rounded(1e12 * farads)
            yield f"At nine places in ten, a joint of {joint} Ω or a load of {load} pF would have shown."
        else:
            yield "Over a tenth of the wiring lies out of these sweeps' sight."


def _on_footing(step: Step, state: State) -> Iterator[str]:
    if state.fit is None:
        return
    name, fitted = state.fit.step.name, set(state.fit.step.measurements)
    if not fitted.issuperset(step.measurements):
        yield f"It takes the network of `{name}` for that of the earlier survey, which that fit did not see."
    scenarios = {state.netlist.measurements[each].scenario for each in (*step.measurements, *step.later)}
    if len(scenarios) == 1 and fitted.issuperset(step.measurements) and fitted.intersection(step.later):
        yield f"`{name}` was fitted to both surveys, so a change spoils it. Give it only the earlier one, with `using`."
