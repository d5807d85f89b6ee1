"""A straight-line program on complex values. Each value is the number of the instruction that makes it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum
from itertools import chain

import numpy as np

from plcdsl.core.arrays import Floats, Ints


class Op(IntEnum):
    """Operands are a, b, c. Literals are whole numbers; p and q stand for those that index the tape's numbers."""

    CONSTANT = 0  # p + jq
    UNKNOWN = 1  # the value in a column
    TABLE = 2  # a row of the plan's functions of frequency
    TIME = 3
    CHOOSE = 4  # the operand for the type that a choice has
    SUM = 5  # of the products of pairs of operands
    INVERT = 6  # p / (a + q)
    SQRT = 7
    EXP = 8
    DECAY = 9  # this and the next are as in core.expressions
    SHUNT_ARM = 10
    TRANSFER = 11  # −2ab / (1 − a²): a line's entry between its two ends
    LN = 12
    DECIBELS = 13  # 20 log10 |a|, and no less than FLOOR_DB
    ABS = 14
    REAL = 15
    FLOOR = 16  # ⌊a / b⌋
    LESS = 17
    SELECT = 18  # b where a is not 0, else c
    GUARD = 19  # b where |a| < p, else 0
    LIMIT = 20  # a where |a| < p, else p
    SLOT_TABLE = 21  # a row of the plan's tables, which is followed by those of the later slots
    BROADCAST = 22  # the last two are added by the linker of the solver
    STORE = 23  # the real part of a·b


ZERO, ONE = 0, 1  # the first two values of every tape
NEARLY_ZERO = 1e-60
FIRST_CURVE = 2**30  # the columns of curves lie beyond those of all unknowns

Instruction = tuple[Op, tuple[int, ...], tuple[int, ...]]


@dataclass(frozen=True, eq=False)
class Program:
    """A finished tape. Row k of `starts` says where instruction k's operands start, and where its literals do."""

    ops: Ints
    starts: Ints
    operands: Ints
    literals: Ints
    numbers: Floats


class Tape:
    """Collects instructions. One that is already there is not added again, so equal work is done once."""

    def __init__(self) -> None:
        self.instructions: list[Instruction] = []
        self.numbers: list[float] = []
        self._values: dict[Instruction, int] = {}
        self._literals: dict[float, int] = {}
        self.expansions: dict[int, list[tuple[float, int]]] = {}  # values that the nodal matrix takes as sums
        self.curves: dict[int, int] = {}  # for each that is a curve, the column of its real part; the imaginary is next
        self._constants: dict[complex, int] = {}
        self._multiples: dict[int, tuple[float, int]] = {}  # values that are a real number times another
        self.constant(0)  # this also makes the first two numbers 0 and 1
        self.constant(1)

    def emit(self, op: Op, operands: tuple[int, ...] = (), literals: tuple[int, ...] = ()) -> int:
        instruction = op, operands, literals
        value = self._values.setdefault(instruction, len(self.instructions))
        if value == len(self.instructions):
            self.instructions.append(instruction)
        return value

    def number(self, number: float) -> int:
        literal = self._literals.setdefault(number, len(self.numbers))
        if literal == len(self.numbers):
            self.numbers.append(number)
        return literal

    def constant(self, value: complex) -> int:
        if value not in self._constants:
            made = self._constants[value] = self.emit(
                Op.CONSTANT, (), (self.number(value.real), self.number(value.imag))
            )
            if value.imag == 0:
                self._multiples[made] = value.real, ONE
        return self._constants[value]

    def sum(self, scaled: Iterable[tuple[float, int]] = (), products: Iterable[tuple[int, int]] = ()) -> int:
        """Σ k·a + Σ a·b. Real factors are gathered, so chains of them cost nothing."""
        multiples = self._multiples
        scaled = list(scaled)
        pairs: list[int] = []
        for a, b in products:
            if a in multiples and multiples[a][1] == ONE:
                scaled.append((multiples[a][0], b))
            elif b in multiples and multiples[b][1] == ONE:
                scaled.append((multiples[b][0], a))
            else:
                pairs += (a, b) if a < b else (b, a)
        factors: dict[int, float] = {}
        for factor, term in scaled:
            inner, a = multiples.get(term, (1.0, term))
            factors[a] = factors.get(a, 0.0) + factor * inner
        terms = [(factor, a) for a, factor in factors.items() if factor]
        if not pairs and len(terms) < 2:
            factor, a = terms[0] if terms else (0.0, ONE)
            if a == ONE or factor == 1:
                return self.constant(factor) if a == ONE else a
            made = self.emit(Op.SUM, (self.constant(factor), a))
            multiples[made] = factor, a
            return made
        return self.emit(Op.SUM, (*(value for factor, a in terms for value in (self.constant(factor), a)), *pairs))

    def multiply(self, a: int, b: int) -> int:
        return self.sum((), [(a, b)])

    def scale(self, factor: float, a: int) -> int:
        return self.sum([(factor, a)])

    def invert(self, a: int, numerator: float = 1.0, offset: float = NEARLY_ZERO) -> int:
        """The offset makes 1/0 huge but finite, so that an exact short or open carries through."""
        return self.emit(Op.INVERT, (a,), (self.number(numerator), self.number(offset)))

    def series_arm(self, remaining: int, admittance: int) -> int:
        """The matrix holds a line's arms only as −Yc csch γl and Yc coth γl, which are cheaper than the shunt arm."""
        transfer = self.emit(Op.TRANSFER, (remaining, admittance))
        shunt = self.emit(Op.SHUNT_ARM, (remaining, admittance))
        self.expansions[shunt] = [(-1.0, self.minus_coth(transfer)), (1.0, transfer)]
        return self.scale(-1.0, transfer)

    def minus_coth(self, transfer: int) -> int:
        """−Yc coth γl = −Yc − exp(−γl) Yc csch γl."""
        remaining, admittance = self.instructions[transfer][1]
        return self.sum([(-1.0, admittance)], [(remaining, transfer)])

    def guard(self, tested: int, value: int, limit: float) -> int:
        return self.emit(Op.GUARD, (tested, value), (self.number(limit),))

    def choose(self, choice: int, values: Sequence[int]) -> int:
        return values[0] if len(set(values)) == 1 else self.emit(Op.CHOOSE, tuple(values), (choice,))

    def finish(self) -> Program:
        ops, operands, literals = zip(*self.instructions, strict=True)
        starts = np.zeros((len(ops) + 1, 2), np.int64)
        starts[1:] = np.cumsum([list(map(len, operands)), list(map(len, literals))], axis=1).T
        flat = (np.fromiter(chain.from_iterable(words), np.int64) for words in (operands, literals))
        return Program(np.array(ops, np.int64), starts, next(flat), next(flat), np.array(self.numbers, float))
