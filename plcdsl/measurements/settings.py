"""What the lines above a table say of it: `! FREQ UNIT Hz`, `Meas Type,S21`, `"MEASURE PARAMETER: R-X"`."""

import re
from dataclasses import replace

from plcdsl.measurements.headings import LEVELS, PHASES, UNSAID, Heading, level_name, read_heading
from plcdsl.measurements.numbers import read_number

Settings = dict[str, str]

_KEYS = {
    "frequency_unit": r"freq(?:uency)? units?|x[- ](?:axis )?units?",
    "format": r"data unit|format",
    "level_unit": r"(?:y[- ](?:axis )?|amplitude )units?",
    "pair": r"measure parameter",  # two quantities, of which trace A holds the first and B the second
    "parameter": r"meas type|measurement|parameter",
    "trace": r"trace(?=:)",
    "stop": r"stop frequency",
    "points": r"number of points",
    "rbw": r"(?:rbw|res(?:olution|\.)? ?(?:bw|bandwidth))(?= ?[(\[]|[\s\",;:=]+\d)(?: ?[(\[]\w+[)\]])?",
    "detector": r"detector(?: type)?",
    "output": r"dut output source\d?",  # an oscilloscope's Bode plot, which is relative to another input
}
_SETTING = re.compile(
    rf"""[\s"!#%]*(?:{"|".join(f"(?P<{key}>{words})" for key, words in _KEYS.items())})[\s",;:=]+""", re.IGNORECASE
)
_OF_THE_FILE = ("frequency_unit", "level_unit", "pair", "rbw")  # the others are stated again for each table
_SECOND_OF_PAIR = re.compile(r"\b(?=(?:phase|theta|θz?|imag\w*|x)\b)", re.IGNORECASE)
_UNREADABLE_FORMAT = re.compile(r"swr|delay|dbm|db[µμu]|real|imag|^n?s$", re.IGNORECASE)
UNREADABLE = "other"  # the form of a column that holds some other quantity


def read_settings(notes: list[str], earlier: Settings) -> Settings:
    """`earlier` are those of the table before."""
    settings = {key: value for key, value in earlier.items() if key in _OF_THE_FILE}
    for note in notes:
        if (found := _SETTING.match(text := note[:200].replace("\u00a0", " "))) and found.lastgroup:
            cell = re.split(r'[";\t]|,(?!\d)', text[found.end() :])[0]
            settings[found.lastgroup] = " ".join(cell.split())
            if found.lastgroup == "rbw":  # its unit may stand in the key, or in a cell of its own
                settings["rbw"] = text
        elif (title := read_heading(text.strip(' \t\n",;!#%'))).name and not title.indirect:  # such as `S21 Log Mag`
            settings.setdefault("parameter", title.name)
    return settings


def bandwidth_of(settings: Settings, mark: str) -> float | None:
    """The resolution bandwidth in hertz, which is the unit unless another is named."""
    found = re.search(r"\d+(?:[.,]\d+)*(?:e[-+]?\d+)?", text := settings.get("rbw", "").lower())
    if found is None:
        return None
    unit = re.search(r"([kmg]?)hz", text)
    width = read_number(found[0], mark) * 1000.0 ** " kmg".index(unit[1] or " " if unit else " ")
    return width if width > 0 else None


def complete(heading: Heading, settings: Settings) -> Heading:
    """A heading with what it leaves to the settings."""
    named = bool(heading.name[:1].strip())
    if "pair" in settings and not named:
        return _of_pair(heading, settings)
    parameter = settings.get("parameter", "")
    if not named and (name := "H" if "output" in settings else read_heading(parameter).name) not in ("P", "PSD"):
        heading = replace(heading, name=name + heading.name)
    if heading.form not in UNSAID:
        return heading
    for key in ("format", "level_unit"):
        stated = read_heading(settings.get(key, ""))
        if stated.form in LEVELS:
            return as_level(heading, stated.form)
        if _UNREADABLE_FORMAT.search(settings.get(key, "")):
            return replace(heading, form=UNREADABLE)
        says_scale_only = key == "format" and "level_unit" in settings and not heading.name
        if stated.form not in UNSAID and not says_scale_only:
            return replace(heading, name=heading.name or stated.name, form=_in_degrees(stated.form))
    return replace(heading, form=UNREADABLE) if settings.get("level_unit") else heading


def as_level(heading: Heading, form: str) -> Heading:
    return replace(heading, name=level_name(form) + " memory" * heading.name.endswith("memory"), form=form)


def _of_pair(heading: Heading, settings: Settings) -> Heading:
    """Such a trace stands in the column of real parts. Its `FORMAT` is only the scale of the screen."""
    halves = [read_heading(half) for half in _SECOND_OF_PAIR.split(settings["pair"], maxsplit=1)]
    half = dict(zip("AB", halves, strict=False)).get(settings.get("trace", "").upper())
    understood = len(halves) == 2 and all(half.role == "data" for half in halves) and halves[0].name
    if half is None or not understood or heading.form == "imaginary":
        return replace(heading, form=UNREADABLE)
    form = half.form or "linear"
    return replace(heading, name=halves[0].name + heading.name, form=_in_degrees(form))


def _in_degrees(form: str) -> str:
    """An instrument's phase is in degrees unless it says otherwise."""
    return "degrees" if form in PHASES and form != "radians" else form
