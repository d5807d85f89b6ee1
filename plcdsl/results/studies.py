"""Steps with several scenarios or a swept `param`: their tables joined into one, and split again for reading."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from plcdsl.network.names.scopes import DECLARED
from plcdsl.results.records import Coded, Column, Run, StepResult, Table

SCENARIO = "scenario"
_OF_ALL_SCENARIOS = "fit", "repeaters", "filters"  # the tables that do not differ among them
_NAME_IN_A_FILE = 24  # letters


def stacked(heading: str, labels: Sequence[str] | Sequence[float], tables: Sequence[Table]) -> Table:
    """One table from several, with a first column that tells them apart. A column that one lacks is empty there."""
    lengths = [len(next(iter(table.values()))) for table in tables]
    joined: dict[str, Column] = {heading: Coded(np.array(labels), np.repeat(np.arange(len(tables)), lengths))}
    for name in dict.fromkeys(name for table in tables for name in table):
        is_text = next(np.asarray(_values(table[name])).dtype.kind == "U" for table in tables if name in table)
        blanks = (np.full(length, "" if is_text else np.nan) for length in lengths)
        joined[name] = _concatenated([table.get(name, blank) for table, blank in zip(tables, blanks, strict=True)])
    return joined


def joined(result: StepResult) -> StepResult:
    """A step of several scenarios with the tables, files and notes of all its parts."""
    if not result.parts:
        return result
    labels, tables = {part: part.step.scenario or DECLARED for part in result.parts}, {}
    for name in dict.fromkeys(name for part in result.parts for name in part.tables):
        having = [part for part in result.parts if name in part.tables]
        own = [part.tables[name] for part in having]
        tables[name] = own[0] if name in _OF_ALL_SCENARIOS else stacked(SCENARIO, [labels[p] for p in having], own)
    texts = {
        f"{number}-{label[-_NAME_IN_A_FILE:]}-{name}": text
        for number, (part, label) in enumerate(labels.items(), 1)
        for name, text in part.texts.items()
    }
    notes = tuple(dict.fromkeys(note for part in result.parts for note in part.notes))
    return replace(result, tables=tables, texts=texts, notes=notes)


def in_parts(run: Run) -> Run:
    """For people to read: each scenario of a step as a step of its own, with a name such as `rates[night]`."""
    steps = {}
    for name, result in run.steps.items():
        for part in result.parts:
            own = f"{name}[{part.step.scenario or DECLARED}]"
            steps[own] = replace(part, step=replace(part.step, name=own), space=result.space)
        if not result.parts:
            steps[name] = result
    return replace(run, steps=steps)


def _values(column: Column) -> object:
    return column.values if isinstance(column, Coded) else column


def _concatenated(columns: list[Column]) -> Column:
    """Coded columns stay coded, since there may be millions of rows."""
    coded = [column for column in columns if isinstance(column, Coded)]
    if len(coded) < len(columns):
        return np.concatenate([np.asarray(column) for column in columns])
    lists = [np.asarray(column.values) for column in coded]
    values, codes = np.unique(np.concatenate(lists), return_inverse=True)
    recoded = np.split(codes.astype(np.min_scalar_type(len(values))), np.cumsum([len(each) for each in lists])[:-1])
    return Coded(values, np.concatenate([new[column.codes] for new, column in zip(recoded, coded, strict=True)]))
