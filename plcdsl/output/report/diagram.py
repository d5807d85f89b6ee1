"""A network as the page's script needs it to draw: nodes from the panel outwards, wires, loads and ports."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from typing import Any

import networkx as nx
import numpy as np

from plcdsl.core.expressions import columns
from plcdsl.core.space import Space
from plcdsl.network.records import Element, Network, Pair
from plcdsl.output.report.unknowns import Importance

MOST_NOTABLE = 20  # elements of a kind that are sure to be drawn
MOST_LOADS = 8  # at one node
WIRES_FOR_A_NODE = 2  # at most, on average


def diagram(
    network: Network,
    pairs: Iterable[Pair],
    space: Space,
    importances: Sequence[Importance],
    pointed_at: Sequence[str],
    most_nodes: int,
) -> dict[str, Any]:
    """Of too many nodes it keeps those of notable elements and of channels, and then the nearest to the root."""
    parents = _spanning_tree(network)
    elements = {element.path: element for element in network.elements}
    ports = {**network.transmitters, **network.receivers}
    leaders = np.argsort(-importances[0].values)[:MOST_NOTABLE] if importances else np.empty(0, int)
    notable = [*pointed_at[:MOST_NOTABLE], *(space.unknowns[column].owner for column in leaders)]
    wanted = chain(
        islice(parents, 1),
        (node for path in notable if path in elements for node in elements[path].nodes),
        (path for path in notable if path in parents),
        (ports[port].nodes[0] for port in dict.fromkeys(chain.from_iterable(pairs)) if port in ports),
        parents,
    )
    kept = set(islice(dict.fromkeys(wanted), most_nodes))
    index = {node: number for number, node in enumerate(node for node in parents if node in kept)}
    above: dict[str, str | None] = {}  # the nearest ancestor that is drawn
    for node, parent in parents.items():
        above[node] = parent if parent is None or parent in kept else above[parent]
    omitted = Counter(above[node] for node in parents if node not in kept)

    describe = _Describer(space, importances)
    loads: dict[str, list[Element]] = defaultdict(list)
    modems = set(network.modems)
    wires: list[dict[str, Any]] = []
    for element in (element for element in (*network.elements, *network.sources) if kept.issuperset(element.nodes)):
        if element.kind in ("load", "noise"):
            loads[element.nodes[0]] += [] if element.path in modems else [element]
        elif len(wires) < WIRES_FOR_A_NODE * most_nodes:
            wires.append({"ends": [index[element.nodes[0]], index[element.nodes[-1]]], **describe(element)})
    joined = {frozenset(wire["ends"]) for wire in wires}
    tree = ([index[ancestor], index[node]] for node in index if (ancestor := above[node]))
    return {
        "count": len(parents),
        "nodes": [
            {
                "name": node,
                "kind": network.nodes[node],
                "loads": [describe(load) for load in loads[node][:MOST_LOADS]],
                "omitted": omitted[node] + len(loads[node][MOST_LOADS:]),
            }
            for node in index
        ],
        "wires": wires + [{"ends": ends} for ends in tree if frozenset(ends) not in joined],
        "ports": [
            {"name": name, "node": index[port.nodes[0]]}
            | {"sends": name in network.transmitters, "receives": name in network.receivers}
            for name, port in ports.items()
            if port.nodes[0] in kept
        ],
    }


class _Describer:
    """An element's score is the sum of its unknowns' shares, or the most that any of them was narrowed.

    A `param` would give all its elements one colour, so it counts only for those that have no unknown of their own.
    """

    def __init__(self, space: Space, importances: Sequence[Importance]) -> None:
        self._importances = importances
        self._owned: dict[str, set[int]] = defaultdict(set)
        for column, unknown in enumerate(space.unknowns if importances else ()):
            if unknown.role == "network":
                self._owned[unknown.owner].add(column)

    def __call__(self, element: Element) -> dict[str, Any]:
        own = self._owned[element.path]
        if not own and (params := self._owned[""]):
            own = params & columns(branch.admittance for model in element.models for branch in model.branches)
        scores = []
        for importance in self._importances:
            values = importance.values[sorted(own)]
            values = values[np.isfinite(values)]
            scores.append((values.sum() if importance.is_share else values.max()) if len(values) else None)
        return {"name": element.path, "kind": element.kind, "model": " | ".join(element.model_names), "scores": scores}


def _spanning_tree(network: Network) -> dict[str, str | None]:
    """Each node's parent, breadth first from a panel, else from a transmitter."""
    panels = (node for node, kind in network.nodes.items() if kind == "panel")
    parents: dict[str, str | None] = {}
    for root in chain(panels, (port.nodes[0] for port in network.transmitters.values()), network.nodes):
        if root not in parents:
            parents[root] = None
            parents.update(nx.bfs_predecessors(network.graph, root))
    return parents
