"""How the unknowns hang together in the network, without its physics: what a search may redraw or exchange."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

import networkx as nx

from plcdsl.core.expressions import Expr, walk
from plcdsl.core.space import Space
from plcdsl.network.records import Element, Measurement, Netlist, Synthetic


@dataclass(frozen=True)
class Part:
    """The unknowns and choices that one element alone uses. Parts of one `form` are alike, so they can trade values."""

    path: str
    columns: tuple[int, ...]
    choices: tuple[int, ...]  # each after those that guard it
    form: int


@dataclass(frozen=True)
class Place:
    """A node of a spanning tree. One grows from the first transmitter of each island."""

    node: str
    parent: int | None
    children: tuple[int, ...]
    cables: tuple[Part, ...]  # those that lead to it, series elements included
    loads: tuple[Part, ...]
    main: bool  # a port, a source of noise or a loop lies at or beyond it
    twins: int  # siblings with the same figure are alike in every element and prior, so no datum tells them apart
    choices: tuple[int, ...]  # all that bear on its elements, which other places may share


@dataclass(frozen=True)
class Structure:
    places: tuple[Place, ...]  # parents before their children, and each subtree in one run

    @property
    def all_parts(self) -> list[Part]:
        return [part for place in self.places for part in (*place.cables, *place.loads)]

    def subtree(self, root: int) -> range:
        last = root
        while self.places[last].children:
            last = self.places[last].children[-1]
        return range(root, last + 1)

    def outwards(self, start: int) -> Iterator[int]:
        """The places of an island, the nearest first."""
        queue, seen = deque([start]), {start}
        while queue:
            yield (at := queue.popleft())
            near = [k for k in (self.places[at].parent, *self.places[at].children) if k is not None and k not in seen]
            queue += near
            seen.update(near)

    def parts(self, root: int) -> list[Part]:
        """All parts of a subtree. Those of twins correspond one to one."""
        return [part for at in self.subtree(root) for part in (*self.places[at].cables, *self.places[at].loads)]

    def symmetries(self) -> Iterator[list[list[Part]]]:
        """Each set of twins, as the parts of each twin: subtrees, and then loads that share a node."""
        for place in self.places:
            alike: dict[Hashable, list[list[Part]]] = defaultdict(list)
            for child in place.children:
                alike["subtree", self.places[child].twins].append(self.parts(child))
            for load in place.loads:
                alike["load", load.form].append([load])
            yield from (twins for twins in alike.values() if len(twins) > 1 and any(map(_is_open, twins[0])))


def _is_open(part: Part) -> bool:
    return bool(part.columns or part.choices)


def structure_of(netlist: Netlist, measurements: Sequence[Measurement]) -> Structure:
    networks = [netlist.networks[name] for name in dict.fromkeys(measurement.scenario for measurement in measurements)]
    ports = []
    for measurement in measurements:
        assert not isinstance(measurement.data, Synthetic)
        network = netlist.networks[measurement.scenario]
        for readings in measurement.data:
            ports.append(network.transmitters[readings.transmitter].nodes[0])
            ports += [network.receivers[readings.receiver].nodes[0]] if readings.receiver else []
    graph = nx.Graph(nx.compose_all([network.graph for network in networks]))
    parents: dict[str, str] = {}
    depth: dict[str, int] = {}
    roots = []
    for port in ports:
        if port not in depth:
            roots.append(port)
            depth[port] = 0
            for parent, node in nx.dfs_edges(graph, port):
                parents[node], depth[node] = parent, depth[parent] + 1

    # An element's parts are listed for each scenario, so that what a scenario singles out has no twin.
    forms = Forms(netlist.space, [element for network in networks for element in network.elements])
    cables: dict[str, dict[Part, None]] = defaultdict(dict)
    loads: dict[str, dict[Part, None]] = defaultdict(dict)
    main = set(ports).union(source.nodes[0] for network in networks for source in network.sources)
    versions: dict[str, list[Element | None]] = defaultdict(lambda: [None] * len(networks))
    for index, network in enumerate(networks):
        for element in network.elements:
            versions[element.path][index] = element
    choices: dict[str, set[int]] = defaultdict(set)
    for elements in versions.values():
        for element, part in forms.parts(elements):
            if element.nodes[0] in depth:
                node = max(element.nodes, key=depth.__getitem__)
                (loads if element.kind == "load" else cables)[node][part] = None
                choices[node].update(element.choices)
                if not set(element.nodes) <= {node, parents.get(node)}:
                    main.update(element.nodes)

    children: dict[str, list[str]] = defaultdict(list)
    twins: dict[str, int] = {}
    for node in reversed(depth):
        children[node].sort(key=twins.__getitem__)
        own = (tuple(sorted(part.form for part in parts[node])) for parts in (cables, loads))
        twins[node] = forms.number((node if node in main else None, *own, tuple(map(twins.get, children[node]))))
        if node in parents:
            children[parents[node]].append(node)
            main.update([parents[node]] if node in main else [])

    tree: nx.DiGraph[str] = nx.DiGraph()
    tree.add_nodes_from(depth)
    tree.add_edges_from((node, child) for node in depth for child in children[node])
    order = [node for root in roots for node in nx.dfs_preorder_nodes(tree, root)]
    index_of = {node: index for index, node in enumerate(order)}
    return Structure(
        tuple(
            Place(
                node,
                index_of[parents[node]] if node in parents else None,
                tuple(index_of[child] for child in children[node]),
                tuple(sorted(cables[node], key=lambda part: part.form)),
                tuple(sorted(loads[node], key=lambda part: part.form)),
                node in main,
                twins[node],
                tuple(sorted(choices[node])),
            )
            for node in order
        )
    )


class Forms:
    """Numbers things so that equal ones get equal numbers."""

    def __init__(self, space: Space, elements: Sequence[Element]) -> None:
        self.space = space
        self.numbers: dict[Hashable, int] = {}
        self.users: dict[int, set[str]] = defaultdict(set)  # of each unknown
        self.choosers: dict[int, set[str]] = defaultdict(set)  # and of each choice
        self.nodes = {element: list(walk(_admittances(element))) for element in dict.fromkeys(elements)}
        for element, nodes in self.nodes.items():
            for column in _payloads(nodes, "unknown"):
                self.users[column].add(element.path)
            for choice in element.choices:
                self.choosers[choice].add(element.path)

    def number(self, description: Hashable) -> int:
        return self.numbers.setdefault(description, len(self.numbers))

    def parts(self, versions: list[Element | None]) -> Iterator[tuple[Element, Part]]:
        """The parts of one path, given what stands there in each scenario."""
        described = [self._describe(element) if element else None for element in versions]
        history = tuple(description[0] if description else None for description in described)
        for element, description in zip(versions, described, strict=True):
            if element and description:
                form, columns, choices = description
                yield element, Part(element.path, columns, choices, self.number((form, history)))

    def _describe(self, element: Element) -> tuple[int, tuple[int, ...], tuple[int, ...]]:
        nodes = self.nodes[element]
        columns = tuple(column for column in _payloads(nodes, "unknown") if self.users[column] == {element.path})
        own = [choice for choice in element.choices if self.choosers[choice] == {element.path}]
        choices = tuple(sorted({*own, *_payloads(nodes, "switch")}))
        known: dict[Expr, int] = {}
        for node in nodes:
            payload = node.payload
            if node.operation == "unknown" and payload in columns:
                payload = columns.index(payload), self.space.unknowns[payload].prior
            elif node.operation == "switch":
                payload = choices.index(payload)
            known[node] = self.number((node.operation, payload, *map(known.get, node.operands)))
        models = tuple(
            (model.ties, tuple((known[branch.admittance], branch.weights) for branch in model.branches))
            for model in element.models
        )
        wires = tuple(conductor for _, conductor in element.terminals)
        has_no_twin = any(choice != element.choice for choice in element.choices)
        return self.number((models, wires, element.path if has_no_twin else None)), columns, choices


def _admittances(element: Element) -> list[Expr]:
    return [branch.admittance for model in element.models for branch in model.branches]


def _payloads(nodes: list[Expr], operation: str) -> list[int]:
    return sorted({node.payload for node in nodes if node.operation == operation})
