"""Gathers a netlist's errors, so that they come in one go, and what an editor wants to know about its names."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from types import TracebackType
from typing import TypeVar

from plcdsl.core import limits
from plcdsl.core.errors import Diagnostic, PlcError, Source, Span, refuse
from plcdsl.syntax.tree import Node, Word

T = TypeVar("T")
R = TypeVar("R")


class Stop(Exception):
    """Checking cannot go on. The report says why."""


@dataclass(frozen=True)
class Reference:
    """A name in the text, where it is declared unless it is built in, and a few lines of plain text about it."""

    use: Span
    definition: Span | None
    hover: str


class Report:
    """`with report:` notes a `PlcError` and goes on. One without diagnostics follows from an error already noted."""

    def __init__(self, *, editor: bool = False) -> None:
        self.editor = editor
        self.references: dict[Span, Reference] = {}
        self.intact = True  # false once an error has lost text or wiring, so that missing names go unreported
        self.doubted: set[str] | None = set()  # the names that unread text may declare; None for all
        self.cut: set[tuple[str, int, int]] = set()  # the positions of the statements that close a cycle of templates
        self.notes: list[Diagnostic] = []  # on the data files
        self._sought: set[int] = set()
        self._remark = ""
        self._diagnostics: dict[tuple[Span | None, str], Diagnostic] = {}

    def __enter__(self) -> None:
        pass

    def __exit__(self, _: object, error: BaseException | None, traceback: TracebackType | None) -> bool:
        if isinstance(error, PlcError):
            self.add(*error.diagnostics)
        return isinstance(error, PlcError)

    def add(self, *diagnostics: Diagnostic) -> None:
        for diagnostic in diagnostics:
            span, message = diagnostic.span, diagnostic.message + self._remark
            if span and span.passes:  # only the first pass is reported, since the others mostly repeat it
                in_a_loop = replace(diagnostic, message=f"{message}, in the pass with {span.passes}")
                self._diagnostics.setdefault((span, ""), in_a_loop)
            else:
                self._diagnostics.setdefault((span, message), replace(diagnostic, message=message))
        if len(self._diagnostics) >= limits.ERRORS:
            raise Stop

    @contextmanager
    def noting(self, circumstance: str) -> Iterator[None]:
        """Adds this to the messages of the errors that are found meanwhile."""
        self._remark = f", {circumstance}"
        try:
            with self:
                yield
        finally:
            self._remark = ""

    def error(self, message: str, where: Node, hint: str) -> None:
        self.add(Diagnostic(message, where.span, hint))

    def stop(self, error: PlcError) -> Stop:
        self.add(*error.diagnostics)
        return Stop()

    def attempt(self, check: Callable[..., R], *arguments: object) -> R | None:
        with self:
            return check(*arguments)
        return None

    def each(self, check: Callable[[T], R], items: Iterable[T]) -> list[R]:
        """Checks every item, even after one has failed, and then fails if any did."""
        results, failed = [], False
        for item in items:
            try:
                results.append(check(item))
            except PlcError as error:
                self.add(*error.diagnostics)
                failed = True
        if failed:
            raise PlcError()
        return results

    def missing(self, message: str, where: Node, hint: str) -> PlcError:
        """The error for something that is absent, unless it may only have been lost to an earlier error."""
        return PlcError(Diagnostic(message, where.span, hint)) if self.intact else PlcError()

    def lack(self, message: str, where: Node, hint: str) -> None:
        self.add(*self.missing(message, where, hint).diagnostics)

    @property
    def clean(self) -> bool:
        return not self._diagnostics

    def excuses(self, word: Word) -> bool:
        """Whether a missing name needs no message, since unparsed text may declare it or it was reported before."""
        sought = id(word) in self._sought
        self._sought.add(id(word))
        return sought or self.doubted is None or word.text in self.doubted

    def refer(self, use: Node, definition: Node | None, hover: Callable[[], str]) -> None:
        if self.editor and use.span not in self.references:
            self.references[use.span] = Reference(use.span, definition.span if definition else None, hover())

    def diagnostics(self, first: Source) -> tuple[Diagnostic, ...]:
        """In the order of the text, beginning with this source."""

        def place(diagnostic: Diagnostic) -> tuple[bool, str, int, int]:
            span = diagnostic.span or Span(first, 0)
            return span.source.name != first.name, span.source.name, span.line, span.column

        return tuple(sorted(self._diagnostics.values(), key=place))


def placed(error: PlcError, where: Node) -> PlcError:
    """The error of a library model, which does not know its place."""
    return PlcError(*(replace(found, span=found.span or where.span) for found in error.diagnostics))


def repeated(name: Word, first: Node, remedy: str = "rename") -> PlcError:
    where = f"line {first.span.line}" + (f" of {first.source.name}" if first.source is not name.source else "")
    hint = f"the first is on {where}; {remedy} one of them"
    if name.passes and name.position == first.position:
        hint = "each pass declares it; put the loop's variable in an index, as in `socket[k]`"
    return refuse(f"`{name.text}` is declared twice", name.span, hint)
