"""The order in which nodes are eliminated, chosen so that few entries fill in."""

import heapq
from collections import defaultdict
from collections.abc import Collection, Container, Iterable, Iterator, Sequence


def minimum_degree(
    cliques: Iterable[Collection[int]], node_of: Sequence[str], kept: Container[str] = ()
) -> Iterator[tuple[str, int]]:
    """The nodes that are not kept, always the one with the fewest neighbours, and how many it has: leaves come first.

    The variables in a clique are coupled to each other.
    """
    neighbours: dict[str, set[str]] = defaultdict(set)
    for clique in cliques:
        nodes = dict.fromkeys(node_of[variable] for variable in clique)
        for node in nodes:
            neighbours[node].update(other for other in nodes if other != node)
    rank = {node: index for index, node in enumerate(neighbours)}
    heap = [(len(others), rank[node], node) for node, others in neighbours.items() if node not in kept]
    heapq.heapify(heap)
    while heap:
        degree, _, node = heapq.heappop(heap)
        if node in neighbours and degree == len(neighbours[node]):
            yield node, degree
            others = neighbours.pop(node)
            for other in others:
                neighbours[other] |= others
                neighbours[other] -= {node, other}
                if other not in kept:
                    heapq.heappush(heap, (len(neighbours[other]), rank[other], other))
