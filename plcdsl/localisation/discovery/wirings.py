"""The netlist with some findings written in, as a problem of its own, and the way from one such wiring to another."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from plcdsl.core.arrays import Floats, Ints
from plcdsl.inference.auto.landscape import Point
from plcdsl.localisation.discovery.findings import Finding, Piece, named, statement
from plcdsl.localisation.discovery.sites import Site
from plcdsl.network.additions import Addition, Length, fresh_names, with_additions
from plcdsl.network.records import Netlist
from plcdsl.problem.assembly import build_problem
from plcdsl.problem.problem import Problem
from plcdsl.problem.structure import Part

Key = tuple[Hashable, str]  # a piece, or the first word of a declared name; and the rest of the name
PRESENT, ABSENT = 0, 1  # the options of `model | absent`


@dataclass(frozen=True, eq=False)
class Wiring:
    netlist: Netlist  # as declared
    measurements: tuple[str, ...]
    declared: Problem
    findings: tuple[Finding, ...] = ()
    optional: bool = False  # whether each finding may be absent
    lengths: Mapping[Piece, Length] = field(default_factory=dict)  # where they are narrower than the site's

    @cached_property
    def names(self) -> dict[Piece, str]:
        return named(self.findings, fresh_names(self.netlist, "found"))

    def statement(self, piece: Piece) -> Addition:
        return statement(piece, self.names, self.lengths.get(piece), self.optional)

    @cached_property
    def whole(self) -> Netlist:
        return with_additions(self.netlist, list(map(self.statement, self.names)))

    @cached_property
    def problem(self) -> Problem:
        """What pruning holds stays held."""
        if not self.findings:
            return self.declared
        netlist = self.whole
        problem = build_problem(netlist, [netlist.measurements[name] for name in self.measurements])
        held, anchor = problem.held.copy(), problem.anchor.copy()
        columns = netlist.space.columns_of(self.declared.space.names)
        held[columns], anchor[columns] = self.declared.held, self.declared.anchor
        return problem.holding(held, anchor)

    @cached_property
    def columns(self) -> dict[Key, int]:
        return self._keyed(self.problem.space.names)

    @cached_property
    def choices(self) -> dict[Key, int]:
        return self._keyed([choice.name for choice in self.problem.space.choices])

    def columns_of(self, keys: Iterable[Key]) -> list[int]:
        """Of those that it has: a netlist's own `appliance` may have other arguments."""
        return [self.columns[key] for key in keys if key in self.columns]

    def length(self, piece: Piece, x: Floats) -> float:
        """Of a branch, or the distance of a tee; NaN for a load."""
        column = self.columns.get((piece, "distance" if piece.role == "tee" else "length"))
        return np.nan if column is None else float(x[column])

    def carried(self, point: Point, source: "Wiring", onto: Point | None = None) -> Point:
        """A point of another wiring, without its cost. What that lacks is as in `onto`, or at the prior's median."""
        if source is self:
            return point
        z = onto.z.copy() if onto else np.zeros(len(self.columns))
        types = onto.types.copy() if onto else self.problem.space.nominal_types
        for ours, theirs, new, old in (
            (self.columns, source.columns, z, point.z),
            (self.choices, source.choices, types, point.types),
        ):
            shared = [key for key in ours if key in theirs]
            new[[ours[key] for key in shared]] = old[[theirs[key] for key in shared]]
        return Point(z, types, np.inf, np.empty(0))

    def only(self, findings: Iterable[Finding], types: Ints) -> Ints:
        """The types under which these optional findings are there, and no others."""
        types, present = types.copy(), {piece for finding in findings for piece in finding.pieces}
        for piece in self.names:
            if piece.role != "tee":
                types[self.choices[piece, ""]] = PRESENT if piece in present else ABSENT
        return types

    def loads_at(self, site: Site) -> list[Part]:
        """The declared ones that have unknowns."""
        added = set(self.names.values())
        loads = (load for at in self.problem.structure.places if (at.node,) == site.ends for load in at.loads)
        return [load for load in loads if load.columns and load.path not in added]

    def unknowns_at(self, site: Site, types: Ints) -> int:
        """How many those loads have under these types."""
        return int(self.problem.free(types)[[column for load in self.loads_at(site) for column in load.columns]].sum())

    def simplest_at(self, site: Site, types: Ints) -> Ints:
        """The types with those loads' switches at their nominal settings."""
        types, choices = types.copy(), self.problem.space.choices
        for choice in (choice for load in self.loads_at(site) for choice in load.choices if choices[choice].is_switch):
            types[choice] = choices[choice].nominal
        return types

    def _keyed(self, names: Sequence[str]) -> dict[Key, int]:
        pieces = {name: piece for piece, name in self.names.items()}
        parts = (name.partition(".") for name in names)
        return {(pieces.get(head, head), rest): index for index, (head, _, rest) in enumerate(parts)}
