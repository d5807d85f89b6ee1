"""Puts a syntax error into words."""

import re
from collections.abc import Collection

from plcdsl.core.errors import Diagnostic, Source
from plcdsl.core.spelling import did_you_mean, either
from plcdsl.syntax.layout import KEYWORDS, STRING_OR_COMMENT

_FOUND = re.compile(r"\w{1,60}|\+-|\*\*|//|\S|")
_BRACKET_OR_STRING = re.compile(rf"[][()]|{STRING_OR_COMMENT.pattern}")
_EXPECTED = {
    "NUMBER": "a value",
    "NAME": "a name",
    "STRING": "a path in quotes",
    **{f"_{word.upper()}": f"`{word}`" for word in ("from", "to", "at", "before", "on", "of", "during", "in")},
    "USING": "`using`",
    "AGAINST": "`against`",
    "_ARROW": "`->`",
    "_EQUALS": "`=`",
    "_COLON": "`:`",
    "_OPEN_BLOCK": "`{`",
    "_COMMA": "`,`",
    "CLOSE": "`)`",
    "CLOSE_LIST": "`]`",
    "_NEWLINE": "the end of the line",
}
_HINTS = {
    ";": "write one statement on each line",
    "//": "a comment starts with `#`",
    "'": 'text goes in double quotes, as in "survey.csv"',
    '"': "close the quotes on the same line",
    "+-": "`+-` stands once, at the top level of a value; give an inner unknown a name with `param`",
    "±": "`±` stands once, at the top level of a value; give an inner unknown a name with `param`",
    "~": "a prior stands once, at the top level of a value; give an inner unknown a name with `param`",
    "%": "`%` follows a number; for a remainder write `mod(a, b)`",
}
_FORMS = {
    "conductors": "conductors L, N",
    "sweep": "sweep log(start = 150 kHz, stop = 30 MHz, points = 200)",
    "mains": "mains ac(voltage = 230 V, frequency = 50 Hz)",
    "likelihood": "likelihood normal(sigma = 1 dB)",
    "fitted": 'fitted posterior("posterior.nc")',
    "seed": "seed 1",
    "include": 'include "other.plc"',
    "schedule": 'schedule "cables.xlsx"` or `schedule "meters.csv" : TEMPLATE',
    "param": "param NAME = value",
    "type": "type NAME = model(...)",
    "choice": "choice NAME = a | b",
    "ports": "ports [at NODES] [on CONDUCTORS] : resistor(R = 50 ohm)",
    "channel": "channel TRANSMITTERS -> RECEIVERS",
    "circuit": "circuit NAME { ... }` or `circuit NAME : template(...)",
    "scenario": "scenario NAME [: SCENARIO] { ... }",
    "for": "for NAME in 1..3 { ... }` or `for NAME in [a, b] { ... }",
    "replace": "replace PATHS : model(...)",
    "insert": "insert NAME before ELEMENT [on CONDUCTORS] : model(...)",
    "set": "set PATH = value",
    "nominal": "nominal PATH = value",
    "measurement": 'measurement NAME [of T -> X] [during SCENARIO] : file("...")',
    "survey": 'survey NAME [during SCENARIO] : folder("...", date = "2027-03-01")',
    **{word: f"{word} NAME(...) {{ ... }}" for word in ("model", "template")},
    **{word: f"{word} NAME, NAME, ..." for word in ("panel", "junction", "outlet")},
    **{word: f"{word} NAME from A to B [on CONDUCTORS] : model(...)" for word in ("cable", "series")},
    **{word: f"{word} NAME at A [on CONDUCTORS] : model(...)" for word in ("load", "transmitter", "receiver", "modem")},
    "noise": "noise NAME at A [on CONDUCTORS] : level(psd = -90 dBm/Hz)",
    "deploy": "deploy NAME of MODEMS -> GATEWAYS [during SCENARIOS] : plan(..., demand = 1 Mbit/s)",
    **{word: f"{word} NAME [of T -> X] [during SCENARIOS] [for PARAM in VALUES]" for word in ("simulate", "link")},
    "sensitivity": "sensitivity NAME [of T -> X] [during SCENARIO]",
    "suggest": "suggest NAME [of T -> X] [during SCENARIOS] [: sweeps(count = 3)]",
    **{
        word: f"{word} NAME [of T -> X] [during SCENARIO] [using MEASUREMENTS]"
        for word in ("calibrate", "search", "discover")
    },
    "compare": "compare NAME using MEASUREMENTS against MEASUREMENTS",
    "track": "track NAME [using SURVEYS]",
    "predict": "predict NAME [of T -> X] [during SCENARIOS] [against MEASUREMENTS] [for PARAM in VALUES]",
}


def describe(source: Source, text: str, start: int, position: int, expected: Collection[str]) -> Diagnostic:
    """The statement that begins at `start` in the joined text cannot go on at `position`."""
    found = next(_FOUND.finditer(text, position))[0]
    before = text[start:position].rstrip()
    place = position if found else start + len(before)
    span = source.span(place, place + len(found))
    if not before:
        if found == "}":
            return Diagnostic("this `}` closes nothing", span, "remove it")
        hint = (
            _HINTS.get(found) or did_you_mean(found, KEYWORDS) or "a statement goes on to a new line only in brackets"
        )
        return Diagnostic(f"no statement begins with `{found}`", span, hint)
    unclosed = _open_brackets(text, start, position)
    if unclosed and found in ("", "{", "}"):
        closing = ")" if text[unclosed[-1]] == "(" else "]"
        return Diagnostic("this bracket is never closed", source.span(unclosed[-1], 0), f"add `{closing}`")
    wanted = [words for terminal, words in _EXPECTED.items() if terminal in expected]
    wanted += ["`~`"] if {"_EQUALS", "TILDE"} <= set(expected) else []
    wanted += ["`|`"] if "_BAR" in expected and "_NEWLINE" not in expected else []
    wanted = wanted[:1] if "NUMBER" in expected else wanted
    message = f"expected {either(wanted)}, but " + (f"found `{found}`" if found else "the line ends")
    form = _FORMS.get(before.split(maxsplit=1)[0])
    is_hyphen = found == "-" and text[position - 1].isalnum() and {"SIGN", "_ARROW"}.isdisjoint(expected)
    follows_a_value = "SIGN" in expected and "NUMBER" not in expected
    if found == "*" and before.endswith("*"):
        hint = "write a power with `^`"
    elif found[:1].isdigit() and "NAME" in expected:
        hint = "a name cannot begin with a digit"
    elif found[:1].isdigit() and before[-1].isdigit():
        hint = "write a number without spaces"
    elif is_hyphen:
        hint = "a name holds only letters, digits and `_`"
    elif follows_a_value and (found == "(" or found[:1].isalnum()):
        hint = "put `,` between arguments, and an operator such as `*` between values"
    else:
        hint = "write arguments as `name = value, name ~ prior(...)`" if unclosed or not form else f"write `{form}`"
    return Diagnostic(message, span, _HINTS.get(found, hint))


def _open_brackets(text: str, start: int, end: int) -> list[int]:
    offsets: list[int] = []
    for mark in _BRACKET_OR_STRING.finditer(text, start, end):
        if mark[0] in "([":
            offsets.append(mark.start())
        elif mark[0] in ")]":
            del offsets[-1:]
    return offsets
