"""A fit's estimates, in sentences. An unknown that the data did not narrow is only counted."""

import math
from collections.abc import Iterator

import numpy as np

from plcdsl.core.space import Space
from plcdsl.results.records import StepResult

MOST_TOLD = 8
LEARNT = 0.5  # the narrowing from which an estimate owes more to the data than to its prior
PREFIXED_UNITS = "s", "Hz", "ohm", "F", "H", "W", "V", "A", "rad/s", "ohm/m", "F/m", "H/m", "S/m"
LEAST_PLAIN_M = 0.1  # a shorter length takes a prefix
PREFIXES = {-4: "p", -3: "n", -2: "µ", -1: "m", 0: "", 1: "k", 2: "M", 3: "G"}  # by power of 1000


def estimates(space: Space, result: StepResult) -> Iterator[str]:
    table = {heading: np.asarray(column) for heading, column in result.tables["parameters"].items()}
    of_network = np.isin(table["name"], np.array(space.names)[space.with_role("network")])
    learnt = np.flatnonzero(of_network & (table["narrowing"] >= LEARNT))
    at_edge = result.summary.verdict.at_edge if result.summary and result.summary.verdict else ()
    lengths_first = sorted(
        learnt, key=lambda row: (not table["name"][row].endswith(".length"), -table["narrowing"][row])
    )
    for row in lengths_first[:MOST_TOLD]:
        name, figures = table["name"][row], (table[key][row] for key in ("mean", "lower", "upper"))
        value, interval = _spelled(table["unit"][row], *figures)
        if name in at_edge:
            yield f"`{name}` is at the edge of its prior, so its true value may lie beyond."
        elif "too_narrow" in table and table["too_narrow"][row]:
            yield f"`{name}` is about {value}, with no interval."
        else:
            yield f"`{name}` is {value} (95 %: {interval})."
    if len(learnt) > MOST_TOLD:
        yield f"The data also narrowed {len(learnt) - MOST_TOLD:,} more; see Unknowns."
    if left := of_network.sum() - len(learnt):
        yield f"The data say little or nothing about {left:,} of the network's {of_network.sum():,} unknowns."


def _spelled(unit: str, mean: float, lower: float, upper: float) -> tuple[str, str]:
    """Such as `10.023 m` and `9.981 to 10.056`, with two digits of the interval's width."""
    size = max(abs(lower), abs(upper))
    power = 0
    if size and (unit in PREFIXED_UNITS or (unit == "m" and size < LEAST_PLAIN_M)):
        power = int(np.clip(math.log10(size) // 3, min(PREFIXES), max(PREFIXES)))
    mean, lower, upper = (value / 1000.0**power for value in (mean, lower, upper))
    decimals = max(0, 1 - math.floor(math.log10(upper - lower))) if upper > lower else 3
    value = f"{mean:.{decimals}f} {PREFIXES[power]}{unit.replace('ohm', 'Ω')}".strip()
    return value, f"{lower:.{decimals}f} to {upper:.{decimals}f}"
