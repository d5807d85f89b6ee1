"""What the headings of a table say together: which columns are readings, and which only derive from them."""

import re
from collections.abc import Callable
from dataclasses import replace

from plcdsl.measurements.headings import (
    LABELS,
    LEVELS,
    PARTS,
    PHASES,
    Heading,
    detector_of,
    form_of,
    is_limit,
    is_unit,
    read_heading,
)

_ANOTHER_QUANTITY = re.compile(
    r"loss|atten|swr|delay|dbm|db ?[µμu]|db/|admittance|conductance|susceptance|capacitance|inductance|current|power"
    r"|^\W*([ybgqd]|[lcrx][sp]?)\W*(\(.*\))?$|theta.y|[*^×] ?\w|^1 ?/",
    re.IGNORECASE,
)
IGNORED = "(ignored)"  # stands for the heading of a column that the netlist leaves out


def read_header(titles: list[str]) -> list[Heading]:
    headings = list(map(read_heading, titles))
    for rule in (_prefer_parameters, _prefer_ratios, _settle_impedance, _find_reference):
        headings = rule(headings)
    return _adopt_strangers(titles, headings)


def _without(headings: list[Heading], unwanted: Callable[[Heading], bool]) -> list[Heading]:
    return [
        Heading("foreign" if heading.is_magnitude else "") if heading.role == "data" and unwanted(heading) else heading
        for heading in headings
    ]


def _readings(headings: list[Heading]) -> list[Heading]:
    return [heading for heading in headings if heading.role == "data" and heading.form not in PHASES]


def _prefer_parameters(headings: list[Heading]) -> list[Heading]:
    """Beside `s21_db`, a column `loss` or `X` is the user's own."""
    if any(not heading.indirect and heading.name[:1] != "Z" for heading in _readings(headings)):
        return _without(headings, lambda heading: heading.indirect)
    return headings


def _prefer_ratios(headings: list[Heading]) -> list[Heading]:
    """Levels are read only from a table of nothing else. They belong to no channel."""
    has_labels = any(heading.role in LABELS for heading in headings)
    if has_labels or any(heading.form not in LEVELS for heading in _readings(headings)):
        return _without(headings, lambda heading: heading.form in LEVELS)
    return headings


def _settle_impedance(headings: list[Heading]) -> list[Heading]:
    """R and X count only together, and then |Z| repeats them. Beside a transmission loss, none is a load's."""
    losses = {heading.name for heading in headings if heading.form == "loss"}
    if losses == {"S21"}:
        return _without(headings, lambda heading: heading.name[:1] == "Z")
    parts = [heading for heading in headings if heading.name == "Z" and heading.form in PARTS]
    if len({heading.form for heading in parts}) < len(PARTS):
        return _without(headings, lambda heading: heading in parts and heading.indirect)
    if any(heading.indirect for heading in parts):
        return _without(headings, lambda heading: heading.name == "Z" and heading not in parts)
    return headings


def _find_reference(headings: list[Heading]) -> list[Heading]:
    """If only the first input has no phase, it is the reference, and the others are voltages relative to it."""
    inputs = [heading for heading in headings if heading.role == "data" and heading.channel and not heading.name]
    phased = {heading.channel for heading in inputs if heading.form in PHASES}
    unphased = {heading.channel for heading in inputs} - phased
    if not phased or unphased not in ({"1"}, {"a"}) or not phased <= {heading.channel for heading in _readings(inputs)}:
        return headings
    headings = _without(headings, lambda heading: heading in inputs and heading.channel in unphased)
    return [replace(heading, name="H") if heading in inputs else heading for heading in headings]


def _adopt_strangers(titles: list[str], headings: list[Heading]) -> list[Heading]:
    """If no reading is understood, the one or two columns beside the frequency are, unless they say otherwise.

    So are any number of columns that name a detector.
    """
    kept = [index for index, title in enumerate(titles) if title != IGNORED and not is_limit(title)]
    others = [index for index in kept if headings[index].role != "frequency"]
    strangers = [index for index in others if headings[index].role in ("", "foreign")]
    only_phases = all(headings[index].form in PHASES for index in others if index not in strangers)
    is_few = len(others) <= 2 or all(detector_of(titles[index]) for index in others)
    if not is_few or len(kept) - len(others) > 1 or not only_phases:
        return headings
    if any(_is_another_quantity(titles[index]) for index in strangers):
        return headings
    adopted = list(headings)
    for index in strangers:
        form = form_of(titles[index])
        adopted[index] = Heading("data", form if form in ("db", *PHASES) else "")
    return adopted


def _is_another_quantity(title: str) -> bool:
    units = re.findall(r"[(\[]([^()\[\]]*)[)\]]", title)
    return bool(_ANOTHER_QUANTITY.search(title)) or not all(map(is_unit, units))
