"""A branch or a load at a site, and the statements that write it into a netlist."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

from plcdsl.core.priors import Piecewise
from plcdsl.localisation.discovery.sites import Site
from plcdsl.network.additions import Addition, Branch, Length, Load, Split

Kind: TypeAlias = Literal["open", "loaded", "load"]  # a branch with nothing at its end or with an appliance; a load
Role: TypeAlias = Literal["tee", "branch", "end", "load"]

ROLES: dict[Kind, tuple[Role, ...]] = {"open": ("branch",), "loaded": ("branch", "end"), "load": ("load",)}
# Nats by which each piece must raise the evidence. That is more than its prior odds, as any piece also takes up a
# little of what the other parts miss.
TOLLS: dict[Role, float] = {"tee": 5.0, "branch": 20.0, "end": 10.0, "load": 25.0}


class Piece(NamedTuple):
    """One statement's worth. Findings at one site share their pieces."""

    site: Site
    role: Role


@dataclass(frozen=True)
class Finding:
    site: Site
    kind: Kind

    @property
    def pieces(self) -> tuple[Piece, ...]:
        tee = (Piece(self.site, "tee"),) if self.site.cable else ()
        return (*tee, *(Piece(self.site, role) for role in ROLES[self.kind]))

    @property
    def body(self) -> Piece:
        """The branch, or else the load. No two findings have the same."""
        return Piece(self.site, ROLES[self.kind][0])

    @property
    def toll(self) -> float:
        return sum(TOLLS[piece.role] for piece in self.pieces)


def findings_at(site: Site) -> list[Finding]:
    return [Finding(site, kind) for kind in ROLES if site.like or kind == "load"]


def named(findings: Sequence[Finding], fresh: Iterator[str]) -> dict[Piece, str]:
    names: dict[Piece, str] = {}
    for finding in findings:
        name = names.get(finding.body) or next(fresh)
        for piece in finding.pieces:
            names.setdefault(piece, name + {"tee": "_tee", "end": "_load"}.get(piece.role, ""))
    return names


def statement(piece: Piece, names: Mapping[Piece, str], length: Length | None, optional: bool) -> Addition:
    """Without a `length`, a tee or a branch has any that its site allows."""
    (site, role), name = piece, names[piece]
    node = names.get(Piece(site, "tee"), site.ends[0])
    if role == "tee":
        return Split(name, site.name, length or Length(prior=Piecewise((0.0, site.metres))))
    if role == "branch":
        assert site.like is not None
        return Branch(name, node, site.like, length or Length(prior=site.lengths), optional)
    node = f"{names[Piece(site, 'branch')]}_end" if role == "end" else node
    return Load(name, node, optional, conductors=site.conductors)
