"""Picks the variables of the nodal equations: which voltages are solved for, and in what basis."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import TypeAlias

import numpy as np
from networkx.utils import UnionFind

from plcdsl.library.equivalent import Weights
from plcdsl.network.records import Case, Element, Terminal

# A real combination of variables.
Combination = dict[int, float]
Weighted: TypeAlias = tuple[tuple[Terminal, float], ...]  # a voltage, as weights on terminals
Partition: TypeAlias = "UnionFind[Terminal]"

NEGLIGIBLE = 1e-12  # rounding in a change of basis, which would fill in what symmetry leaves empty
LEAST_SINGULAR = 1e-9  # a pattern that adds a smaller singular value is a sum of the others


class Coordinates:
    """Each terminal's potential, as a combination of variables.

    Tied terminals are one. Only differences of potential matter, so each set of terminals that elements join has one
    held at zero; a cable does not join its two ends in this sense, since it carries no common mode. Where it can, a
    node takes the voltages of a cable's modes as its variables, which makes that cable's blocks diagonal.
    """

    def __init__(self, elements: Sequence[Element]) -> None:
        self.node_of: list[str] = []  # for each variable
        self._potentials: dict[Terminal, Combination] = {}
        tied, joined = _partitions(elements)
        sets: dict[Terminal, list[Terminal]] = defaultdict(list)
        cases = (case for element in elements for case in element.cases)
        for terminal in dict.fromkeys(terminal for case in cases for terminal in case.terminals):
            sets[joined[terminal]].append(terminal)
        modes = _modes(elements)
        for terminals in sets.values():
            distinct = {tied[terminal]: terminal for terminal in terminals}
            if len(distinct) == len(terminals) and (basis := modes.get(frozenset(terminals))):
                self._add_modal(*basis)
            else:
                self._add_plain(terminals, tied)

    def voltage(self, weighted: Weighted) -> Combination:
        total: Combination = {}
        for terminal, weight in weighted:
            for variable, factor in self._potentials[terminal].items():
                total[variable] = total.get(variable, 0.0) + weight * factor
        return {variable: snap(factor) for variable, factor in total.items() if abs(factor) > NEGLIGIBLE}

    def _add_modal(self, terminals: tuple[Terminal, ...], patterns: tuple[Weights, ...]) -> None:
        first = len(self.node_of)
        self.node_of += [terminals[0][0]] * len(patterns)
        for terminal, row in zip(terminals, _inverse(patterns), strict=True):
            self._potentials[terminal] = dict(enumerate(row, first))

    def _add_plain(self, terminals: list[Terminal], tied: Partition) -> None:
        # The conductor that runs through the most nodes is the best one to hold at zero.
        sizes = Counter(tied[terminal] for terminal in terminals)
        known: dict[Terminal, Combination] = {max(reversed(sizes), key=sizes.__getitem__): {}}
        for terminal in terminals:
            if tied[terminal] not in known:
                known[tied[terminal]] = {len(self.node_of): 1.0}
                self.node_of.append(terminal[0])
            self._potentials[terminal] = known[tied[terminal]]


def snap(factor: float) -> float:
    """A whole number, if it is one but for rounding."""
    whole = float(round(factor))
    return whole if abs(factor - whole) < NEGLIGIBLE else factor


def _ends(cable: Case) -> tuple[tuple[Terminal, ...], tuple[Terminal, ...]]:
    half = len(cable.terminals) // 2
    return cable.terminals[:half], cable.terminals[half:]


def _partitions(elements: Sequence[Element]) -> tuple[Partition, Partition]:
    """Terminals are tied if they are so under all options, and joined if they are so under any."""
    tied: Partition = UnionFind()
    joined: Partition = UnionFind()
    for element in elements:
        ties: Counter[tuple[Terminal, Terminal]] = Counter()
        for case in element.cases:
            model, terminals = element.models[case.model], case.terminals
            ties.update((terminals[first], terminals[second]) for first, second in dict.fromkeys(model.ties))
            if element.kind == "cable":
                for end in _ends(case):
                    joined.union(*end)
                continue
            taps = [tap.weights for signal in model.signals for tap in signal]
            for weights in [branch.weights for branch in model.branches] + taps:
                joined.union(*(terminal for terminal, weight in zip(terminals, weights, strict=True) if weight))
        for ends, count in ties.items():
            joined.union(*ends)
            if count == len(element.cases):
                tied.union(*ends)
    return tied, joined


def _modes(elements: Sequence[Element]) -> dict[frozenset[Terminal], tuple[tuple[Terminal, ...], tuple[Weights, ...]]]:
    """For the terminals at the end of a cable: their order in it, and its modes' patterns."""
    found: dict[frozenset[Terminal], tuple[tuple[Terminal, ...], tuple[Weights, ...]]] = {}
    for cable in elements:
        for case in cable.cases if cable.kind == "cable" else ():
            if branches := cable.models[case.model].branches:
                half = len(case.terminals) // 2
                patterns = _independent(tuple(dict.fromkeys(branch.weights[:half] for branch in branches)))
                for end in _ends(case):
                    found.setdefault(frozenset(end), (end, patterns))
    return found


@lru_cache(maxsize=256)
def _independent(patterns: tuple[Weights, ...]) -> tuple[Weights, ...]:
    kept: list[Weights] = []
    for pattern in patterns:
        if np.linalg.matrix_rank(np.array([*kept, pattern]), tol=LEAST_SINGULAR) > len(kept):
            kept.append(pattern)
    return tuple(kept)


@lru_cache(maxsize=256)
def _inverse(patterns: tuple[Weights, ...]) -> list[list[float]]:
    rows: list[list[float]] = np.linalg.pinv(np.array(patterns)).tolist()
    return rows
