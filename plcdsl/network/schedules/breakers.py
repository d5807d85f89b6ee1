"""Where the breakers of a schedule stand.

Schedules repeat a circuit's breaker in each of its rows. So rows with one breaker that meet anywhere but at a panel are
one circuit, whose breaker is at the panel that it starts from. A ring returns to the same breaker.
"""

from collections.abc import Collection, Sequence

import networkx as nx


def circuits(rows: Sequence[tuple[str, str, str]], panels: Collection[str]) -> list[list[int]]:
    """From each row's breaker and ends, to the rows of each circuit. A row without a breaker is in none."""
    graph: nx.Graph[int | tuple[str, str]] = nx.Graph()
    for index, (breaker, *ends) in enumerate(rows):
        if breaker:
            graph.add_node(index)
            graph.add_edges_from((index, (breaker, end)) for end in ends if end not in panels)
    return [sorted(row for row in group if isinstance(row, int)) for group in nx.connected_components(graph)]
