"""The commands of an OpenDSS script that describe its wiring.

A script may also solve, plot, write files, load libraries and start programs. So the engine never sees the script
itself. It gets only these commands, spelt anew, on objects of a few classes that have no property of that kind.
"""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from plcdsl.core import limits
from plcdsl.core.encodings import decode
from plcdsl.core.errors import Source, Span, refuse

WIRING = {
    *("circuit", "vsource", "line", "linecode", "linegeometry", "linespacing", "wiredata", "cndata", "tsdata"),
    *("transformer", "xfmrcode", "load", "swtcontrol", "reactor"),
}
NAMED_ONLY = {"loadshape", "growthshape", "spectrum"}  # loads refer to them, but what they hold does not matter here
MOST_BYTES = 200_000_000  # of a script, with each file as often as it is redirected to
_ON_AN_OBJECT = "new", "edit", "batchedit", "select", "open", "close", "enable", "disable"
_BLOCK_COMMENT = re.compile(r"^[^\S\n]*/\*.*?(?:\*/[^\n]*|\Z)", re.MULTILINE | re.DOTALL)
_TOKEN = r"""(?:"([^"]*)"|'([^']*)'|\(([^)]*)\)|\[([^]]*)\]|((?:(?!//)[^\s,=!])+))"""
_COMMAND = re.compile(r"\s*(~|[^\s,=!]+)[\s,]*(=?)")
_OBJECT = re.compile(rf"(?:(?:object|element|file)\s*=\s*)?{_TOKEN}", re.IGNORECASE)


@dataclass
class Script:
    verbs: Sequence[str]  # the engine's, in its order, since a script may cut them short
    spellings: dict[str, str] = field(default_factory=dict)  # of objects' names, which the engine gives in lower case
    passed_over: dict[str, None] = field(default_factory=dict)  # classes, and commands that would change the wiring
    _active: str = ""  # the object that `~` goes on with; empty if that was passed over
    _room: int = MOST_BYTES

    def commands(self, path: Path, asked: Span | None = None, depth: int = 0) -> Iterator[tuple[str, Span]]:
        source, folder = self._read(path, asked), path.parent
        text = _BLOCK_COMMENT.sub(lambda comment: "\n" * comment[0].count("\n"), source.text)
        for number, line in enumerate(text.split("\n"), 1):
            if line.lstrip().startswith("//") or not (head := _COMMAND.match(line)):
                continue
            span, word, rest = Span(source, number, 1, len(line)), head[1].casefold(), line[head.end() :]
            verb = word if word in self.verbs else next((own for own in self.verbs if own.startswith(word)), "")
            if head[2] or verb not in ("redirect", "compile"):
                yield from ((command, span) for command in self._spelt(head[1], "=" if head[2] else verb, rest))
                continue
            if depth == limits.NESTING:
                raise refuse("these files redirect to each other without end", span, "take this line out")
            other = _located(folder, _first(rest)[0])
            yield from self.commands(other, span, depth + 1)
            folder = other.parent if verb == "compile" else folder

    def _spelt(self, word: str, verb: str, rest: str) -> Iterator[str]:
        if verb == "=":  # `length=5`, or `Line.a.length=5`
            target, _, name = word.rpartition(".")
            verb, rest = ("edit", f'"{target}" {name}={rest}') if target else ("~", f"{name}={rest}")
        if verb in ("more", "m", "~") and self._active:
            yield f"edit {self._active} {rest}"
        elif verb in ("clear", "clearall"):
            yield "clear"
        elif verb == "var":
            yield f"var {rest}"
        elif verb in ("remove", "reduce", "reconductor", "rephase", "connect", "disconnect"):
            self.passed_over[f"the command {verb}"] = None
        elif verb in _ON_AN_OBJECT:
            yield from self._on_an_object(verb, *_first(rest))

    def _on_an_object(self, verb: str, target: str, rest: str) -> Iterator[str]:
        kind, dot, name = target.partition(".")
        kind, name = (kind.casefold(), name) if dot else (self._active.strip('"').partition(".")[0], target)
        self._active, is_plain = "", name and '"' not in name
        if verb == "new":
            self.spellings.setdefault(name.casefold(), name)
        if kind in WIRING and is_plain:
            yield f'{verb} "{kind}.{name}" {rest}'
            self._active = '"vsource.source"' if kind == "circuit" else f'"{kind}.{name}"'
        elif kind in NAMED_ONLY and is_plain and verb == "new":
            yield f'new "{kind}.{name}"'
        elif verb == "new":
            self.passed_over[kind] = None

    def _read(self, path: Path, asked: Span | None) -> Source:
        try:
            if path.exists() and not path.is_file():
                raise refuse(f"`{path}` is not a file", asked)
            with path.open("rb") as stream:
                data = stream.read(self._room + 1)
        except (OSError, ValueError) as error:
            raise refuse(
                f"cannot read `{path}`: {getattr(error, 'strerror', error)}", asked, "check the path"
            ) from None
        self._room -= len(data) + 1000  # so that many empty files count too
        if self._room < 0:
            raise refuse(f"this script is longer than {MOST_BYTES // 10**6} MB", asked, "import a part of the grid")
        return Source(str(path), re.sub(r"\r\n?", "\n", decode(data).text).replace("\0", " "))


def _first(text: str) -> tuple[str, str]:
    """The first argument, without its quotes, and the rest."""
    found = _OBJECT.match(text)
    return (next(filter(None, found.groups()), ""), text[found.end() :]) if found else ("", "")


def _located(folder: Path, name: str) -> Path:
    """Most scripts come from Windows, where a path has backslashes and its case does not matter."""
    path = folder / name.replace("\\", "/")
    if os.path.exists(path):
        return path
    found = Path(path.anchor)
    for part in path.parts[bool(path.anchor) :]:
        names = os.listdir(found) if os.access(found, os.R_OK) and os.path.isdir(found) else []
        alike = (own for own in sorted(names) if own.casefold() in (part.casefold(), f"{part.casefold()}.dss"))
        found /= part if part in names else next(alike, part)
    return found
