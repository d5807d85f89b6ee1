"""Impedances between pairs of terminals, from which loads, series elements and ports are put together."""

from collections.abc import Iterable
from functools import cache

from plcdsl.core.expressions import Expr, invert
from plcdsl.library.equivalent import Branch, Equivalent, Weights

# An impedance and the two terminals that it joins. None is an open circuit.
Joint = tuple[Expr | None, int, int]


@cache
def across(terminals: int, plus: int, minus: int) -> Weights:
    return tuple({plus: 1.0, minus: -1.0}.get(terminal, 0.0) for terminal in range(terminals))


def joined(terminals: int, joints: Iterable[Joint]) -> Equivalent:
    """Exact shorts become ties, exact opens are left out, and each distinct impedance is inverted once."""
    admittance = cache(invert)
    branches, ties = [], []
    for impedance, plus, minus in joints:
        if impedance is None:
            continue
        if impedance.value == 0:
            ties.append((plus, minus))
        elif admittance(impedance).value != 0:
            branches.append(Branch(admittance(impedance), across(terminals, plus, minus)))
    return Equivalent(tuple(branches), tuple(ties))
