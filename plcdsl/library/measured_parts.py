"""A part that is known by its admittance matrix, between ports that each run from a conductor to a common return."""

from collections.abc import Callable
from dataclasses import replace
from itertools import combinations

from plcdsl.core.errors import PlcError, refuse
from plcdsl.core.expressions import Expr
from plcdsl.library.equivalent import Branch, Equivalent
from plcdsl.library.lumped import across
from plcdsl.library.signature import Site

# The admittance between two ports, or from one to the return, of the mesh that has the part's matrix.
Mesh = Callable[[int, int | None], Expr]


def measured_series(mesh: Mesh, ports: int, site: Site) -> Equivalent:
    """It has this many ports at each end. The return, and any conductor without a port, goes straight through."""
    wires, count = site.interrupted, site.conductors
    if len(wires) == ports + 1:
        *lives, back = wires
    elif len(wires) == ports and count - 1 not in wires:
        lives, back = list(wires), count - 1
    else:
        raise _unsuited(ports)
    ties = tuple((wire, count + wire) for wire in range(count) if wire not in lives)
    return replace(_meshed(mesh, [*lives, *(count + wire for wire in lives)], back, 2 * count), ties=ties)


def measured_load(mesh: Mesh, ports: int, site: Site) -> Equivalent:
    """The return is the conductor that follows those with ports: the last after `on`, or else the reference."""
    if ports + 1 not in (site.conductors, site.live):
        raise _unsuited(ports)
    return _meshed(mesh, list(range(ports)), ports, site.conductors)


def _unsuited(ports: int) -> PlcError:
    lives = "one live conductor" if ports == 1 else f"{ports} live conductors"
    hint = "name as many after `on`, and then the return unless that is the reference"
    return refuse(f"this part has ports for {lives}, which does not suit the conductors that it is on", hint=hint)


def _meshed(mesh: Mesh, terminals: list[int], back: int, count: int) -> Equivalent:
    ports = range(len(terminals))
    shunts = (Branch(mesh(port, None), across(count, terminals[port], back)) for port in ports)
    links = (Branch(mesh(i, k), across(count, terminals[i], terminals[k])) for i, k in combinations(ports, 2))
    return Equivalent((*shunts, *links))
