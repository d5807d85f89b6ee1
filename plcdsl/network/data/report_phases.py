"""The phase of each meter, from G3's phase differentials.

A differential d is the angle between the mains at a link's two ends, in steps of 60°. A meter whose wires are swapped
adds 180°, so the far end lies 2d mod 3 phases on from the near one. Which way round that counts depends on the site's
rotation, so the netlist's known phases settle it.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

from plcdsl.core.space import Space
from plcdsl.network.records import Element

Differential = tuple[Element, Element, int]


def settled_choices(
    differentials: Sequence[Differential], phases: Sequence[str], space: Space
) -> tuple[dict[str, str], int, bool]:
    """The option of each choice that they settle, how many of them disagree, and whether the rotation is known."""
    ports = {port.path: port for near, far, _ in differentials for port in (near, far)}
    possible = {path: {case.terminals[0][1] for case in port.cases} for path, port in ports.items()}
    known = {path: phases.index(min(own)) for path, own in possible.items() if len(own) == 1 and own <= {*phases}}
    solutions = [_spread(known, [(a.path, b.path, sense * 2 * d) for a, b, d in differentials]) for sense in (1, -1)]
    found, misses = min(solutions, key=lambda solution: solution[1])
    settled: dict[str, str] = {}
    for path in (path for path in found if path not in known):
        cases = [{*case.guards} for case in ports[path].cases if case.terminals[0][1] == phases[found[path]]]
        for choice, option in set.intersection(*cases) if cases else ():
            if space.choices[choice].kind == "conductor":
                settled.setdefault(space.choices[choice].name, space.choices[choice].types[option])
        misses += not cases
    return settled, misses, solutions[0] == solutions[1] or solutions[0][1] != solutions[1][1]


def _spread(known: Mapping[str, int], links: list[tuple[str, str, int]]) -> tuple[dict[str, int], int]:
    """From the known phases outwards, always to the meter on which most of its neighbours agree; and the misses."""
    neighbours = defaultdict(list)
    for near, far, offset in links:
        neighbours[near].append((far, offset))
        neighbours[far].append((near, -offset))
    found: dict[str, int] = {}
    votes: dict[str, Counter[int]] = defaultdict(Counter)

    def settle(path: str, phase: int) -> None:
        found[path] = phase
        votes.pop(path, None)
        for other, offset in neighbours[path]:
            if other not in found:
                votes[other][(phase + offset) % 3] += 1

    def majority(path: str) -> int:
        return 2 * max(votes[path].values()) - votes[path].total()

    for path, phase in known.items():
        settle(path, phase)
    while votes and majority(surest := max(votes, key=majority)) > 0:
        settle(surest, votes[surest].most_common(1)[0][0])
    return found, sum((found[a] + offset - found[b]) % 3 > 0 for a, b, offset in links if a in found and b in found)
