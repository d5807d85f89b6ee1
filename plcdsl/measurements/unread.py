"""The one rule for what a reader does not understand: it is refused if it could change the result, and else noted."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from difflib import get_close_matches

import numpy as np

from plcdsl.core.arrays import Ints
from plcdsl.core.errors import PlcError
from plcdsl.core.spelling import listed
from plcdsl.measurements.datafile import DataFile

# Such a column tells the repeats of one reading apart.
_REPEATS = re.compile(r"(?<![a-z])(date|time|timestamp|datetime|repeat|repetition)(?![a-z])", re.IGNORECASE)
_MISSPELT = 0.82  # difflib's likeness of two words that differ by one letter in six


def title_of(titles: Sequence[str], index: int) -> str:
    """A column without a heading goes by its number."""
    return titles[index] if index < len(titles) and titles[index] else f"column {index + 1}"


def resembled_role(title: str, signs: Mapping[str, Iterable[str]]) -> str | None:
    """The first role with a sign among the heading's words, even a misspelt one."""
    words = re.findall(r"[^\W\d_]+|±", re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", title[:200]).casefold())
    for role, own in signs.items():
        for sign in own:
            if sign in words or (len(sign) > 5 and get_close_matches(sign, words, cutoff=_MISSPELT)):
                return role
    return None


def refuse_column(file: DataFile, line: int, title: str, cause: str, role: str = "ROLE") -> PlcError:
    hint = f'say what it holds with `columns({role} = "{title}")`, or give `ignore = ["{title}"]`'
    return file.refuse(f"the column `{title[:40]}` is not read, but {cause}", line, hint, title)


def refuse_sheet(file: DataFile, line: int, sheet: str, cause: str) -> PlcError:
    return file.refuse(cause, line, f'head it as the other sheets are, or give `ignore = ["{sheet}"]`')


def check_apart(file: DataFile, line: int, keys: Ints, lines: Ints, columns: Mapping[str, Ints]) -> None:
    """Rows with one key count as repeats of one reading, so no unread column may tell them apart."""
    order = np.argsort(keys, kind="stable")
    repeated = np.diff(keys[order]) == 0
    for title, codes in columns.items():
        if not _REPEATS.search(title) and (differs := repeated & (np.diff(codes[order]) != 0)).any():
            first, second = (file.source(number).first_line for number in lines[order[np.argmax(differs) :][:2]])
            raise refuse_column(file, line, title, f"nothing else tells row {first} from row {second}")


def codes_of(cells: Iterable[Hashable]) -> Ints:
    """Equal for equal cells."""
    return np.fromiter(map(hash, cells), np.int64)


def note_unread(file: DataFile, columns: Iterable[str], sheets: Iterable[str] = ()) -> None:
    named = {"column": list(dict.fromkeys(columns)), "sheet": list(sheets)}
    parts = [f"the {noun}{'s' * (len(own) > 1)} {listed(own, 'and')}" for noun, own in named.items() if own]
    if parts:
        hint = "name what counts with `columns(...)`, and the rest with `ignore = [...]`"
        file.note(f"is read without {', and '.join(parts)}", hint)
