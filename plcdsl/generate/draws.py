"""Random draws that are the same for a seed in every version of Python."""

import random
from collections.abc import Sequence
from typing import TypeVar

T = TypeVar("T")


def between(rng: random.Random, low: float, high: float) -> float:
    """Only `random()` is sure to give the same numbers in every version of Python."""
    return low + (high - low) * rng.random()


def one_of(rng: random.Random, items: Sequence[T]) -> T:
    return items[int(between(rng, 0, len(items)))]


def some_of(rng: random.Random, items: Sequence[T], count: int) -> list[T]:
    return sorted(items, key=lambda _: rng.random())[:count]


def load_type(rng: random.Random, types: Sequence[str], unknown: bool) -> str:
    drawn = one_of(rng, types)  # in either case, so that the cables stay the same
    return " | ".join(types) if unknown else drawn
