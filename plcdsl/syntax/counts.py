"""Refuses a netlist that is too large as it is written, which would take long to parse."""

import re
from itertools import islice

from plcdsl.core import limits
from plcdsl.core.errors import Source
from plcdsl.core.limits import too_many_parts, too_many_unknowns

_PRIOR = re.compile(r"[~±]|\+-")
_PART = re.compile(
    r"(?m)(?:^|\{)[ \t]*+((?:cable|series|load|transmitter|receiver|modem|noise|circuit)\b"
    r"|(?:panel|junction|outlet)\b([^\n{}]*))"
)


def check_counts(source: Source, joined: str) -> None:
    for mark in islice(_PRIOR.finditer(joined), limits.UNKNOWNS, None):
        raise too_many_unknowns(source.span(*mark.span()))
    parts = 0
    for mark in _PART.finditer(joined):
        parts += 1 + (mark[2] or "").count(",")
        if parts > limits.PARTS:
            raise too_many_parts(source.span(*mark.span(1)))
