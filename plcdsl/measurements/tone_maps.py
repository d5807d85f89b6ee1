"""HomePlug's tone maps, as `plctone`, `amptone` and `int6ktone` of open-plc-utils and `faifa` print them."""

import re
from collections.abc import Iterable

import numpy as np

from plcdsl.core.arrays import Ints
from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.reports import ModemReport

BITS_OF_CODES = 0, 1, 2, 3, 4, 6, 8, 10, 12
SLOTS = 6  # the most that a map has
# In the order of their codes. faifa has no name for the last.
_MODULATIONS = "no", "bpsk", "qpsk", "qam8", "qam16", "qam64", "qam256", "qam1024", "unknown"
# The carrier and a number for each slot. Their mean square may follow, after a space or as one more cell, and its bar.
_WITH_COMMAS = re.compile(r'[\s",;]*(\d{1,4}(?:[ "]*[,;\t][ "]*\d{1,3})+)( +\d{3})?[\s"#,;]*')
_WITH_SPACES = re.compile(r'[\s"]*(\d{1,4}(?: +\d\d?){6})( +\d{3})?[\s"#,;]*')
_SIGN = re.compile(r'#|^[\s",;]*000|[,;\t]\d+ \d{3}[\s",;]*$')  # that tells these rows from a table's
_FAIFA = re.compile(r"\W*modulation\s+for\s+carrier:?\s*\d+\s*:(.*)", re.IGNORECASE)
_NEXT_MAP = re.compile(r"\W*(frame|tone\s+map\s+slot):", re.IGNORECASE)

Lines = list[tuple[int, str]]


def is_tone_map(lines: Iterable[str]) -> bool:
    return any(_FAIFA.match(line) or (_SIGN.search(line) and _row(line)) for line in lines)


def read_tone_map(file: DataFile, form: str | None) -> ModemReport | None:
    """None for another kind of file. `form` says whether `plctone` printed `codes` or `bits`."""
    lines = [(number, line.rstrip()) for number, line in file.lines() if line.strip(' \t\n,;"')]
    if not is_tone_map(line for _, line in lines):
        return None
    is_faifa = any(_FAIFA.match(line) for _, line in lines)
    return _report(file, _faifa(file, lines) if is_faifa else _plctone(file, lines, form))


def _faifa(file: DataFile, lines: Lines) -> list[tuple[Ints, Ints]]:
    """Its carriers' numbers repeat, so the lines are counted. A log may hold a map for each slot."""
    maps: list[list[tuple[int, int]]] = [[]]
    for number, line in lines:
        if found := _FAIFA.match(line):
            name = re.sub(r"\W", "", found[1]).lower()
            if name not in _MODULATIONS:
                raise file.refuse("this is no modulation of HomePlug AV", number, "save the tone map again")
            maps[-1].append((BITS_OF_CODES[_MODULATIONS.index(name)], number))
        elif _NEXT_MAP.match(line):
            maps.append([])
    return [(bits, numbers) for rows in maps if rows for bits, numbers in [np.array(rows).T]]


def _row(line: str) -> re.Match[str] | None:
    return _WITH_COMMAS.fullmatch(line) or _WITH_SPACES.fullmatch(line) if len(line) < 1000 else None


def _plctone(file: DataFile, lines: Lines, form: str | None) -> list[tuple[Ints, Ints]]:
    """The summaries of `plctone -s` stand between its two bands, and hold nothing that the rows do not."""
    found = {number: row for number, line in lines if (row := _row(line))}
    rows = {number: [int(cell) for cell in re.findall(r"\d+", row[1])] for number, row in found.items()}
    for number in (number for number, row in rows.items() if len(row) != len(next(iter(rows.values())))):
        raise file.refuse("this row has another number of slots than the first", number, "save the map again")
    table, numbers = np.array(list(rows.values())), np.array(list(rows))
    order = np.argsort(table[:, 0], kind="stable")
    table, numbers = table[order], numbers[order]
    if (wrong := table[:, 0] != np.arange(len(table))).any():
        message = f"this should be carrier {np.argmax(wrong)}: one is missing or repeated"
        raise file.refuse(message, numbers[np.argmax(wrong)], "save one whole tone map in each file")
    slots = table[:, 1:]
    is_old = not any(row[2] for row in found.values()) and _ends_in_mean_square(slots, found.values())
    slots = slots[:, :-1] if is_old else slots
    if (form or _form_of(file, slots, is_old)) == "codes":
        if (wrong := (slots >= len(BITS_OF_CODES)).any(axis=1)).any():
            raise file.refuse("a modulation's code is at most 8", numbers[np.argmax(wrong)], "give `format = bits`")
        slots = np.array(BITS_OF_CODES)[slots]
    return [(bits, numbers) for bits in slots.T]


def _ends_in_mean_square(cells: Ints, rows: Iterable[re.Match[str]]) -> bool:
    """As in the tools' manual, where it is one more cell, with a bar."""
    is_no_slot = cells.shape[1] > SLOTS or cells[:, -1].max() > BITS_OF_CODES[-1]
    return cells.shape[1] > 1 and (bool(is_no_slot) or any("#" in row[0] for row in rows))


def _form_of(file: DataFile, slots: Ints, is_old: bool) -> str:
    """Up to 4 they are the same. No constellation has 5 or 7 bits, and codes would not skip 5.

    Today's tools print bits, and the manual has codes.
    """
    found = set(np.unique(slots).tolist())
    if is_old and found - {0} == {6}:
        raise file.refuse_use("may hold codes or bits", "give `format = codes` or `format = bits`")
    return "codes" if found & {5, 7} and max(found) < len(BITS_OF_CODES) else "bits"


def _report(file: DataFile, slots: Iterable[tuple[Ints, Ints]]) -> ModemReport:
    """A slot without any bit is not in use, unless all are so."""
    slots = list(slots)
    used = [(bits, lines) for bits, lines in slots if bits.any()] or slots
    if len({len(bits) for bits, _ in used}) > 1:
        raise file.refuse("this tone map is cut off", min(used, key=lambda slot: len(slot[0]))[1][-1], "save it again")
    bits, lines = map(np.concatenate, zip(*used, strict=True))
    carrier = np.tile(np.arange(len(used[0][0])), len(used))
    return ModemReport("bits", bits.astype(float), np.zeros_like(bits), lines, {}, carrier=carrier, is_tone_map=True)
