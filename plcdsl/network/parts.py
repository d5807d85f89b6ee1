"""Checks a file that is only ever included, and so may use names that it does not declare, in its includer."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from plcdsl.core.errors import Diagnostic, PlcError, Source
from plcdsl.network.names.includes import file_of, identity_of, included_by, read_source
from plcdsl.network.netlist import Analysis, analyse
from plcdsl.syntax import tree

_NEARBY = ("*.plc", "../*.plc", "../*/*.plc", "../../*.plc", "../*/*/*.plc")  # from the part's folder
_MOST_NETLISTS = 2000  # that are searched for an `include`


def analyse_whole_or_part(source: Source, path: Path, *, editor: bool) -> tuple[Analysis, Path | None]:
    """The file's own analysis, unless it has errors and a netlist nearby includes it.

    Then it is that netlist's, with only the errors and notes that lie in the part or in the files that it names.
    """
    alone = analyse(source, path, editor=editor)
    if alone.netlist or not alone.root or any(isinstance(line, tree.Step) for line in alone.root.statements):
        return alone, None

    def own(found: tuple[Diagnostic, ...]) -> tuple[Diagnostic, ...]:
        return tuple(each for each in found if each.span and identity_of(file_of(each.span.source)) in alone.inputs)

    attempts: list[tuple[Analysis, Path | None]] = []
    for includer, text in _includers(path):
        whole = analyse(text, includer, editor=editor, held={identity_of(path): source})
        if whole.root and identity_of(path) in whole.inputs:
            netlist = whole.netlist and replace(whole.netlist, notes=own(whole.netlist.notes))
            attempts.append((replace(whole, netlist=netlist, diagnostics=own(whole.diagnostics)), includer))
            if not attempts[-1][0].diagnostics:
                return attempts[-1]
    return attempts[0] if attempts else (alone, None)


def _includers(part: Path) -> list[tuple[Path, Source]]:
    """The netlists that include it, at any depth, and that nothing includes in turn."""
    nearby = _nearby(part) if os.path.isfile(part) else {}
    reached, tops = [identity_of(part)], []
    for identity in reached:  # the list grows during the loop
        above = [other for other, (path, text) in nearby.items() if _includes(text, path, identity)]
        reached += [other for other in above if other not in reached]
        if not above and identity != reached[0]:
            tops.append(nearby[identity])
    return tops


def _includes(source: Source, path: Path, part: Path) -> bool:
    return part.name in source.text and part in map(identity_of, included_by(source, path))


def _nearby(part: Path) -> dict[Path, tuple[Path, Source]]:
    """By identity, the nearest first. Results' folders hold only copies."""
    found: dict[Path, tuple[Path, Source]] = {}
    for pattern in _NEARBY:
        with suppress(OSError):
            for path in sorted(islice(part.parent.glob(pattern), _MOST_NETLISTS - len(found))):
                identity = identity_of(path)
                if identity not in found and identity.parent.suffix != ".results" and os.path.isfile(path):
                    with suppress(PlcError):
                        found[identity] = path, read_source(path)
    return found
