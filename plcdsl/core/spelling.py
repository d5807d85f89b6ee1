"""Phrases for hints and summaries."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from itertools import islice

_CANDIDATES = 500  # enough for any netlist that a person typed, and quick for one that a program wrote


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """A hint that names the closest known word, or nothing if none is close."""
    folded = {name.casefold(): name for name in islice(known, _CANDIDATES) if name != word}
    matches = get_close_matches(word.casefold()[:100], folded, n=1)
    return f"did you mean `{folded[matches[0]]}`?" if matches else ""


def either(choices: Sequence[str], conjunction: str = "or") -> str:
    return f"{', '.join(choices[:-1])} {conjunction} {choices[-1]}" if len(choices) > 1 else "".join(choices)


def listed(names: Iterable[str], conjunction: str = "or") -> str:
    """Up to a dozen names, each in backticks."""
    quoted = [f"`{name}`" for name in islice(names, 13)]
    return either(quoted if len(quoted) < 13 else [*quoted[:12], "others"], conjunction)


def prefixed(value: float, unit: str, digits: int = 4) -> str:
    """Such as `1.8 MHz`."""
    value = float(f"{value:.{digits}g}")
    power = sum(value >= 1000**k for k in (1, 2, 3))
    return f"{value / 1000**power:.12g} {('', 'k', 'M', 'G')[power]}{unit}"


def per_cent(share: float) -> str:
    """Never rounded to 100 from below."""
    if 0.99 < share < 1:
        return "99 %"
    return f"{round(100 * share, 1 if share < 0.1 else 0):,g} %"


def chance(probability: float) -> str:
    """A probability in per cent. It is rounded down and never 100 %, since no model is certain."""
    return "over 99 %" if probability > 0.99 else f"{math.floor(round(100 * probability, 6))} %"
