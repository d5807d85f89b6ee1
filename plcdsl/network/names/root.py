"""The outermost scopes: the built-in loads, within them the library's files, and within those the user's own."""

from dataclasses import replace

from plcdsl.library.formulas import builtin_loads
from plcdsl.network.names.error_report import Report
from plcdsl.network.names.includes import Files
from plcdsl.network.names.labels import Label
from plcdsl.network.names.scopes import Scope, Unroll


def root_scope(report: Report, files: Files, unroll: Unroll) -> Scope:
    """A user's name hides the library's from the user alone, so the library may grow without breaking a netlist."""
    built_in = Scope(report, None, "file", Label(real=False), builtin_loads().statements)
    built_in.unroll = unroll
    library = Scope(report, built_in, "file", Label(), ())
    root = Scope(report, library, "file", Label(), ())
    root.positions = library.positions  # unknowns stand in the order of the text, with its includes written out
    library.foresee(statement for statement in files.statements if statement.source in files.shipped)
    root.foresee(statement for statement in files.statements if statement.source not in files.shipped)
    for statement in files.statements:
        (library if statement.source in files.shipped else root).declare([statement])
    for name, symbol in library.symbols.items():
        if symbol.kind == "param" and name in root.symbols and root.symbols[name].kind == "param":
            symbol.label = replace(symbol.label, path=f"plcdsl.{name}")
    return root
