"""From what a cell calls a thing to its name in the netlist."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import replace

from plcdsl.core import limits
from plcdsl.core.errors import refuse
from plcdsl.syntax.tree import Word

INDEXED = re.compile(r"[^\W\d]\w{0,99}(\[(0|[1-9]\d{0,14}|[^\W\d]\w{0,39})\]){1,3}")  # such as `socket[2]`


class Spelling:
    """The names of one kind. `DB-1` becomes `DB_1`, and `12` becomes `node_12`. Case and spaces make no difference."""

    def __init__(self, noun: str, declared: Iterable[str] = ()) -> None:
        self._noun = noun
        self._declared = dict.fromkeys(declared)
        self._names = {unicodedata.normalize("NFKC", name).casefold(): name for name in reversed(self._declared)}
        self._cells: dict[str, Word] = {}  # the first for each name

    def knows(self, cell: Word) -> bool:
        name = _joined(cell.text)
        return any(own.casefold() in self._names for own in (name, f"{self._noun}_{name}"))

    def name(self, cell: Word) -> Word:
        if INDEXED.fullmatch(cell.text) and cell.text.casefold() in self._names:
            return replace(cell, text=cell.text if cell.text in self._declared else self._names[cell.text.casefold()])
        text = re.sub(r"^(\d+)\.0$", r"\1", cell.text)  # some programs write all numbers with a point
        name = _joined(text)
        if not name or len(name) > limits.NAME_LENGTH or re.fullmatch(r"#[A-Z/0]+[!?]|#N/A", text):
            raise refuse(
                f"`{text[:40]}` is not a name", cell.span, f"give up to {limits.NAME_LENGTH} letters and digits"
            )
        name = name if name.isidentifier() else f"{self._noun}_{name}"
        if name not in self._declared:
            name = self._names.setdefault(name.casefold(), name)
        first = self._cells.setdefault(name, cell)
        if self._noun != "type" and _signs(first.text) != _signs(cell.text):  # `Floor -1` is not `Floor 1`
            message = f"`{first.text}` and `{cell.text}` would both be called `{name}`"
            raise refuse(message, cell.span, f"spell them alike if they are one {self._noun}, or else rename one")
        return replace(cell, text=name)


def _joined(text: str) -> str:
    return "_".join("".join(sign if f"_{sign}".isidentifier() else " " for sign in text).split())


def _signs(text: str) -> list[str]:
    return re.findall(r"[^\w\s]", text.replace("–", "-").replace("’", "'"))
