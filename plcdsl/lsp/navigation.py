"""Hover and go to definition."""

import re

from lsprotocol import types

from plcdsl.core.errors import Span
from plcdsl.lsp.document import Document
from plcdsl.network.names.error_report import Reference
from plcdsl.network.values.priors import describe_prior
from plcdsl.network.values.quantities import show

_MOST_UNKNOWNS = 12
_REST_OF_NAME = re.compile(r"\w*[ =]*")  # from an argument's name to its value


def definition(document: Document, offset: int) -> types.Location | None:
    reference = _reference(document, offset)
    return document.location(reference.definition) if reference and reference.definition else None


def hover(document: Document, offset: int) -> types.Hover | None:
    reference = _reference(document, offset)
    lines = ([reference.hover] if reference else []) + _unknowns(document, offset, reference)
    if not lines:
        return None
    # Indented text is a block of code, which nothing in a netlist can end.
    text = "\n".join(f"    {line}" for line in "\n\n".join(lines).splitlines())
    place = document.range(reference.use) if reference else None
    return types.Hover(types.MarkupContent(types.MarkupKind.Markdown, text), place)


def _reference(document: Document, offset: int) -> Reference | None:
    def touches(span: Span) -> bool:
        if span.source is not document.source:
            return False
        start = document.source.line_starts[span.line - 1] + span.column - 1
        return start <= offset <= start + span.width

    return next((reference for reference in document.analysis.references if touches(reference.use)), None)


def _unknowns(document: Document, offset: int, reference: Reference | None) -> list[str]:
    """The priors of what a name owns, or of the value under the cursor. They are known once the netlist is sound."""
    netlist, root = document.analysis.netlist, document.analysis.root
    if netlist is None or netlist.origins is None or root is None:
        return []
    declared = reference.definition if reference else None
    owners = {symbol.path for symbol in root.contents() if declared and symbol.name.span == declared}
    after_name = next(_REST_OF_NAME.finditer(document.source.text, offset)).end()
    rows = []
    for unknown, value, unit in zip(netlist.space.unknowns, netlist.origins.values, netlist.origins.units, strict=True):
        here = (
            value
            and value.source is document.source
            and (value.start <= offset <= value.end or value.start == after_name)
        )
        if here or owners & {unknown.name, unknown.owner}:
            rows.append(f"{unknown.name} = {show(unknown.nominal, unit)} ~ {describe_prior(unknown.prior, unit)}")
    if len(rows) > _MOST_UNKNOWNS:
        rows[_MOST_UNKNOWNS:] = [f"and {len(rows) - _MOST_UNKNOWNS} more"]
    return ["\n".join(rows)] if rows else []
