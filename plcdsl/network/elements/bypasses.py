"""Finds series elements that the signal can go round, such as a filter that was declared beside its cable."""

from collections.abc import Iterator, Mapping
from itertools import islice, pairwise

import networkx as nx

from plcdsl.core import limits
from plcdsl.core.errors import Diagnostic, Span
from plcdsl.core.spelling import listed
from plcdsl.network.elements.presets import ABSENT
from plcdsl.network.records import Element, Network, Terminal

_HINT = "if all is to pass through it, give it a node of its own; in a scenario, write `insert NAME before CABLE : ...`"


def bypass_notes(networks: Mapping[str | None, Network]) -> list[Diagnostic]:
    """One for each such element, in the first network that has it bypassed."""
    notes: dict[tuple[str, Span], Diagnostic] = {}
    declared = set(networks[None].elements)
    for scenario, network in networks.items():
        if scenario and all(element.kind == "load" or element in declared for element in network.elements):
            continue  # only an added cable or series element can make a new bypass
        for series, wires, start, end in islice(_bypassed(network), limits.NOTES):
            if (series.path, series.span) not in notes and len(notes) < limits.NOTES:
                way = dict.fromkeys(wires.edges[pair]["path"] for pair in pairwise(nx.shortest_path(wires, start, end)))
                during = f" during `{scenario}`" if scenario else ""
                message = f"`{series.path}` is bypassed{during}: `{start[1]}` also runs through {listed(way, 'and')}"
                notes[series.path, series.span] = Diagnostic(message, series.span, _HINT, "note")
    return list(notes.values())


def _is_sure(line: Element) -> bool:
    """Whether it is there, and in the same place, under all options."""
    return len({case.terminals for case in line.cases}) == 1 and ABSENT not in line.model_names


def _bypassed(network: Network) -> Iterator[tuple[Element, "nx.Graph[Terminal]", Terminal, Terminal]]:
    """Each with the graph of plain conductors, and two of its own terminals that those join.

    Another series element in the same conductor is no bypass, since two in parallel may form a resonant trap.
    """
    if not any(element.kind == "series" for element in network.elements):
        return
    wires: nx.Graph[Terminal] = nx.Graph()
    gaps: list[tuple[Element, Terminal, Terminal]] = []
    for line in (element for element in network.elements if element.kind != "load" and _is_sure(element)):
        count = len(line.terminals) // 2
        for near in range(count):
            ends = line.terminals[near], line.terminals[count + near]
            if line.kind == "cable" or (near, count + near) in line.models[0].ties:
                wires.add_edge(*ends, path=line.path)
            else:
                gaps.append((line, *ends))
    groups = {terminal: index for index, group in enumerate(nx.connected_components(wires)) for terminal in group}
    for series, start, end in gaps:
        if start in groups and groups[start] == groups.get(end):
            yield series, wires, start, end
