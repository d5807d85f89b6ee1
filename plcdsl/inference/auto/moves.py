"""Jumps from one mode towards another. They follow the network's graph, and know nothing of its physics."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

import numpy as np
from scipy.special import ndtr, ndtri

from plcdsl.core.arrays import Floats, Ints
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.problem.problem import Problem
from plcdsl.problem.structure import Part


@dataclass(frozen=True, eq=False)
class Move:
    """A point with some parts changed. The `redrawn` columns are still to be drawn from their priors."""

    parts: tuple[Part, ...]
    z: Floats
    types: Ints
    redrawn: tuple[int, ...] = ()
    alone: bool = False  # one column is redrawn, and its part's others may make up for that


class Moves:
    def __init__(self, problem: Problem, choices: Ints, tuning: Tuning) -> None:
        """`choices` are those that may change."""
        self.space, self.tuning = problem.space, tuning
        # Ripples over frequency make the local minima. Means over a band have none, so only options need trying.
        self.has_ripples = not all(observation.is_mean_over_band for observation in problem.observations)
        self.choices = set(choices.tolist())
        self.wiring = [choice for choice in choices.tolist() if self.space.choices[choice].is_wiring]
        self.free = problem.touched & ~problem.held & ~self.space.with_role("noise")
        self.arguments = [name.rpartition(".")[2] for name in self.space.names]
        self.structure = structure = problem.structure
        places = structure.places
        self.nodes = [parts for place in places if (parts := self._open((*place.cables, *place.loads)))]
        self.nodes += [(part,) for part in self._loose([part for parts in self.nodes for part in parts])]
        self.parts = list(dict.fromkeys(part for parts in reversed(self.nodes) for part in parts))
        self.loads = self._open([load for place in places for load in place.loads])
        small = [at for at in range(len(places)) if len(structure.subtree(at)) <= self.tuning.largest_subtree]
        sides = {at: structure.parts(at) for at in small if not places[at].main}
        self.subtrees = [
            parts for at in reversed(sides) if 1 < len(parts := self._open(sides[at])) <= self.tuning.largest_subtree
        ]
        self.swaps = list(self._swaps(problem, sides))

    @cached_property
    def branches(self) -> dict[Part, list[tuple[Part, ...]]]:
        """For each part, its node's parts, and the subtrees that hold it, short of a whole tree."""
        found = {part: [parts] for parts in self.nodes for part in parts}
        for at, place in enumerate(self.structure.places):
            if place.parent is not None and place.children:
                parts = self._open(self.structure.parts(at))
                for part in parts:
                    found[part].append(parts)
        return found

    @cached_property
    def neighbours(self) -> dict[Part, list[Part]]:
        """For each load, the two that lie the fewest nodes away."""
        places, found = self.structure.places, {}
        for at, place in enumerate(places):
            for load in self._open(place.loads):
                others = (other for k in self.structure.outwards(at) for other in self._open(places[k].loads))
                found[load] = list(islice((other for other in others if other != load), 2))
        return found

    def _open(self, parts: Sequence[Part]) -> tuple[Part, ...]:
        return tuple(part for part in parts if self.choices & {*part.choices} or self.free[list(part.columns)].any())

    def _loose(self, parts: Sequence[Part]) -> Iterator[Part]:
        """What no element owns: each choice with the unknowns that it guards, and each other unknown alone."""
        columns = sorted({*np.flatnonzero(self.free).tolist()} - {k for part in parts for k in part.columns})
        guards = {column: (self.space.unknowns[column].condition or (None,))[0] for column in columns}
        choices = sorted(self.choices - {choice for part in parts for choice in part.choices})
        for choice in choices:
            yield Part(self.space.choices[choice].name, tuple(k for k in columns if guards[k] == choice), (choice,), -1)
        yield from (Part(self.space.names[k], (k,), (), -1) for k in columns if guards[k] not in choices)

    def _swaps(self, problem: Problem, sides: dict[int, list[Part]]) -> Iterator[list[tuple[Part, Part]]]:
        """Parts that may stand in each other's roles: those of neighbouring places, and of like-shaped siblings."""
        places = problem.structure.places
        loads = set(self.loads)
        for place in places:
            near = [places[child] for child in place.children[: self.tuning.largest_subtree]]
            for child in near:
                yield from ([pair] for pair in zip(self._open(place.loads), self._open(child.loads), strict=False))
                yield from ([pair] for pair in zip(self._open(place.cables), self._open(child.cables), strict=False))
            yield from ([pair] for pair in combinations(self._open(place.loads), 2) if pair[0].form != pair[1].form)
            for first, second in combinations(
                [at for at in place.children[: self.tuning.largest_subtree] if at in sides], 2
            ):
                if places[first].twins != places[second].twins and len(sides[first]) == len(sides[second]):
                    pairs = [
                        pair for pair in zip(sides[first], sides[second], strict=True) if len(self._open(pair)) == 2
                    ]
                    of_loads = [pair for pair in pairs if pair[0] in loads]
                    yield from filter(None, (pairs, of_loads if of_loads != pairs else []))

    def active(self, part: Part, types: Ints) -> dict[str, int]:
        """The part's free columns under these types, by the name of their argument, where that is its own."""
        flags, found = self.space.active(types) & self.free, dict[str, int]()
        for column in (column for column in part.columns if flags[column]):
            found[self.space.names[column] if self.arguments[column] in found else self.arguments[column]] = column
        return found

    def open_choices(self, part: Part, types: Ints) -> list[int]:
        """Those that count under these types."""
        flags = self.space.active_choices(types)
        return [choice for choice in part.choices if choice in self.choices and flags[choice]]

    def redraw(self, point: Point, parts: Sequence[Part], rng: np.random.Generator | None = None) -> Move:
        """New values for the parts and, given `rng`, new types."""
        types = point.types.copy()
        for choice in (choice for part in parts for choice in part.choices if choice in self.choices):
            types[choice] = self.space.choices[choice].option(rng.random()) if rng else types[choice]
        redrawn = tuple(column for part in parts for column in self.active(part, types).values())
        return Move(tuple(parts), point.z, types, redrawn)

    def scan(self, point: Point, part: Part, column: int) -> Move:
        return Move((part,), point.z, point.types, (column,), alone=True)

    def retime(self, point: Point, part: Part) -> Move:
        """New values for those of the part's unknowns that no descent can change."""
        columns = self.active(part, point.types).values()
        return Move((part,), point.z, point.types, tuple(k for k in columns if not self.space.unknowns[k].smooth))

    def retype(self, point: Point, part: Part, choice: int, shift: int) -> Move:
        """An option further along the list. Arguments of the same name carry their values over."""
        z, types = point.z.copy(), point.types.copy()
        types[choice] = (types[choice] + shift) % len(self.space.choices[choice].types)
        redrawn = self._carry(point.z, self.active(part, point.types), z, self.active(part, types))
        return Move((part,), z, types, redrawn)

    def exchange(self, point: Point, pairs: Sequence[tuple[Part, Part]]) -> Move:
        """Each part takes its partner's types, where it may, and the values that they share."""
        z, types = point.z.copy(), point.types.copy()
        redrawn: tuple[int, ...] = ()
        for giver, taker in (*pairs, *(pair[::-1] for pair in pairs)):
            offered = {self._role(giver, k): self.space.choices[k].types[point.types[k]] for k in giver.choices}
            for choice in self.choices.intersection(taker.choices):
                if (name := offered.get(self._role(taker, choice))) in self.space.choices[choice].types:
                    types[choice] = self.space.choices[choice].types.index(name)
            redrawn += self._carry(point.z, self.active(giver, point.types), z, self.active(taker, types))
        return Move(tuple(part for pair in pairs for part in pair), z, types, redrawn)

    def graft(self, point: Point, parts: Sequence[Part], donor: Point | Move) -> Move:
        z, types = point.z.copy(), point.types.copy()
        for part in parts:
            z[list(part.columns)], types[list(part.choices)] = (
                donor.z[list(part.columns)],
                donor.types[list(part.choices)],
            )
        return Move(tuple(parts), z, types)

    def _role(self, part: Part, choice: int) -> str:
        return self.space.choices[choice].name.removeprefix(part.path)

    def _carry(self, old: Floats, given: dict[str, int], new: Floats, taken: dict[str, int]) -> tuple[int, ...]:
        """Copies the values of arguments with the same name, where the prior holds them. Returns the other columns."""
        missing = set(taken) - set(given)
        for name in given.keys() & taken.keys():
            source, target = (self.space.unknowns[columns[name]].prior for columns in (given, taken))
            z = old[given[name]] if source == target else ndtri(target.quantile(source.value(ndtr(old[given[name]]))))
            if source == target or abs(z) < self.tuning.far:
                new[taken[name]] = z
            else:
                missing.add(name)
        return tuple(column for name, column in taken.items() if name in missing)
