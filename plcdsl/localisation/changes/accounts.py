"""A suspect is one kind of change in one part of the wiring. Fitted to a difference, it gives an account of that."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, TypeAlias

from plcdsl.core.arrays import Complexes, Ints
from plcdsl.localisation.changes.lines import Added
from plcdsl.localisation.changes.scales import Scales, Target

Kind: TypeAlias = Literal["load", "branch", "joint", "cable"]
# Prior probabilities, given that something has changed. All are estimates.
CAME, WENT, SWITCHED, SPUR, TAP = 0.25, 0.2, 0.1, 0.03, 0.02
LOOSE_ELEMENT, LOOSE_CABLE, DAMAGE, AGEING, WARMTH = 0.1, 0.1, 0.1, 0.05, 0.05


@dataclass(frozen=True)
class Place:
    kind: Kind
    node: str  # the nearest
    element: str = ""
    distance: float = math.nan  # metres from a cable's `from` end

    @property
    def name(self) -> str:
        return self.element or self.node


@dataclass(frozen=True, eq=False)
class Account:
    place: Place
    words: str
    cost: float  # in nats, of what it leaves, of its figures and of its prior
    effect: Complexes  # on the traces
    errors: Ints  # each trace's ε
    added: list[Added]
    is_slight: bool = False  # too small to be a fault


# It takes the radians of line, at the highest frequency, between the places that it tries along a cable.
Suspect: TypeAlias = Callable[[Scales, Target, float], Iterator[Account]]


def rounded(amount: float) -> str:
    return f"{float(f'{amount:.2g}'):g}"
