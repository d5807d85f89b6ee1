"""What surrounds the cursor. A statement that is being typed seldom parses, so this reads the text before it."""

import re
from dataclasses import dataclass

from plcdsl.core.errors import Source
from plcdsl.syntax.layout import STRING_OR_COMMENT, join_lines

DIGITS = re.compile(r"\.?\d[\d.]*(?:[eE]\d+)?")
_PATH = re.compile(r"(?<![\w.])(?:\w+(?:\[[^][]*\])*\.)*\w*$")
_BRACE = re.compile(r"(?:\bfor\s+(\w+)\s+in\b[^\n{}]*)?\{|\}")
_CLOSED_STRING = re.compile(r'[^#].*["”“]')


@dataclass(frozen=True)
class Cursor:
    keyword: str  # of the statement; empty at its start
    before: str  # the statement up to the name in hand, without what closed brackets hold
    circuits: tuple[str, ...]  # the parts of the path in hand before its last dot
    callee: str  # the name before the innermost open bracket, if any
    arguments: str | None  # the text since that bracket; None outside brackets
    outermost: bool  # that bracket lies in no other
    variables: tuple[str, ...]  # of the loops around it


def read_cursor(source: Source, offset: int) -> Cursor | None:
    """None in a comment, in a string and in the digits of a number."""
    line = source.text[source.text.rfind("\n", 0, offset) + 1 : offset]
    if any(not _CLOSED_STRING.fullmatch(mark) for mark in STRING_OR_COMMENT.findall(line)):
        return None
    text = STRING_OR_COMMENT.sub('""', join_lines(Source(source.name, source.text[:offset])))
    statement = text[max(map(text.rfind, "\n{}")) + 1 :].lstrip()
    word = re.split(r"[^\w.]|\.\.", statement)[-1]
    if word.startswith(".") and (path := _PATH.search(statement)):  # a path that goes on after an index
        word = path[0]
    if DIGITS.fullmatch(word):
        return None
    if digits := DIGITS.match(word):
        word = word[digits.end() :]
    levels = [""]
    for piece in re.split(r"([][()])", statement.removesuffix(word)):
        if piece in (")", "]") and len(levels) > 1:
            levels.pop()
        levels[-1] += piece
        if piece in ("(", "["):
            levels.append("")
    inside = len(levels) > 1
    callee = re.split(r"\W", levels[-2][:-1].rstrip())[-1] if inside and levels[-2].endswith("(") else ""
    keyword = re.split(r"\W", levels[0])[0]
    circuits = tuple(word.split(".")[:-1])
    arguments = levels[-1] if inside else None
    return Cursor(keyword, "".join(levels), circuits, callee, arguments, len(levels) == 2, _variables(text))


def _variables(text: str) -> tuple[str, ...]:
    blocks: list[str | None] = []
    for mark in _BRACE.finditer(text):
        blocks = blocks[:-1] if mark[0] == "}" else [*blocks, mark[1]]
    return tuple(filter(None, blocks))
