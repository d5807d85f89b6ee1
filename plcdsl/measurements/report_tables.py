"""Tables of what modems report: signal-to-noise ratios or bits, for each carrier or for each link."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plcdsl.core.arrays import Floats, Ints
from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.headings import is_hertz, read_heading, words_of
from plcdsl.measurements.numbers import decimal_mark, doubtful_mark, looks_numeric, read_column, split_unit
from plcdsl.measurements.reports import AT_LEAST, AT_MOST, EXACT, ModemReport
from plcdsl.measurements.rows import DELIMITERS, split_row, trimmed
from plcdsl.measurements.traces import hertz_per_unit

_HEADINGS = {
    "snr": ("snr", "sinr", "s n", "signal to noise", "signal to noise ratio"),
    "bits": ("bits", "bit loading", "bits per carrier"),
    "carrier": ("carrier", "subcarrier", "sub carrier", "tone"),
    "transmitter": ("transmitter", "sender", "from", "tx"),
    "receiver": ("receiver", "to", "rx"),
    "meter": ("meter", "modem", "station", "node"),
    "mode": ("mode",),
}
_ROLES = {heading: role for role, headings in _HEADINGS.items() for heading in headings}
_FILLERS = "db", "in", "id", "name", "no", "nr", "number", "index"
_MISSING = re.compile(r"[-–—?]*|#?n/?a|nan|null|none|silent|time ?out|no (response|reply|answer|data)", re.IGNORECASE)
_BOUNDS = {"<": AT_MOST, "≤": AT_MOST, ">": AT_LEAST, "≥": AT_LEAST}
_COMMENT = re.compile(r'\s*"?(#(?!N/A|[A-Z/0]+[!?])|!)')
_SUMMARY = re.compile(r"(total|sum|mean|average|median)\W*", re.IGNORECASE)


@dataclass(frozen=True)
class _Header:
    line: int
    delimiter: str
    titles: list[str]
    columns: dict[str, int]  # by role


def read_report_table(file: DataFile, frequency_unit: str | None) -> ModemReport:
    found = [row for sheet in file.sheets() for row in _rows(file, sheet)]
    if not found:
        hint = "a report is a tone map, or a table with rows under a heading `snr_db` or `bits`"
        raise file.refuse_use("holds no tone map, and no column of SNR or bits", hint)
    header = found[0][0]
    if odd := next((other for other, _, _ in found if other.columns.keys() != header.columns.keys()), None):
        raise file.refuse("this table has other columns than the first", odd.line, "give each a file of its own")
    lines = [number for _, number, _ in found]
    cells = {role: [row[own.columns[role]] for own, _, row in found] for role in header.columns}
    written = cells["snr" if "snr" in cells else "bits"]
    bounds = np.array([_BOUNDS.get(cell[:1], EXACT) for cell in written])
    readings = ["" if _MISSING.fullmatch(cell) else re.sub(r"(?i)^[<>≤≥]=?|(db|bits?)$", "", cell) for cell in written]
    frequencies = [split_unit(cell)[0] for cell in cells.get("frequency", ())]
    mark = decimal_mark(frequencies, readings) or _mark_of(file, header, lines, frequencies)
    values = read_column(file, lines, readings, mark, thousands=False, optional=True)
    names: dict[str, list[str]] = {role: cells[role] for role in ("transmitter", "receiver", "meter") if role in cells}
    frequency = carrier = None
    if frequencies:
        numbers = read_column(file, lines, _present(frequencies), mark, thousands=True, optional=True)
        units = (_unit(own, cell) for (own, _, _), cell in zip(found, cells["frequency"], strict=True))
        scales = [hertz_per_unit(file, header.line, unit, frequency_unit) if unit != "" else 1 for unit in units]
        frequency = _placed(file, lines, values, numbers) * scales
    elif "carrier" in cells:
        numbers = read_column(file, lines, _present(cells["carrier"]), mark, thousands=True, optional=True)
        carrier = _whole(file, lines, _placed(file, lines, values, numbers))
    return ModemReport("snr" if "snr" in cells else "bits", values, bounds, np.array(lines), names, frequency, carrier)


def _rows(file: DataFile, lines: Iterator[tuple[int, str]]) -> Iterator[tuple[_Header, int, list[str]]]:
    """Those of one sheet, without titles, comments, totals, and the weaker modes of a channel with several."""
    header = None
    for number, line in lines:
        if again := _header(file, number, line):
            header = again
        elif header and not _COMMENT.match(line):
            cells = trimmed(split_row(file, number, line, header.delimiter, lines))
            if len(cells) > len(header.titles):
                hint = "with decimal commas, separate the columns by `;`"
                raise file.refuse(f"this row has more cells than the header's {len(header.titles)}", number, hint)
            is_prose = header.delimiter not in line and len(header.titles) > 1 and not looks_numeric(line)
            cells += [""] * (len(header.titles) - len(cells))
            own = {role: cells[index] for role, index in header.columns.items()}
            is_weaker = "snr" in own and own.get("mode", "").isdigit() and own["mode"] != "1"
            if is_hertz(own.get("frequency", "")):  # a row of units
                titles = [f"{title} {unit}" for title, unit in zip(header.titles, cells, strict=True)]
                header = _Header(header.line, header.delimiter, titles, header.columns)
            elif any(own.values()) and not (is_prose or is_weaker or any(map(_SUMMARY.fullmatch, cells))):
                yield header, number, cells


def _header(file: DataFile, number: int, line: str) -> _Header | None:
    if not re.search(r"(?i)snr|sinr|s/n|noise|bit", line) or line.count('"') % 2:
        return None
    for delimiter in (delimiter for delimiter in DELIMITERS if delimiter in line.strip()):
        titles = trimmed(split_row(file, number, line.lstrip("#! "), delimiter))
        roles = [_role(title) for title in titles]
        is_header = {"snr", "bits"} & set(roles) and len(set(roles) - {None}) > 1 and (delimiter != " " or all(roles))
        if is_header and not any(map(looks_numeric, titles)):
            if twice := next((role for role in roles if role and roles.count(role) > 1), None):
                raise file.refuse(f"two columns give the {twice}", number, "rename the one that does not count")
            return _Header(number, delimiter, titles, {role: index for index, role in enumerate(roles) if role})
    return None


def _role(title: str) -> str | None:
    if read_heading(title).role == "frequency":
        return "frequency"
    return _ROLES.get(" ".join(word for word in words_of(title) if word not in _FILLERS))


def _unit(header: _Header, cell: str) -> str | None:
    """Empty for a row without a frequency, and None if nothing states it."""
    if _MISSING.fullmatch(cell):
        return ""
    return split_unit(cell)[1] or read_heading(header.titles[header.columns["frequency"]]).form or None


def _mark_of(file: DataFile, header: _Header, lines: list[int], frequencies: list[str]) -> str:
    """Where no cell proves it. No modem has a carrier at thousands of kHz or MHz without some at less."""
    doubtful = next(
        ((line, cell) for line, cell in zip(lines, frequencies, strict=False) if re.search("[.,]", cell)), None
    )
    if doubtful is None or ("." in doubtful[1] and header.delimiter != ";"):
        return "."
    if _unit(header, doubtful[1]) == "mhz":
        return "," if "," in doubtful[1] else "."
    raise doubtful_mark(file, *doubtful)


def _present(cells: list[str]) -> list[str]:
    return ["" if _MISSING.fullmatch(cell) else cell for cell in cells]


def _placed(file: DataFile, lines: list[int], values: Floats, places: Floats) -> Floats:
    """Only a row without a reading may lack its carrier."""
    if (lost := np.isnan(places) & ~np.isnan(values)).any():
        raise file.refuse("this reading has no frequency or carrier", lines[np.argmax(lost)], "fill in every row")
    return places


def _whole(file: DataFile, lines: list[int], numbers: Floats) -> Ints:
    numbers = np.nan_to_num(numbers)
    if (wrong := (numbers != np.round(numbers)) | (abs(numbers) > 1e9)).any():
        hint = "if these are frequencies, head them `frequency_hz`"
        raise file.refuse("a carrier has a whole number", lines[np.argmax(wrong)], hint)
    return numbers.astype(np.int64)
