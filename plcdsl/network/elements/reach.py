"""Which conductors reach each node. Cables bring them, and nodes that series elements join share them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from typing import TypeAlias

import networkx as nx

from plcdsl.network.elements.assumptions import Assumed, Cases, certain, together
from plcdsl.syntax import tree

Wires: TypeAlias = frozenset[str]
_NONE: Wires = frozenset()


class Reach:
    def __init__(self) -> None:
        self.possible: dict[str, Wires] = {}  # under any options
        self._feeds: dict[str, list[tuple[Assumed, Wires]]] = defaultdict(list)
        self._joints: dict[str, list[tuple[Assumed, str]]] = defaultdict(list)
        self._doubtful: set[str] = set()  # the nodes whose conductors may depend on a choice
        self._known: dict[tuple[str, Wires], Cases[Wires]] = {}

    def copy(self) -> "Reach":
        other = Reach()
        other.possible, other._doubtful = dict(self.possible), set(self._doubtful)
        other._feeds.update((node, list(feeds)) for node, feeds in self._feeds.items())
        other._joints.update((node, list(joints)) for node, joints in self._joints.items())
        return other

    def feed(self, node: str, wires: Wires, assumed: Assumed) -> None:
        self.possible[node] = self.possible.get(node, _NONE) | wires
        self._feeds[node].append((assumed, wires))
        if assumed:
            self._doubtful.add(node)

    def join(self, first: str, second: str, assumed: Assumed) -> None:
        self._joints[first].append((assumed, second))
        self._joints[second].append((assumed, first))
        if assumed:
            self._doubtful.add(first)

    def share(self, plugged: Collection[str], everything: Wires) -> None:
        """Through the joints. Where a port is `plugged` in without any cable, all conductors are there."""
        graph: nx.Graph[str] = nx.Graph()
        graph.add_nodes_from(plugged)
        graph.add_edges_from((node, other) for node, joints in self._joints.items() for _, other in joints)
        for group in nx.connected_components(graph):
            wires = _NONE.union(*(self.possible.get(node, _NONE) for node in group))
            self.possible |= dict.fromkeys(group, wires or (_NONE if group.isdisjoint(plugged) else everything))
            if group & self._doubtful:
                self._doubtful |= group

    def cases(self, node: tree.Word, wanted: Wires) -> Cases[Wires]:
        """The node's conductors, told apart only as far as the wanted ones differ.

        Where the options cut a node off, it keeps all that it could have, and they float.
        """
        if not wanted or node.text not in self._doubtful:
            return certain(self.possible.get(node.text, _NONE))
        if (node.text, wanted) not in self._known:
            self._known[node.text, wanted] = self._cases(node, wanted)
        return self._known[node.text, wanted]

    def _cases(self, node: tree.Word, wanted: Wires) -> Cases[Wires]:
        possible = self.possible.get(node.text, _NONE)
        group = self._group(node.text, lambda _: True)
        feeds = [feed for member in group for feed in self._feeds[member]]
        unsure = (possible & wanted) - self._under(node.text, {})
        if all(unsure <= wires for _, wires in feeds):
            return certain(possible)
        conditions = [assumed for assumed, wires in feeds if wires & unsure]
        conditions += [assumed for member in group for assumed, _ in self._joints[member]]
        choices = dict.fromkeys(choice for assumed in conditions for choice in assumed)
        options = ([({choice: option}, None) for option in range(len(choice.types))] for choice in choices)
        sure = possible - unsure
        found = [(assumed, self._under(node.text, assumed)) for assumed, _ in together(options, node)]
        return [(assumed, (wires | sure) if len(wires | sure) > 1 else possible) for assumed, wires in found]

    def _under(self, node: str, assumed: Assumed) -> Wires:
        def holds(condition: Assumed) -> bool:
            return condition.items() <= assumed.items()

        feeds = (feed for member in self._group(node, holds) for feed in self._feeds[member])
        return _NONE.union(*(wires for condition, wires in feeds if holds(condition)))

    def _group(self, node: str, holds: Callable[[Assumed], bool]) -> Iterable[str]:
        group, seen = [node], {node}
        for member in group:  # the list grows during the loop
            for condition, other in self._joints[member]:
                if other not in seen and holds(condition):
                    group.append(other)
                    seen.add(other)
        return group
