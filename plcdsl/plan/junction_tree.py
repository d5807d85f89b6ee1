"""Norton equivalents of the parts of a network, which let many channels share one elimination.

The matrix is cut into pieces, which are the leaves of a binary tree. Cutting an edge of the tree cuts the network in
two, and either part acts on the other through the few variables that they share: as a small block of admittances, with
a border for each signal of the ports that are plugged in there. This is message passing on a junction tree. Each block
follows from two others and is worked out once, so a further channel costs a few small blocks in a network of any size.

The impedances of the bare network would serve too, but they are infinite where it floats or resonates without its
ports. Here a port is in place before its variables are eliminated.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from plcdsl.plan.elimination import Block, Matrix, Substitution
from plcdsl.plan.ordering import minimum_degree


@dataclass(frozen=True, eq=False)
class Plug:
    """The branches and borders of all the ports that are plugged in at one node."""

    node: str
    block: Block


@dataclass(frozen=True, eq=False)
class Norton:
    """What is left of the sum of some parts, after these substitutions."""

    block: Block
    own: Sequence[Substitution] = ()
    parts: Sequence[Norton] = ()

    def substitutions(self) -> list[Substitution]:
        """With those of the parts, in the order of their elimination."""
        backwards: list[Substitution] = []
        stack = [self]
        while stack:
            part = stack.pop()
            backwards += reversed(part.own)
            stack += part.parts
        return backwards[::-1]


@dataclass(eq=False)
class _Vertex:
    shared: Counter[int]  # the variables that the rest of the tree has too, and how many leaves have each on this side
    block: Block = field(default_factory=dict)  # of a leaf
    children: tuple[_Vertex, ...] = ()
    parent: _Vertex | None = None
    size: int = 1  # the vertices under this one, and itself, are numbered from `first` on
    first: int = 0


# The part that a vertex lies in when its edge to a neighbour is cut, and the plugs in it. Without a neighbour, all.
_Side = tuple[_Vertex, _Vertex | None, tuple[Plug, ...]]


class JunctionTree:
    def __init__(
        self, block: Block, sockets: Mapping[str, set[int]], node_of: Sequence[str], blank: Callable[[], Matrix]
    ) -> None:
        """A socket holds the variables of all the ports at a node."""
        self._blank = blank
        self._known: dict[_Side, Norton] = {}
        order = minimum_degree([*block, *map(sorted, sockets.values())], node_of)
        rank = {node: index for index, (node, _) in enumerate(order)}
        turn = {variable: rank[node] for variable, node in enumerate(node_of) if node in rank}
        pieces: dict[int, Block] = defaultdict(dict)
        for (i, j), value in block.items():
            pieces[min(turn[i], turn[j])][i, j] = value
        self._sockets = {node: _Vertex(Counter(variables)) for node, variables in sockets.items()}
        leaves = [_Vertex(Counter(set().union(*piece)), piece) for piece in pieces.values()]
        _number(_join([*self._sockets.values(), *leaves], turn))
        self.rank = {node: min(map(turn.__getitem__, variables), default=0) for node, variables in sockets.items()}

    def whole(self, plugs: tuple[Plug, ...], meeting: str) -> Norton:
        """The network with these plugs, of which only the borders are left. The socket at `meeting` is taken last."""
        whole: _Side = self._sockets[meeting], None, plugs
        stack = [whole]
        while stack:
            sources = self._sources(stack[-1])
            if missing := [source for source in sources if source not in self._known]:
                stack += missing
            else:
                side = stack.pop()
                self._known[side] = self._reduce(side, [self._known[source] for source in sources])
        return self._known.pop(whole)

    def _sources(self, side: _Side) -> list[_Side]:
        vertex, beyond, plugs = side
        sources: list[_Side] = [
            (child, vertex, tuple(plug for plug in plugs if self._lies_under(plug, child)))
            for child in vertex.children
            if child is not beyond
        ]
        if vertex.parent and vertex.parent is not beyond:
            sources.append((vertex.parent, vertex, tuple(plug for plug in plugs if not self._lies_under(plug, vertex))))
        return sources

    def _lies_under(self, plug: Plug, vertex: _Vertex) -> bool:
        return 0 <= self._sockets[plug.node].first - vertex.first < vertex.size

    def _reduce(self, side: _Side, parts: list[Norton]) -> Norton:
        vertex, beyond, plugs = side
        plugged = [plug.block for plug in plugs if self._sockets[plug.node] is vertex]
        matrix = self._blank()
        for block in (vertex.block, *(part.block for part in parts), *plugged):
            matrix.absorb(block)
        cut = () if beyond is None else (vertex if beyond is vertex.parent else beyond).shared
        inner = sorted(variable for variable in matrix.rows if variable >= 0 and variable not in cut)
        substitutions = matrix.eliminate(inner)
        return Norton(matrix.block(), substitutions, parts)


def _join(leaves: list[_Vertex], turn: Mapping[int, int]) -> _Vertex:
    """At each node's turn, the trees that share its variables become one, so that no other tree has them."""
    everywhere = Counter(variable for leaf in leaves for variable in leaf.shared)
    last = max(turn.values(), default=0) + 1
    waiting: list[list[_Vertex]] = [[] for _ in range(last + 1)]

    def still_shared(counts: Counter[int]) -> Counter[int]:
        return Counter({variable: count for variable, count in counts.items() if count < everywhere[variable]})

    def wait(tree: _Vertex) -> None:
        waiting[min(map(turn.__getitem__, tree.shared), default=last)].append(tree)

    def joined(trees: list[_Vertex]) -> _Vertex:
        # The trees that reach the fewest nodes come first, which keeps the blocks between them small.
        tree, *others = sorted(trees, key=lambda tree: len({turn[variable] for variable in tree.shared}))
        for other in others:
            both = _Vertex(still_shared(tree.shared + other.shared), {}, (tree, other), size=1 + tree.size + other.size)
            tree.parent = other.parent = both
            tree = both
        return tree

    for leaf in leaves:
        leaf.shared = still_shared(leaf.shared)
        wait(leaf)
    for trees in waiting[:last]:
        if trees:
            wait(joined(trees))
    return joined(waiting[last])


def _number(root: _Vertex) -> None:
    stack = [root]
    while stack:
        vertex = stack.pop()
        first = vertex.first + 1
        for child in vertex.children:
            child.first, first = first, first + child.size
        stack += vertex.children
