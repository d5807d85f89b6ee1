"""A line of any table, as cells."""

import csv
from collections.abc import Iterator
from itertools import chain

from plcdsl.measurements.datafile import DataFile

DELIMITERS = ("\t", ";", ",", "|", " ")  # a table's is the first that splits a line into its header
TITLE_ROWS = 200  # a header lies within so many rows of a sheet's top
FAILED_FORMULA = r"#(?:N/A|[A-Z/0]+[!?])"  # a spreadsheet's `#VALUE!` or `#DIV/0!`, which starts no comment


def trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1].strip():
        cells.pop()
    return [cell.strip() for cell in cells]


def split_row(
    file: DataFile, number: int, line: str, delimiter: str, following: Iterator[tuple[int, str]] | None = None
) -> list[str]:
    """A row's cells. A quoted cell may run on into the following lines."""
    if '"' not in line:
        return line.split() if delimiter == " " else line.rstrip("\n").split(delimiter)

    def rest() -> Iterator[str]:
        if following is not None:
            yield from (text for _, text in following)
            raise csv.Error

    try:
        return next(csv.reader(chain([line], rest()), delimiter=delimiter, skipinitialspace=True))
    except csv.Error:
        raise file.refuse("a quote in this row is never closed", number, "close it, or save the file again") from None
