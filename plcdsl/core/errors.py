"""The one way to report bad input: a message, its place and how to mend it."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate
from typing import Literal

EXCERPT_WIDTH = 160


@dataclass(frozen=True)
class Source:
    """A netlist or a data file, under the name that the user gave it."""

    name: str
    text: str = field(repr=False)
    first_line: int = 1  # of a data file, only the line at fault is kept

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def line_starts(self) -> list[int]:
        return list(accumulate((len(line) + 1 for line in self.lines[:-1]), initial=0))

    def span(self, start: int, end: int, passes: str = "") -> "Span":
        """The stretch between two character offsets, up to the end of its first line."""
        line = bisect_right(self.line_starts, start)
        column = start - self.line_starts[line - 1]
        width = max(1, min(end - start, len(self.lines[line - 1]) - column))
        return Span(self, self.first_line + line - 1, column + 1, width, passes)


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one line. Lines and columns count from 1."""

    source: Source
    line: int
    column: int = 1
    width: int = 1
    passes: str = field(default="", compare=False)  # of the loops around it, as in `k = 2`

    def __str__(self) -> str:
        return f"{self.source.name}:{self.line}:{self.column}"


@dataclass(frozen=True)
class Diagnostic:
    message: str
    span: Span | None = None
    hint: str = ""
    level: Literal["error", "note"] = "error"  # a note stops nothing

    def __str__(self) -> str:
        if self.span is None:
            rows = [f"{self.level}: {self.message}", f"  {self.hint}"]
        else:
            excerpt, start, width = _excerpt(self.span)
            margin = " " * len(str(self.span.line))
            rows = [
                f"{self.level}: {self.message}",
                f"{margin}--> {self.span}",
                f"{margin} |",
                f"{self.span.line} | {excerpt}",
                f"{margin} | {' ' * start}{'^' * width} {self.hint}",
            ]
        return "\n".join(printable(row).rstrip() for row in rows).rstrip()


class PlcError(Exception):
    """Everything that is wrong with a netlist or its data."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics

    def __str__(self) -> str:
        return "\n\n".join(map(str, self.diagnostics))


def refuse(message: str, span: Span | None = None, hint: str = "") -> PlcError:
    """The error to raise for a single fault."""
    return PlcError(Diagnostic(message, span, hint))


def _excerpt(span: Span) -> tuple[str, int, int]:
    """The span's line, cut to a readable width, and the span's start and width in it."""
    lines, index = span.source.lines, span.line - span.source.first_line
    line = lines[index] if index < len(lines) else ""
    cut = max(0, span.column - 1 - EXCERPT_WIDTH // 2) if len(line) > EXCERPT_WIDTH else 0
    start = span.column - 1 - cut
    return line[cut : cut + EXCERPT_WIDTH], start, max(1, min(span.width, EXCERPT_WIDTH - start))


def printable(text: str) -> str:
    """Escapes control characters, so that a user's text cannot send commands to the terminal."""
    return "".join(character if character.isprintable() else " " for character in text)
