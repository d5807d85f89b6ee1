"""A quick pass before parsing: it finds comments, and joins lines that run on inside brackets."""

import re

from plcdsl.core import limits
from plcdsl.core.errors import Source
from plcdsl.core.limits import too_deep
from plcdsl.syntax.tree import Word

KEYWORDS = (
    "fitted",
    *("conductors", "sweep", "mains", "likelihood", "seed", "include", "param", "type", "model", "let", "template"),
    *("panel", "junction", "outlet", "cable", "series", "load", "transmitter", "receiver", "modem", "noise"),
    *("ports", "circuit", "for"),
    *("schedule", "choice", "channel", "scenario", "remove", "replace", "insert", "set", "nominal", "measurement"),
    "survey",
    *("simulate", "sensitivity", "calibrate", "search", "discover", "compare", "track", "suggest", "predict", "link"),
    "deploy",
)
STRING_OR_COMMENT = re.compile(r'["“„][^"“”\n]*["”“]?|#[^\n]*')

_MARKS = re.compile(r"(?=[#\n])(?:#[^\n]*|\s+)++|[][(){}]|" + STRING_OR_COMMENT.pattern)
_STATEMENT = re.compile(rf'(?:{"|".join(KEYWORDS)})[^\S\n]+(?!and\b|or\b)[\w"]')


def comments_in(source: Source) -> tuple[Word, ...]:
    """Each from its `#` to the end of its line, without trailing space."""
    found = ((mark.start(), mark[0].rstrip()) for mark in STRING_OR_COMMENT.finditer(source.text) if mark[0][0] == "#")
    return tuple(Word(source, start, start + len(text), text) for start, text in found)


def join_lines(source: Source) -> str:
    """The text with each statement on one line and without comments, at the same offsets.

    A bracket that is still open at a brace or at the next statement ends there, so that it spoils one statement only.
    """
    text, pieces = source.text, []
    copied = brackets = braces = 0
    for mark in _MARKS.finditer(text):
        first = mark[0][0]
        if first in "#\n":  # a whole run of comments and empty lines, of which one line break is left at most
            comment, line_break, rest = mark[0].partition("\n")
            if brackets and not _STATEMENT.match(text, mark.end()):
                line_break = " " * len(line_break)
            else:
                brackets = 0
            pieces += [text[copied : mark.start()], " " * len(comment), line_break, " " * len(rest)]
            copied = mark.end()
        elif first in "([)]":
            brackets = max(0, brackets + (1 if first in "([" else -1))
        elif first in "{}":
            brackets, braces = 0, max(0, braces + (1 if first == "{" else -1))
        if brackets > limits.NESTING or braces > limits.NESTING:
            raise too_deep(source.span(mark.start(), mark.end()))
    return "".join([*pieces, text[copied:]])
