"""Reads a netlist with all that it includes, and finds the files that it names."""

import os
import re
import unicodedata
from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path

from plcdsl.core import limits
from plcdsl.core.encodings import decode
from plcdsl.core.errors import PlcError, Source, Span, refuse
from plcdsl.core.limits import too_deep
from plcdsl.core.spelling import listed
from plcdsl.network.names.error_report import Report
from plcdsl.syntax import tree
from plcdsl.syntax.parser import recover

_LIBRARY = "plcdsl/"  # an include that begins so names a file of the package's own
_recover_shipped = lru_cache(recover)  # A data set of new networks includes the same files thousands of times.


def read_source(path: Path, span: Span | None = None, room: int = limits.SOURCE_BYTES) -> Source:
    """The text of a netlist. `span` is the place that asks for it."""
    try:
        if span is not None and path.exists() and not path.is_file():
            raise refuse(f"`{path}` is not a file", span, "name a `.plc` file")
        with path.open("rb") as stream:
            data = stream.read(room + 1)
    except (OSError, ValueError) as error:
        hint = "a path is relative to the netlist that names it" if span else "check the path"
        raise refuse(f"cannot read `{path}`: {getattr(error, 'strerror', error)}".rstrip("."), span, hint) from None
    source = Source(str(path), decode(data).text.replace("\r\n", "\n").replace("\r", "\n"))
    if len(data) > room:
        raise _too_long(span or Span(source, 1))
    if damage := re.search("\0", source.text):
        raise refuse("this file is not text", source.span(*damage.span()), "save it with the encoding UTF-8")
    return source


def _too_long(span: Span) -> PlcError:
    message = f"this netlist is longer than {limits.SOURCE_BYTES // 10**6} MB, with what it includes"
    return refuse(message, span, "write what repeats as a `template`")


class Files:
    def __init__(
        self, report: Report, source: Source, path: Path, disk: Path | None, held: Mapping[Path, Source]
    ) -> None:
        """`held` is text to take in place of some files, by their identities."""
        self._report, self.disk, self._held = report, disk, held
        self._folders = {source: path.parent}
        self._room = limits.SOURCE_BYTES
        self.inputs = {identity_of(path): path}
        self.paths: dict[int, tuple[tree.String, Path]] = {}  # the relative ones in the netlist's own file
        self.source = source
        self.shipped: set[Source] = set()  # the files of the library
        self.statements: list[tree.Statement] = []
        self.file = self._read(source, [identity_of(path)])

    def locate(self, text: tree.String, *, is_input: bool = True) -> Path:
        """Where a path leads. Either slash separates folders, so that a netlist reads the same on every system."""
        if not text.text.strip() or re.search("[\0-\x1f\ud800-\udfff]", text.text):
            raise refuse("this is not a path", text.span, 'name a file, as in "survey.csv"')
        given = _as_path(text)
        path = self._folders[text.source] / given
        if self.disk and given.is_absolute():
            path = self.disk.joinpath(*given.parts[1:])
        if text.source is self.source and not given.is_absolute():
            self.paths[text.start] = text, path
        if is_input:
            self.add_input(path)
        return path

    def add_input(self, path: Path) -> None:
        self.inputs.setdefault(identity_of(path), path)

    def _read(self, source: Source, trail: list[Path]) -> tree.File:
        self._room -= len(source.text.encode(errors="replace"))
        try:
            if self._room < 0:
                raise _too_long(Span(source, 1))
            is_as_shipped = source in self.shipped and trail[-1] not in self._held
            file, diagnostics = _recover_shipped(source) if is_as_shipped else recover(source)
        except PlcError as error:
            raise self._report.stop(error) from None
        if diagnostics:
            self._report.add(*diagnostics)
            self._doubt(file.statements)
        for statement in file.statements:
            if isinstance(statement, tree.Include):
                try:
                    self._include(statement.path, trail)
                except PlcError as error:
                    self._report.intact, self._report.doubted = False, None
                    self._report.add(*error.diagnostics)
            elif isinstance(statement, tree.Step) and source is not self.source:
                self._report.error("an included file cannot hold steps", statement, "move it to the file that is run")
            else:
                self.statements.append(statement)
        return file

    def _include(self, text: tree.String, trail: list[Path]) -> None:
        path = _shipped(text) if text.text.startswith(_LIBRARY) else self.locate(text, is_input=False)
        identity = identity_of(path)
        if identity in trail:
            ring = " -> ".join(member.name for member in [*trail[trail.index(identity) :], identity])
            self._report.error(f"these files include each other: {ring}", text, "remove this `include`")
        elif len(trail) > limits.NESTING:
            raise self._report.stop(too_deep(text.span))
        elif identity not in self.inputs:
            if not path.exists() and _LIBRARY + text.text in _library():
                raise refuse(f"there is no file `{path}`", text.span, f'write "{_LIBRARY}{text.text}" for the library')
            source = self._held.get(identity) or read_source(path, text.span, self._room)
            self.inputs[identity], self._folders[source] = path, path.parent
            if text.text.startswith(_LIBRARY):
                self.shipped.add(source)
            self._read(source, [*trail, identity])

    def _doubt(self, statements: tuple[tree.Statement, ...]) -> None:
        """Notes the words of text that could not be parsed, since it may have declared any of them."""
        self._report.intact = False
        for statement in statements:
            if isinstance(statement, tree.WithBody):
                self._doubt(statement.body)
            elif isinstance(statement, tree.Broken) and "include" in statement.written.casefold():
                self._report.doubted = None
            elif isinstance(statement, tree.Broken) and self._report.doubted is not None:
                self._report.doubted.update(re.findall(r"\w+", unicodedata.normalize("NFC", statement.written)))


def _as_path(text: tree.String) -> Path:
    return Path(text.text.replace("\\", "/"))


def included_by(source: Source, path: Path) -> list[Path]:
    """The files that this netlist names in an `include`, as far as it can be read."""
    try:
        named = [line.path for line in recover(source)[0].statements if isinstance(line, tree.Include)]
    except PlcError:
        return []
    return [path.parent / _as_path(text) for text in named]


def file_of(source: Source) -> Path:
    """The name of a workbook's row has the sheet after it, in brackets."""
    return Path(re.sub(r"\[[^][]*\]$", "", source.name))


def identity_of(path: Path) -> Path:
    return Path(os.path.realpath(path))


def missing_include(model: str) -> str:
    """A hint that names the file of the library that declares this model, or nothing if none does."""
    for name, path in _library().items():
        if model in re.findall(r"^(?:type|model) (\w+)", path.read_text("utf-8"), re.MULTILINE):
            return f'add `include "{name}"`'
    return ""


@cache
def _library() -> dict[str, Path]:
    folder = Path(str(files("plcdsl.library"))) / "include"
    return {_LIBRARY + path.name: path for path in sorted(folder.glob("*.plc"))}


def _shipped(text: tree.String) -> Path:
    shipped = _library()
    if text.text not in shipped:
        raise refuse(f"the library has no `{text.text}`", text.span, f"it holds {listed(shipped, 'and')}")
    return shipped[text.text]
