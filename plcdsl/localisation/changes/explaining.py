"""Several changes, found one by one. Each is put into the network, and the next is sought in what is left."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plcdsl.core.arrays import Complexes
from plcdsl.localisation.changes.along_lines import suspects_along
from plcdsl.localisation.changes.at_nodes import suspects_at_nodes
from plcdsl.localisation.changes.probing import Probes
from plcdsl.localisation.changes.scales import powers
from plcdsl.localisation.changes.surveys import Difference
from plcdsl.localisation.changes.weighing import Weighing, weigh
from plcdsl.network.records import Network
from plcdsl.prediction.draws import Draws

MOST_CHANGES = 4
SURE = 7.0  # nats of evidence for a change: odds of a thousand to one
WORTH_A_TRY = -3.0  # nats, for a further change before the others have made room for it
LEFT_BY_OTHERS = 0.02  # of the other changes' evidence, which a further one may gain just by mending their errors
# An unexplained difference counts from these powers over the noise: of what neighbouring frequencies share, or of all.
SMOOTH, ROUGH = 1.5, 9.0
BEYOND_CHANCE = 3.5  # sd, of the correlation between neighbours
LEAST_EXPLAINED = 0.4  # of such a difference, under which no place is named
LEAST_DB = 0.03  # rms, of a change's effect on some trace


@dataclass(frozen=True, eq=False)
class Explanation:
    changes: list[Weighing]
    stray_db: float  # the most that they leave of a trace's difference; 0 if noise and drift account for that
    explained: float  # their share of the difference's power


class Explainer:
    def __init__(self, network: Network, point: Draws, difference: Difference) -> None:
        self._network, self._point, self._difference = network, point, difference
        self.intact = Probes(network, point, difference)

    def explain(self) -> Explanation:
        first = self._next([])
        if not self._counts(first, []):
            is_real_but_no_fault = first.evidence > SURE
            return self._summed_up([], first.steady, first.left if is_real_but_no_fault else first.steady)
        changes = [first]
        while len(changes) < MOST_CHANGES and (more := self._with_one_more(changes)):
            changes = more
        found = self._summed_up(changes, first.steady, changes[-1].left)
        is_beside_the_point = found.stray_db and found.explained < LEAST_EXPLAINED
        return self._summed_up([], first.steady, first.steady) if is_beside_the_point else found

    def _summed_up(self, changes: list[Weighing], steady: Complexes, left: Complexes) -> Explanation:
        noise = self._difference.noise
        (power, shared), counts = powers(left / np.sqrt(noise)), np.isfinite(noise).sum(axis=1)
        is_smooth = (shared > SMOOTH * counts) & (shared > BEYOND_CHANCE * power / np.sqrt(counts))
        stray_db = self._difference.size_db(left).max(initial=0, where=is_smooth | (power > ROUGH * counts))
        before, after = (np.sum(abs(values) ** 2 / noise) for values in (steady, left))
        return Explanation(changes, float(stray_db), float(1 - after / before) if changes else 0.0)

    def _with_one_more(self, changes: list[Weighing]) -> list[Weighing] | None:
        """The others have bent to stand in for it, so it is judged only after each is placed anew beside the rest."""
        further = self._next(changes)
        if further.evidence < WORTH_A_TRY or not self._is_fault(further, changes):
            return None
        changes = [*changes, further]
        for _ in range(len(changes)):
            others = changes[1:]
            changes = [*others, self._next(others)]
            if not self._counts(changes[-1], others):
                return None
        return changes

    def _counts(self, change: Weighing, others: Sequence[Weighing]) -> bool:
        needed = SURE + LEFT_BY_OTHERS * sum(max(0, other.evidence) for other in others)
        return change.evidence > needed and self._is_fault(change, others)

    def _is_fault(self, change: Weighing, others: Sequence[Weighing]) -> bool:
        best = change.accounts[0]
        is_new = best.place.name not in (other.accounts[0].place.name for other in others)
        return is_new and not best.is_slight and self._difference.size_db(best.effect).max() > LEAST_DB

    def _next(self, others: Sequence[Weighing]) -> Weighing:
        difference, added = self._difference, [part for other in others for part in other.accounts[0].added]
        probes = Probes(self._network, self._point, difference, added) if added else self.intact
        values = difference.after - difference.before - (probes.responses - self.intact.responses)
        at_nodes = suspects_at_nodes(self._network, probes, difference.frequencies)
        return weigh(difference, values, [*at_nodes, *suspects_along(probes.lines, difference.frequencies)])
