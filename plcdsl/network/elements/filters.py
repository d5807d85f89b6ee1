"""The series elements that `deploy` may put in front of loads, each made as `insert` would make it."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace

from plcdsl.network.elements.declarations import Declaration, Key
from plcdsl.network.elements.scenarios import Networks
from plcdsl.network.records import Element, Filter, Network, Terminal


def filters_before(networks: Networks, scenario: str | None, like: Declaration, loads: Collection[str]) -> list[Filter]:
    """For those of the loads that are there, and that have one place. All share the unknowns of `like`."""
    stage, found = networks.stage(scenario), []
    hosted: dict[Key | None, list[str]] = defaultdict(list)
    for element in stage.layout.elements.values():
        hosted[element.host].append(element.path)
    for key, load in stage.layout.elements.items():
        if load.kind == "load" and load.path in loads and len({place.node for _, place in load.placements}) == 1:
            path = f"{load.path}.filter"
            series, _ = stage.wiring.insert(replace(like, path=path), load, f"{path}.end")
            found.append(Filter(load.path, networks.built(scenario, series), tuple(hosted[key])))
    return found


def with_filters(network: Network, filters: Iterable[Filter]) -> Network:
    """Each load moves behind its filter, with its sources of noise."""
    filters = list(filters)
    nodes = {path: each.series.nodes[-1] for each in filters for path in (each.load, *each.sources)}

    def moved(element: Element) -> Element:
        def behind(terminals: tuple[Terminal, ...]) -> tuple[Terminal, ...]:
            return tuple((nodes[element.path], wire) for _, wire in terminals)

        if element.path not in nodes:
            return element
        cases = tuple(replace(case, terminals=behind(case.terminals)) for case in element.alternatives)
        return replace(element, terminals=behind(element.terminals), alternatives=cases)

    return replace(
        network,
        nodes={**network.nodes, **dict.fromkeys(nodes.values(), "junction")},
        elements=(*map(moved, network.elements), *(each.series for each in filters)),
        sources=tuple(map(moved, network.sources)),
    )
