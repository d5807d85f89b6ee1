"""Findings as lines of a netlist, and as the table `findings`."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.core.priors import Piecewise
from plcdsl.core.spelling import chance
from plcdsl.localisation.discovery.findings import Finding, Piece
from plcdsl.localisation.discovery.places import Place
from plcdsl.localisation.discovery.wirings import Wiring
from plcdsl.network.additions import Addition, Length, Remark
from plcdsl.results.records import Table

Places = Mapping[Finding, Sequence[Place]]

LEEWAY = 0.25  # of a length, to either side: the cables around it may differ by as much from their plan
CORD_M = 3.0  # more, where an appliance's cord may take a part of it
LEAST_LEEWAY_M = 1.0


def narrowed(wiring: Wiring, x: Floats) -> Wiring:
    """With priors around the lengths that were found, so that a fit of the written netlist need not find them again."""
    lengths = {}
    for piece in wiring.names:
        if not math.isnan(metres := wiring.length(piece, x)):
            has_cord = piece.role == "branch" and Piece(piece.site, "end") in wiring.names
            leeway = max(LEEWAY * metres, LEAST_LEEWAY_M) + (CORD_M if has_cord else 0)
            ends = math.floor(max(metres - leeway, 0)), math.ceil(metres + leeway)
            lengths[piece] = Length(prior=Piecewise(ends))
    return replace(wiring, lengths=lengths)


def additions_of(wiring: Wiring, x: Floats, places: Places, step: str) -> Iterator[Addition]:
    """With the fitted lengths as the nominal ones."""
    lengths = {piece: replace(old, nominal=round(wiring.length(piece, x), 1)) for piece, old in wiring.lengths.items()}
    fitted, written = replace(wiring, lengths=lengths), set[Piece]()
    for finding, (first, *others) in places.items():
        doubt = "".join(f"; or {_where(place)}, {chance(place.probability)}" for place in others)
        yield Remark(f"Found by `discover {step}`, with a probability of {chance(first.probability)}{doubt}")
        yield from (fitted.statement(piece) for piece in finding.pieces if piece not in written)
        written.update(finding.pieces)


def findings_table(wiring: Wiring, places: Places) -> Table:
    """The rows of one name are the places of one finding, and the first of them is in the netlist."""
    rows = [(wiring.names[finding.body], place) for finding, own in places.items() for place in own]
    ends = {"open": "open", "loaded": "appliance", "load": ""}
    return {
        "kind": np.array(["load" if place.finding.kind == "load" else "branch" for _, place in rows], str),
        "node": np.array([place.node for _, place in rows], str),
        "element": np.array([place.cable or "" for _, place in rows], str),
        "distance_m": np.array([place.distance for _, place in rows], float),
        "length_m": np.array([place.length for _, place in rows], float),
        "probability": np.array([place.probability for _, place in rows], float),
        "end": np.array([ends[place.finding.kind] for _, place in rows], str),
        "name": np.array([name for name, _ in rows], str),
    }


def _where(place: Place) -> str:
    what = "a load" if place.finding.kind == "load" else f"{place.length:.1f} m"
    return f"{what} along {place.cable}" if place.cable else f"{what} at {place.node}"
