"""Tables as CSV, a run of rows at a time. One format string for many rows is twice as fast as `csv`."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plcdsl.results.records import Coded, Column, Table

ROWS_AT_A_TIME = 20_000


def csv_chunks(table: Table) -> Iterator[bytes]:
    yield (",".join(map(_text, table)) + "\n").encode()
    columns = [_cells(heading, column) for heading, column in table.items()]
    for start in range(0, len(next(iter(table.values()))), ROWS_AT_A_TIME):
        forms, cells = zip(*(column(slice(start, start + ROWS_AT_A_TIME)) for column in columns), strict=True)
        rows = (",".join(forms) + "\n") * len(cells[0])
        yield (rows % tuple(chain.from_iterable(zip(*cells, strict=True)))).encode()


def _cells(heading: str, column: Column) -> Callable[[slice], tuple[str, list[Any]]]:
    """Gives the format and the values of some rows. What repeats is spelled only once."""
    if isinstance(column, Coded):
        form, values = _formatted(heading, np.asarray(column.values))
        spelled, codes = np.array([form % value for value in values], object), column.codes
        return lambda rows: ("%s", spelled[codes[rows]].tolist())
    return lambda rows: _formatted(heading, np.asarray(column[rows]))


def _formatted(heading: str, values: NDArray[Any]) -> tuple[str, list[Any]]:
    if values.dtype.kind == "b":
        return "%s", np.where(values, "true", "false").tolist()
    if values.dtype.kind in "iu":
        return "%d", values.tolist()
    if values.dtype.kind != "f":
        return "%s", [_text(str(value)) for value in values]
    # Nine decimals of a decibel or a degree hold a response to a relative 1e-10. Adding 0 drops the sign of −0.
    form, values = ("%.9f", values.round(9) + 0.0) if heading.endswith(("_db", "_deg")) else ("%.12g", values + 0.0)
    if np.isnan(values).any():
        return "%s", ["" if value != value else form % value for value in values.tolist()]
    return form, values.tolist()


def _text(text: str) -> str:
    """A spreadsheet must not take it for a formula."""
    text = f"'{text}" if text.startswith(("=", "+", "-", "@", "\t", "\r")) else text
    return '"{}"'.format(text.replace('"', '""')) if any(mark in text for mark in ',"\n\r') else text
