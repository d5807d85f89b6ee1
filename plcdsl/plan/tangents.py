"""Derivatives of the models' values with respect to their few unknowns, by the chain rule on the tape."""

from plcdsl.plan.tape import ONE, ZERO, Op, Tape

FLAT = (Op.CONSTANT, Op.TABLE, Op.TIME, Op.FLOOR, Op.LESS)


class Tangents:
    def __init__(self, tape: Tape, curves: bool = True) -> None:
        """Without `curves`, those count as known."""
        self.tape, self._curves = tape, tape.curves if curves else {}
        self._known: dict[int, dict[int, int]] = {}

    def __call__(self, root: int) -> dict[int, int]:
        """For each column that the value depends on smoothly, its derivative."""
        stack = [root]
        while stack:
            value = stack.pop()
            if value in self._known:
                continue
            op, operands, _ = self.tape.instructions[value]
            missing = [] if op in FLAT else [operand for operand in operands if operand not in self._known]
            if missing:
                stack += value, *missing
            else:
                self._known[value] = self._differentiate(value)
        return self._known[root]

    def _differentiate(self, value: int) -> dict[int, int]:
        op, operands, literals = self.tape.instructions[value]
        if (column := self._curves.get(value)) is not None:
            return {column: ONE, column + 1: self.tape.constant(1j)}
        if op in FLAT:
            return {}
        if op == Op.UNKNOWN:
            return {literals[0]: ONE}
        known = [self._known[operand] for operand in operands]
        columns = dict.fromkeys(column for tangents in known for column in tangents)
        found = {column: self._rule(value, [tangents.get(column, ZERO) for tangents in known]) for column in columns}
        return {column: tangent for column, tangent in found.items() if tangent != ZERO}

    def _rule(self, value: int, changes: list[int]) -> int:
        tape = self.tape
        op, operands, literals = tape.instructions[value]
        a, change = operands[0], changes[0]
        match op:
            case Op.SUM:  # k ^ 1 is the other factor of a pair
                return tape.sum((), [(change, operands[k ^ 1]) for k, change in enumerate(changes)])
            case Op.INVERT:
                return tape.multiply(tape.multiply(value, tape.scale(-1 / tape.numbers[literals[0]], value)), change)
            case Op.SQRT:
                return tape.multiply(tape.invert(value, 0.5), change)
            case Op.EXP:
                return tape.multiply(value, change)
            case Op.DECAY:
                return tape.multiply(tape.scale(-1.0, value), change)
            case Op.SHUNT_ARM | Op.TRANSFER:
                inner = tape.sum((), [(value, changes[1]), (self._arm_slope(value), change)])
                return tape.multiply(tape.invert(operands[1]), inner)
            case Op.LN:
                return tape.multiply(tape.invert(a), change)
            case Op.ABS:
                return tape.multiply(value, tape.emit(Op.REAL, (tape.multiply(tape.invert(a), change),)))
            case Op.REAL:
                return tape.emit(Op.REAL, (change,))
            case Op.SELECT:
                return changes[1] if changes[1] == changes[2] else tape.emit(Op.SELECT, (a, changes[1], changes[2]))
            case Op.LIMIT:
                return tape.guard(a, change, tape.numbers[literals[0]])
            case Op.CHOOSE:
                return tape.choose(literals[0], changes)
        raise NotImplementedError(op)

    def _arm_slope(self, arm: int) -> int:
        """b · d arm / da: −(b + arm)² / 2 for the shunt arm, and (b − c) c with c = −b coth γl for the transfer."""
        tape = self.tape
        op, (_, b), _ = tape.instructions[arm]
        if op == Op.SHUNT_ARM:
            total = tape.sum([(1.0, b), (1.0, arm)])
            return tape.multiply(total, tape.scale(-0.5, total))
        c = tape.minus_coth(arm)
        return tape.multiply(tape.sum([(1.0, b), (-1.0, c)]), c)
