"""A belief as the tables `types` and `choices`: how likely each load's type and each option of the wiring is."""

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.core.space import Space
from plcdsl.inference.belief import Belief
from plcdsl.results.records import Column, Table, Truth

Rows = list[tuple[int, int]]  # a choice and one of its options


def choice_tables(
    space: Space, belief: Belief, truth: Truth | None, searched: Belief | None = None
) -> dict[str, Table]:
    """Switches are in neither. `searched` is the belief that settled what this one left fixed."""
    tables: dict[str, Table] = {}
    if loads := [index for index, choice in enumerate(space.choices) if not choice.is_switch and not choice.is_wiring]:
        tables["types"] = _table(space, loads, ("load", "type"), belief, truth, searched)
    if doubted := [index for index, choice in enumerate(space.choices) if choice.is_wiring]:
        tables["choices"] = table = _table(space, doubted, ("choice", "option"), belief, truth, searched)
        if not np.isnan(table["probability"]).any():
            del table["in_use"]  # which is only needed to show a guess
    return tables


def _table(
    space: Space,
    choices: list[int],
    headings: tuple[str, str],
    belief: Belief,
    truth: Truth | None,
    searched: Belief | None,
) -> dict[str, Column]:
    rows = [(index, option) for index in choices for option in range(len(space.choices[index].types))]
    table: dict[str, Column] = {
        headings[0]: np.array([space.choices[index].name for index, _ in rows]),
        headings[1]: np.array([space.choices[index].types[option] for index, option in rows]),
        "probability": _probabilities(rows, [belief, searched] if searched else [belief]),
        "in_use": np.array([belief.best_types[index] == option for index, option in rows]),
    }
    if truth:
        table["truth"] = np.array([truth.types[index] == option for index, option in rows])
    return table


def _probabilities(rows: Rows, beliefs: list[Belief]) -> Floats:
    """Each by the first belief that left its choice open, and NaN if none did."""
    return np.array(
        [
            next((np.mean(each.types[:, index] == option) for each in beliefs if index not in each.fixed), np.nan)
            for index, option in rows
        ]
    )
