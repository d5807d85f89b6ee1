"""Numbers as spreadsheets spell them: with a decimal point or comma, and perhaps with digits in groups."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.core.errors import PlcError
from plcdsl.measurements.datafile import DataFile

_SPACES = re.compile(r"(?<=\d)[ \u00a0\u202f'’](?=\d{3}(?!\d))")
_EITHER = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 150,000 may be 150 or 150000
_OTHER = {".": ",", ",": "."}
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}(\{other}\d{{2,3}})*\{other}\d{{3}}(\{mark}\d*)?")
    for mark, other in _OTHER.items()
}
_FULL_WIDTH = {ord(sign) + 0xFEE0: sign for sign in "0123456789+-.,"}
_PLAIN = {**_FULL_WIDTH, ord("−"): "-"}
_ACCOUNTED = re.compile(r"\(([\d.,]+)\)|([\d.,]+)-")  # a negative number in a spreadsheet's other formats
_WITH_UNIT = re.compile(r"(.*\d)\s*([^\W\d_]{1,7}(?:/Hz|/s)?|°)")
_EXPONENTIAL = r"[-+]?\d\.\d+e[-+]?\d+"
# A simulator's complex number: `(-7.5dB,-12°)`, or real and imaginary parts as `1.0e-01,-2.0e-01`.
_PAIR = re.compile(rf"\(([^(),]+dB),([^(),]+)\)|({_EXPONENTIAL}),({_EXPONENTIAL})", re.IGNORECASE)


def split_unit(cell: str) -> tuple[str, str]:
    found = _WITH_UNIT.fullmatch(cell.strip()) if len(cell) < 100 else None
    return (found[1], found[2]) if found else (cell, "")


def split_pair(cell: str) -> tuple[str, str] | None:
    found = _PAIR.fullmatch(cell.strip())
    return (found[1] or found[3], found[2] or found[4]) if found else None


def looks_numeric(cell: str) -> bool:
    return re.fullmatch(r"[-+]?[.,]?\d[\d.,'’\s]*([eE][-+]?\d+)?", _plain(cell)) is not None


def _plain(cell: str) -> str:
    text = cell.strip().translate(_PLAIN)
    return f"-{found[1] or found[2]}" if (found := _ACCOUNTED.fullmatch(text)) else text


def decimal_mark(frequencies: Iterable[str], readings: Iterable[str]) -> str | None:
    """The mark that some cell proves to be decimal. Of readings, only phases run into thousands, and not at once."""
    doubtful = (cell for cell in frequencies if not _EITHER.fullmatch(_plain(cell)))
    for cells in (readings, doubtful):
        for cell in cells:
            if marks := re.findall(r"[.,]", _plain(cell) if looks_numeric(cell) else ""):
                return marks[-1] if marks.count(marks[-1]) == 1 else _OTHER[marks[-1]]
    return None


def doubtful_mark(file: DataFile, line: int, cell: str) -> PlcError:
    message = f"the mark in `{cell}` may be decimal, or may separate thousands"
    return file.refuse(message, line, "save the numbers without separators of thousands", cell)


def read_number(cell: str, mark: str, thousands: bool = True) -> float:
    """NaN for what is no number. Without `thousands`, a lone mark of the other kind is no separator."""
    text = _SPACES.sub("", _plain(cell))
    if _GROUPED[mark].fullmatch(text) and (thousands or mark in text):
        text = text.replace(_OTHER[mark], "")
    elif mark not in text and not _EITHER.fullmatch(text) and (not thousands or "e" in text.lower()):
        text = text.replace(_OTHER[mark], mark)  # a cell that the spreadsheet kept as text
    try:
        return math.nan if _OTHER[mark] in text or "_" in text else float(text.replace(",", "."))
    except ValueError:
        return math.nan


def read_column(
    file: DataFile, lines: Sequence[int], cells: Sequence[str], mark: str, *, thousands: bool, optional: bool
) -> Floats:
    """Finite numbers. The empty cells of an optional column give NaN."""
    joined = "\0".join(cells)
    try:
        if _OTHER[mark] in joined or "_" in joined:
            raise ValueError
        values = np.array(joined.replace(",", ".").split("\0"), dtype=float)
    except ValueError:
        values = np.array([read_number(cell, mark, thousands) for cell in cells])
    for row in np.flatnonzero(~np.isfinite(values)).tolist():
        cell = cells[row].strip()
        if math.isfinite(read_number(cell, _OTHER[mark])):
            hint = f"write `{mark}` as the other rows do"
            raise file.refuse(f"`{cell[:40]}` has another decimal mark than the rest", lines[row], hint, cell)
        if cell or not optional:
            message = f"`{cell[:40]}` is not a number" if cell else "a value is missing from this row"
            raise file.refuse(message, lines[row], "write a finite number, or delete the row", cell)
    return values
