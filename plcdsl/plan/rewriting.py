"""Plans that are written anew for a use of their own. They give the same responses, and have no derivatives."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from plcdsl.core.arrays import Ints
from plcdsl.plan.plan import Plan
from plcdsl.plan.tape import Instruction, Op, Tape

RESULTS = "real", "imaginary", "magnitude", "phase"


def blended(plan: Plan, unknowns: int) -> Plan:
    """It makes its choices as it runs, and reads each one's option from a column after those of the unknowns.

    The solver's code is cut down for each set of options, which costs about ten evaluations. Where hardly two samples
    share a set, it is cheaper to work out every option, and to select.
    """

    def write(tape: Tape, _: int, instruction: Instruction) -> int:
        op, operands, literals = instruction
        if op != Op.CHOOSE:
            return tape.emit(*instruction)
        option, selected = tape.emit(Op.UNKNOWN, (), (unknowns + literals[0],)), operands[0]
        for index, value in enumerate(operands[1:]):
            selected = tape.emit(Op.SELECT, (tape.emit(Op.LESS, (tape.constant(index), option)), value, selected))
        return selected

    return replace(rewritten(plan, write), choices=plan.choices[:0])


def settled(plan: Plan, held: Mapping[int, float], types: Ints) -> Plan:
    """Its choices are made, and the unknowns of these columns are constants."""

    def write(tape: Tape, _: int, instruction: Instruction) -> int:
        op, operands, literals = instruction
        if op == Op.CHOOSE:
            return operands[int(types[literals[0]])]
        if op == Op.UNKNOWN and literals[0] in held:
            return tape.constant(held[literals[0]])
        if op == Op.CONSTANT:  # The tape gathers the real factors that it knows of.
            return tape.constant(complex(*plan.program.numbers[list(literals)]))
        if op == Op.SUM:
            return tape.sum((), zip(operands[::2], operands[1::2], strict=True))
        return tape.emit(*instruction)

    return replace(rewritten(plan, write), choices=plan.choices[:0], columns=np.setdiff1d(plan.columns, list(held)))


def rewritten(plan: Plan, write: Callable[[Tape, int, Instruction], int]) -> Plan:
    """`write` puts an old value on the new tape. It is given the value's instruction, with the new operands."""
    tape, renamed = Tape(), list[int]()
    for number in plan.program.numbers.tolist():  # so that the literals keep their meaning
        tape.number(number)
    for value, (op, operands, literals) in enumerate(instructions(plan)):
        renamed.append(write(tape, value, (op, tuple(renamed[operand] for operand in operands), literals)))
    moved = {name: np.array(renamed)[getattr(plan, name)] for name in RESULTS}
    return replace(plan, program=tape.finish(), derivatives=None, **moved)


def instructions(plan: Plan) -> Iterator[Instruction]:
    """Up to the last that a response needs. Those of the derivatives come later."""
    program, count = plan.program, max(int(getattr(plan, name).max()) for name in RESULTS) + 1
    starts = program.starts[: count + 1].tolist()
    operands, literals = program.operands[: starts[-1][0]].tolist(), program.literals[: starts[-1][1]].tolist()
    for op, first, last in zip(program.ops.tolist(), starts, starts[1:], strict=False):
        yield Op(op), tuple(operands[first[0] : last[0]]), tuple(literals[first[1] : last[1]])
