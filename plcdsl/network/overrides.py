"""`--set`: other values for some `param`s, written into the text before it is checked.

So errors quote the value that was given, and `calibrated.plc` has it.
"""

import unicodedata
from collections.abc import Mapping
from pathlib import Path

from plcdsl.core.errors import PlcError, Source, refuse
from plcdsl.core.spelling import did_you_mean
from plcdsl.network.editing import edited
from plcdsl.network.names.includes import identity_of, included_by, read_source
from plcdsl.network.netlist import analyse
from plcdsl.network.records import Netlist
from plcdsl.syntax import tree
from plcdsl.syntax.parser import parse
from plcdsl.syntax.phrases import flat, spell


def read_with(path: Path, values: Mapping[str, str], disk: Path | None = None) -> Netlist:
    """As `read_netlist`, with these values for `param`s of the top level, in the netlist or its included files."""
    wanted = {line.name.text: line for line in (_statement(*setting) for setting in values.items())}
    files, known = {identity_of(path): (path, read_source(path))}, []
    held: dict[Path, Source] = {}
    for identity in (queue := list(files)):  # the list grows during the loop
        file, source = files[identity]
        params = [line for line in parse(source).statements if isinstance(line, tree.Param)]
        known += [line.name.text for line in params]
        edits = [(old.start, old.end, flat(spell(wanted[old.name.text]))) for old in params if old.name.text in wanted]
        if edits:
            held[identity] = Source(source.name, edited(source.text, edits, 0, len(source.text)))
        for other in included_by(source, file):
            if identity_of(other) not in files and other.is_file():
                files[identity_of(other)] = other, read_source(other)
                queue.append(identity_of(other))
    for name in wanted.keys() - known:
        hint = did_you_mean(name, known) or "it takes a `param` of the top level, in the netlist or a file of yours"
        raise refuse(f"`--set` names `{name}`, but `{path}` has no such `param`", hint=hint)
    own = held.pop(queue[0], files[queue[0]][1])
    analysis = analyse(own, path, editor=False, disk=disk, held=held)
    if analysis.netlist is None:
        raise PlcError(*analysis.diagnostics)
    for step in analysis.netlist.steps if held else ():
        if step.traits.stores and step.method != "stored":
            message = (
                f"`--set` changes `{next(iter(held.values())).name}`, which `calibrated.plc` would include unchanged"
            )
            raise refuse(message, step.span, "move the `param` to this file")
    return analysis.netlist


def _statement(name: str, value: str) -> tree.Param:
    source = Source("--set", f"param {name} {'' if value.lstrip().startswith('~') else '= '}{value}")
    line, *others = parse(source).statements
    if others or not isinstance(line, tree.Param) or line.name.text != unicodedata.normalize("NFC", name.strip()):
        raise refuse("this is not one name with one value", source.span(0, len(source.text)), 'write `drop="20 m"`')
    return line
