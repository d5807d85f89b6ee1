"""Complex arithmetic on unknowns, frequency and time, in SI units: what all models are made of.

Build expressions with Python's operators and the functions here. Constants fold at once. Expressions may be thousands
of operations deep, so they compare by identity and are walked without recursion.
"""

from __future__ import annotations

import cmath
import math
from collections.abc import Callable, Container, Iterable, Iterator
from typing import Any, TypeAlias

from plcdsl.core.arrays import Complexes, Floats

# A line loses at least this many nepers, which keeps zero lengths and lossless resonances finite.
LEAST_LOSS = 1e-8


class Expr:
    """An operation on operands. A leaf, such as a `constant`, an `unknown` or a `table`, has a payload instead."""

    __slots__ = ("operands", "operation", "payload")
    __array_ufunc__ = None  # NumPy scalars defer to the operators below

    def __init__(self, operation: str, operands: tuple[Expr, ...] = (), payload: Any = None) -> None:
        self.operation, self.operands, self.payload = operation, operands, payload

    @property
    def value(self) -> complex | None:
        """The value of a constant, else None. An open circuit is an infinite constant."""
        return self.payload if self.operation == "constant" else None

    def __add__(self, other: Operand) -> Expr:
        other = constant(other)
        return self if other.value == 0 else other if self.value == 0 else apply("add", self, other)

    def __mul__(self, other: Operand) -> Expr:
        other = constant(other)
        if self.value == 1 or other.value == 1:
            return other if self.value == 1 else self
        if self.value == 0 or other.value == 0:
            return ZERO
        return apply("multiply", self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Expr:
        return self * -1

    def __sub__(self, other: Operand) -> Expr:
        return self + -constant(other)

    def __rsub__(self, other: Operand) -> Expr:
        return -self + other

    def __truediv__(self, other: Operand) -> Expr:
        return (
            apply("divide", self, other) if self.value is not None and constant(other).value else self * invert(other)
        )

    def __rtruediv__(self, other: Operand) -> Expr:
        return constant(other) / self

    def __pow__(self, other: Operand) -> Expr:
        return apply("power", self, other)


Operand: TypeAlias = Expr | complex


def constant(value: Operand) -> Expr:
    return value if isinstance(value, Expr) else Expr("constant", payload=complex(value))


def unknown(column: int) -> Expr:
    """The unknown in this column of the space."""
    return Expr("unknown", payload=column)


def switch(choice: int) -> Expr:
    """1 while the part that this choice guards is present, else 0. As the condition of `select` it costs nothing."""
    return Expr("switch", payload=choice)


def curve(name: str) -> Expr:
    """A function of frequency that the solver is given with each sample. It is 0 where it is given none."""
    return Expr("curve", payload=name)


def table(lookup: Callable[[Floats], Complexes]) -> Expr:
    """A measured function of frequency. A plan calls `lookup` once, with its frequencies; it may refuse them."""
    return Expr("table", payload=lookup)


def _principal(z: complex) -> complex:
    """Drops the sign of a zero imaginary part, which would pick the other side of a branch cut."""
    return complex(z.real, z.imag + 0.0)


# Comparisons and `mod` look at real parts. A condition is 1 or 0.
OPERATIONS: dict[str, Callable[..., complex]] = {
    "add": lambda a, b: a + b,
    "multiply": lambda a, b: math.inf if cmath.isinf(a) or cmath.isinf(b) else a * b,
    "divide": lambda a, b: 0 if cmath.isinf(b) else math.inf if cmath.isinf(a) else a / b,
    "invert": lambda a: 0 if cmath.isinf(a) else 1 / a if a else math.inf,
    "power": lambda a, b: _principal(a) ** b,
    "sqrt": lambda a: cmath.sqrt(_principal(a)),
    "exp": cmath.exp,
    "ln": lambda a: cmath.log(_principal(a)),
    "sin": cmath.sin,
    "cos": cmath.cos,
    "abs": abs,
    "mod": lambda a, b: a.real % b.real,
    "less": lambda a, b: a.real < b.real,
    "select": lambda condition, a, b: a if condition else b,
    "decay": lambda a: cmath.exp(-complex(max(a.real, LEAST_LOSS), a.imag)),
    "shunt_arm": lambda e, admittance: admittance * (1 - e) / (1 + e),
    "series_arm": lambda e, admittance: admittance * 2 * e / ((1 - e) * (1 + e)),
}


def apply(operation: str, *operands: Operand) -> Expr:
    """One of `OPERATIONS`. On constants without a value, such as ln 0, it raises ArithmeticError or ValueError."""
    nodes = tuple(map(constant, operands))
    if all(node.value is not None for node in nodes):
        return constant(OPERATIONS[operation](*(node.value for node in nodes)))
    if operation == "select" and nodes[0].value is not None:
        return nodes[1] if nodes[0].value else nodes[2]
    return Expr(operation, nodes)


def invert(a: Operand) -> Expr:
    """1 / a, which turns an exact short into an exact open and back."""
    return a.operands[0] if isinstance(a, Expr) and a.operation == "invert" else apply("invert", a)


def sqrt(a: Operand) -> Expr:
    return apply("sqrt", a)


def exp(a: Operand) -> Expr:
    return apply("exp", a)


def ln(a: Operand) -> Expr:
    return apply("ln", a)


def less(a: Operand, b: Operand) -> Expr:
    return apply("less", a, b)


def select(condition: Operand, a: Operand, b: Operand) -> Expr:
    return apply("select", condition, a, b)


def decay(nepers: Operand) -> Expr:
    """exp(−γl) along a line."""
    return apply("decay", nepers)


def arms(remaining: Operand, admittance: Operand) -> tuple[Expr, Expr]:
    """Yc tanh(γl/2) and Yc csch γl, from exp(−γl) and Yc. They are so common that each is one operation."""
    return apply("shunt_arm", remaining, admittance), apply("series_arm", remaining, admittance)


def walk(roots: Iterable[Expr], skip: Container[Expr] = ()) -> Iterator[Expr]:
    """Every node under the roots once, operands first, without entering those in `skip`."""
    seen: set[Expr] = set()
    stack = [(root, False) for root in roots]
    while stack:
        node, expanded = stack.pop()
        if expanded:
            yield node
        elif node not in seen and node not in skip:
            seen.add(node)
            stack.append((node, True))
            stack.extend((operand, False) for operand in node.operands)


def columns(roots: Iterable[Expr]) -> set[int]:
    """The unknowns that the expressions depend on."""
    return {node.payload for node in walk(roots) if node.operation == "unknown"}


def evaluate(root: Expr, values: Floats, frequency: float = 1e6, time: float = 0.0) -> complex:
    """One value, for checks at compile time."""
    leaves: dict[str, Callable[[Any], complex]] = {
        "constant": complex,
        "unknown": lambda column: complex(values[column]),
        "frequency": lambda _: complex(frequency),
        "time": lambda _: complex(time),
    }
    known: dict[Expr, complex] = {}
    for node in walk([root]):
        if node.operands:
            known[node] = complex(OPERATIONS[node.operation](*(known[operand] for operand in node.operands)))
        else:
            known[node] = leaves[node.operation](node.payload)
    return known[root]


ZERO, ONE = constant(0), constant(1)
FREQUENCY = Expr("frequency")
TIME = Expr("time")  # as a fraction of the mains period
S = FREQUENCY * (2j * math.pi)
