"""Sparse symmetric Gaussian elimination, written out on the tape.

Eliminating a leaf's variables folds its branch into an admittance at the parent, and eliminating those along the main
path cascades its sections, as ABCD blocks would. A loop only adds a few entries. The order is fixed before any value is
known. That is stable wherever there is loss, since the matrix then has a positive definite real part; elsewhere, a
pivot that resonance has cancelled is replaced by a small conductance, which is called static pivoting.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence

from plcdsl.plan.coordinates import Combination
from plcdsl.plan.stamps import MOST_ADMITTANCE, Signal, Stamp, pattern
from plcdsl.plan.tape import ONE, ZERO, Op, Tape

LEAK = 1e-20  # siemens on each pivot, which holds a floating conductor at zero
CANCELLED = 1e-3  # a pivot above this share of its column is never replaced, however large the column is

# A variable is Σ factor · other, over variables that are eliminated after it. The last value is −1 / its pivot.
Substitution = tuple[int, list[tuple[int, int]], int]

# Products, whose sum is written to the tape only when it is whole, as one instruction.
Entry = list[tuple[int, int]]

# Finished entries (i, j) with i ≤ j.
Block = dict[tuple[int, int], int]


class Matrix:
    """Voltages are the variables from 0 up. Negative ones are borders, which hold ports' inputs and outputs."""

    def __init__(self, tape: Tape, damped: Container[int]) -> None:
        """The pivots of the `damped` variables are known to have some loss."""
        self.tape, self.damped = tape, damped
        self.rows: dict[int, dict[int, Entry]] = defaultdict(dict)  # (i, j) and (j, i) are one entry

    def add(self, stamp: Stamp) -> None:
        """An element's share of an entry is a sum of its own, which may need working out less often than the rest."""
        shares: dict[tuple[int, int], list[tuple[float, int]]] = defaultdict(list)
        for admittance, voltages in stamp.voltages.items():
            terms = self.tape.expansions.get(admittance, [(1.0, admittance)])
            for i, row in pattern(voltages).items():
                for j, factor in row.items():
                    if i <= j and factor:
                        shares[i, j] += [(factor * scale, value) for scale, value in terms]
        self.absorb({place: self.tape.sum(share) for place, share in shares.items()})

    def absorb(self, block: Block) -> None:
        for (i, j), value in block.items():
            self._entry(i, j).append((ONE, value))

    def border(self, variable: int, signal: Signal) -> None:
        for other in dict.fromkeys(other for _, voltage in signal for other in voltage):
            gain = self.tape.sum((voltage.get(other, 0.0), gain) for gain, voltage in signal)
            if gain != ZERO:
                self._entry(variable, other).append((ONE, gain))

    def block(self) -> Block:
        return {(i, j): self._total(entry) for i, row in self.rows.items() for j, entry in row.items() if i <= j}

    def eliminate(self, variables: Iterable[int]) -> list[Substitution]:
        substitutions = []
        for variable in variables:
            row = self.rows.pop(variable)
            pivot = self._total(row.pop(variable, []))
            column = [(other, self._total(row[other])) for other in sorted(row, reverse=True)]
            if variable not in self.damped and len(column) > 1:
                pivot = self._raised(pivot, [value for other, value in column if other >= 0])
            inverse = self.tape.invert(pivot, -1.0, LEAK)
            factors = [(other, self.tape.multiply(value, inverse)) for other, value in column]
            for position, (i, factor) in enumerate(factors):
                del self.rows[i][variable]
                for j, value in column[position:]:
                    self._entry(i, j).append((factor, value))
            substitutions.append((variable, factors, inverse))
        return substitutions

    def _raised(self, pivot: int, column: list[int]) -> int:
        """A pivot p joins its neighbours by b²/p, which must be no more of a short than any branch may be."""
        if not column:
            return pivot
        tape = self.tape
        size = tape.sum((1.0, tape.emit(Op.ABS, (value,))) for value in column)
        share = tape.emit(Op.LIMIT, (tape.scale(1 / MOST_ADMITTANCE, size),), (tape.number(CANCELLED),))
        least = tape.multiply(share, size)
        return tape.emit(Op.SELECT, (tape.emit(Op.LESS, (tape.emit(Op.ABS, (pivot,)), least)), least, pivot))

    def _total(self, entry: Entry) -> int:
        return entry[0][1] if len(entry) == 1 and entry[0][0] == ONE else self.tape.sum((), entry)

    def _entry(self, i: int, j: int) -> Entry:
        entry = self.rows[i].get(j)
        if entry is None:
            entry = self.rows[i][j] = self.rows[j][i] = []
        return entry


class Solution:
    """Every variable's value, by forward and back substitution.

    The variables that were never eliminated are `given`, and the currents of `drawn` leave the network.
    """

    def __init__(
        self,
        tape: Tape,
        substitutions: Sequence[Substitution],
        given: Mapping[int, int],
        drawn: Signal | tuple[()] = (),
    ) -> None:
        self.tape = tape
        currents: dict[int, Entry] = defaultdict(list)
        for gain, voltage in drawn:
            for variable, factor in voltage.items():
                currents[variable].append((tape.constant(factor), gain))
        own: dict[int, Entry] = {}
        for variable, factors, inverse in substitutions if currents else ():
            if variable in currents:
                current = tape.sum((), currents.pop(variable))
                own[variable] = [(inverse, current)]
                for other, factor in factors:
                    currents[other].append((factor, current))
        values = self.values = defaultdict(int, given)  # the others are ZERO
        for variable, factors, _ in reversed(substitutions):
            products = [(factor, values[other]) for other, factor in factors]
            values[variable] = tape.sum((), products + own.get(variable, []))

    def __call__(self, voltage: Combination) -> int:
        return self.tape.sum([(factor, self.values[variable]) for variable, factor in voltage.items()])

    def read(self, signal: Signal) -> int:
        return self.tape.sum((), [(gain, self(voltage)) for gain, voltage in signal])
