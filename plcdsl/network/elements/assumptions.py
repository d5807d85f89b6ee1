"""A value that depends on choices, as a list of mutually exclusive cases. The nominal case always comes first."""

from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias, TypeVar

from plcdsl.core import limits
from plcdsl.core.errors import refuse
from plcdsl.core.space import Choice
from plcdsl.syntax import tree

T = TypeVar("T")
U = TypeVar("U")

Assumed: TypeAlias = Mapping[Choice, int]  # the option that each of some choices takes
Cases: TypeAlias = Sequence[tuple[Assumed, T]]


def certain(value: T) -> Cases[T]:
    return (({}, value),)


def agree(first: Assumed, second: Assumed) -> bool:
    return all(first.get(choice, option) == option for choice, option in second.items())


def paired(first: Cases[T], second: Cases[U], where: tree.Node) -> Cases[tuple[T, U]]:
    """All pairs of cases whose options do not contradict each other."""
    found: list[tuple[Assumed, tuple[T, U]]] = []
    for assumed, left in first:
        found += [({**assumed, **more}, (left, right)) for more, right in second if agree(assumed, more)]
        check_count(found, where)
    return found


def together(groups: Iterable[Cases[T]], where: tree.Node) -> Cases[tuple[T, ...]]:
    """As `paired`, for any number."""
    found: Cases[tuple[T, ...]] = certain(())
    for group in groups:
        found = [(assumed, (*values, value)) for assumed, (values, value) in paired(found, group, where)]
    return found


def check_count(cases: Cases[T], where: tree.Node) -> None:
    if len(cases) > limits.CASES:
        message = f"the choices that bear on this element make more than {limits.CASES:,} cases"
        raise refuse(message, where.span, "give them fewer options, or name its conductors with `on`")
