"""Models' expressions to tape values."""

import cmath

import numpy as np

from plcdsl.core.arrays import Complexes, Floats
from plcdsl.core.expressions import Expr, walk
from plcdsl.plan.tape import FIRST_CURVE, ONE, ZERO, Op, Tape

HUGE = 1e60  # stands for an infinite constant, as it does for 1/0 on the tape
MOST_MULTIPLIED = 64  # whole powers up to this one are products, which are exact for a base of 0

SPECTRAL = "frequency", "table", "curve"  # the leaves that vary with frequency
DIRECT = {
    "sqrt": Op.SQRT,
    "exp": Op.EXP,
    "decay": Op.DECAY,
    "shunt_arm": Op.SHUNT_ARM,
    "ln": Op.LN,
    "abs": Op.ABS,
    "less": Op.LESS,
    "select": Op.SELECT,
}


class Lowering:
    def __init__(self, tape: Tape, frequencies: Floats) -> None:
        self.tape = tape
        self.frequencies = frequencies
        self.tables: list[Complexes] = [frequencies.astype(np.complex128)]
        self.curves: dict[str, int] = {}  # the row of the tables for each
        self._values: dict[Expr, int] = {}
        self._spectral: set[Expr] = set()

    def __call__(self, root: Expr) -> int:
        if root not in self._values:
            for node in walk([root], skip=self._values):
                self._values[node] = self._operation(node) if node.operands else self._leaf(node)
                if node.operation in SPECTRAL or not self._spectral.isdisjoint(node.operands):
                    self._spectral.add(node)
        return self._values[root]

    def _leaf(self, node: Expr) -> int:
        match node.operation:
            case "constant":
                return self.tape.constant(HUGE if cmath.isinf(node.payload) else node.payload)
            case "unknown":
                return self.tape.emit(Op.UNKNOWN, (), (node.payload,))
            case "switch":
                return self.tape.choose(node.payload, (ZERO, ONE))
            case "curve":
                if node.payload not in self.curves:
                    self.curves[node.payload] = len(self.tables)
                    self.tables.append(np.zeros(len(self.frequencies), np.complex128))
                value = self.tape.emit(Op.TABLE, (), (self.curves[node.payload],))
                self.tape.curves.setdefault(value, FIRST_CURVE + 2 * len(self.tape.curves))
                return value
            case "time":
                return self.tape.emit(Op.TIME)
            case "frequency":
                return self.tape.emit(Op.TABLE, (), (0,))
            case _:
                self.tables.append(node.payload(self.frequencies))
                return self.tape.emit(Op.TABLE, (), (len(self.tables) - 1,))

    def _operation(self, node: Expr) -> int:
        tape = self.tape
        operands = tuple(self._values[operand] for operand in node.operands)
        a, b = operands[0], operands[-1]
        match node.operation:
            case "add":
                return tape.sum([(1.0, a), (1.0, b)])
            case "multiply":
                return tape.multiply(a, b)
            case "invert":
                return self._invert(node.operands[0])
            case "series_arm":
                return tape.series_arm(a, b)
            case "select" if node.operands[0].operation == "switch":
                return tape.choose(node.operands[0].payload, (b, operands[1]))
            case "power":
                return self._power(a, b, _real_constant(node.operands[1]))
            case "mod":
                quotient = tape.emit(Op.FLOOR, (a, b))
                return tape.emit(Op.REAL, (tape.sum([(1.0, a)], [(quotient, tape.scale(-1.0, b))]),))
            case "sin" | "cos":
                turn = tape.emit(Op.EXP, (tape.multiply(tape.constant(1j), a),))
                if node.operation == "cos":
                    return tape.sum([(0.5, turn), (0.5, tape.invert(turn))])
                return tape.multiply(tape.constant(-0.5j), tape.sum([(1.0, turn), (-1.0, tape.invert(turn))]))
            case _:
                return tape.emit(DIRECT[node.operation], operands)

    def _invert(self, node: Expr) -> int:
        """A factor that does not vary with frequency is inverted apart, so that the rest may be shared, as 1/s is."""
        if node.operation == "multiply" and len(self._spectral.intersection(node.operands)) == 1:
            return self.tape.multiply(*(self.tape.invert(self._values[factor]) for factor in node.operands))
        return self.tape.invert(self._values[node])

    def _power(self, base: int, exponent: int, known: float | None) -> int:
        tape = self.tape
        if known == 0.5:
            return tape.emit(Op.SQRT, (base,))
        if known is None or not known.is_integer() or abs(known) > MOST_MULTIPLIED:
            return tape.emit(Op.EXP, (tape.multiply(exponent, tape.emit(Op.LN, (base,))),))
        result = ONE
        for bit in f"{int(abs(known)):b}":
            result = tape.multiply(result, result)
            result = tape.multiply(result, base) if bit == "1" else result
        return tape.invert(result) if known < 0 else result


def _real_constant(node: Expr) -> float | None:
    value = node.value
    return value.real if value is not None and value.imag == 0 and cmath.isfinite(value) else None
