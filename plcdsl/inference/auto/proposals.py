"""Which moves to try: one at random for hopping, or all in turn for a local search."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np

from plcdsl.core.arrays import Ints
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.moves import Move, Moves
from plcdsl.problem.structure import Part

Option = TypeVar("Option")
Maker = Callable[[Point], Move]


@dataclass(frozen=True)
class Proposal:
    """A random move of one part, or around it. Each kind of move gives None where it does not apply."""

    moves: Moves
    point: Point
    part: Part
    donors: Sequence[Point]
    rng: np.random.Generator

    def draw(self) -> Move:
        kinds = self.crossover, self.neighbourhood, self.exchange, self.whole, self.retype, self.group, self.some
        for kind in self.rng.permutation(len(kinds)):
            if move := kinds[kind]():
                return move
        return self.whole()

    def crossover(self) -> Move | None:
        """A branch that holds the part, as another chain has it."""
        branches = self.moves.branches[self.part]
        return self.moves.graft(self.point, self._pick(branches), self._pick(self.donors)) if self.donors else None

    def neighbourhood(self) -> Move | None:
        sides = [parts for parts in self.moves.subtrees if self.part in parts]
        options = sides or [(self.part, other) for other in self.moves.neighbours.get(self.part, ())]
        return self.moves.redraw(self.point, self._pick(options), self.rng) if options else None

    def exchange(self) -> Move | None:
        moves = self.moves
        options = [pairs for pairs in moves.swaps if any(self.part in pair for pair in pairs)]
        if self.part in moves.loads and (other := self._pick(moves.loads)) != self.part:
            options.append([(self.part, other)])
        return moves.exchange(self.point, self._pick(options)) if options else None

    def whole(self) -> Move:
        return self.moves.redraw(self.point, [self.part], self.rng)

    def retype(self) -> Move | None:
        if not (choices := self.moves.open_choices(self.part, self.point.types)):
            return None
        choice = self._pick(choices)
        shift = int(self.rng.integers(1, len(self.moves.space.choices[choice].types)))
        return self.moves.retype(self.point, self.part, choice, shift)

    def group(self) -> Move | None:
        """The unknowns that share a guard with one of the part's."""
        columns, unknowns = list(self.moves.active(self.part, self.point.types).values()), self.moves.space.unknowns
        if len({unknowns[column].condition for column in columns}) < 2:
            return None
        guard = unknowns[self._pick(columns)].condition
        redrawn = tuple(column for column in columns if unknowns[column].condition == guard)
        return Move((self.part,), self.point.z, self.point.types, redrawn)

    def some(self) -> Move | None:
        """Each of the node's unknowns by the toss of a coin."""
        parts = next(parts for parts in self.moves.nodes if self.part in parts)
        columns = [column for part in parts for column in self.moves.active(part, self.point.types).values()]
        chosen = [column for column in columns if self.rng.integers(2)]
        return Move(parts, self.point.z, self.point.types, tuple(chosen or [self._pick(columns)])) if columns else None

    def _pick(self, options: Sequence[Option]) -> Option:
        return options[int(self.rng.integers(len(options)))]


def every_move(moves: Moves, types: Ints, donors: Sequence[Point]) -> Iterator[Maker]:
    """Leaves first. Each is made from the point that is then the best."""
    space = moves.space
    for part in moves.parts:
        if moves.has_ripples:
            yield partial(moves.redraw, parts=[part])
        columns = moves.active(part, types).values()
        if moves.has_ripples and 1 < len(columns) <= moves.tuning.largest_subtree:
            yield from (partial(moves.scan, part=part, column=column) for column in columns)
        if not all(space.unknowns[column].smooth for column in part.columns):
            yield partial(moves.retime, part=part)
        for choice in moves.open_choices(part, types):
            shifts = range(1, len(space.choices[choice].types))
            yield from (partial(moves.retype, part=part, choice=choice, shift=shift) for shift in shifts)
    if not moves.has_ripples:
        return
    yield from (partial(moves.redraw, parts=parts) for parts in moves.subtrees)
    yield from (partial(moves.exchange, pairs=pairs) for pairs in moves.swaps)
    for donor in donors:
        yield from (partial(moves.graft, parts=parts, donor=donor) for parts in moves.subtrees or moves.nodes)
