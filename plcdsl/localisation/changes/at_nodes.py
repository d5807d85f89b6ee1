"""The suspects at a node: a load that came, went or changed within itself, and a new branch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.localisation.changes.accounts import CAME, SPUR, SWITCHED, WENT, Account, Kind, Place, Suspect, rounded
from plcdsl.localisation.changes.fitting import fit_free
from plcdsl.localisation.changes.lines import Added, Spot
from plcdsl.localisation.changes.plausibility import LoadPrior
from plcdsl.localisation.changes.probing import Probes
from plcdsl.localisation.changes.scales import Scales, Target
from plcdsl.network.records import Network

NO_OUTLET = 0.1  # a panel's or a junction's chance of a new load, against an outlet's
NO_LOAD = 0.05  # the chance that a load goes from where the netlist has none, against one that it has


def suspects_at_nodes(network: Network, probes: Probes, frequencies: Floats) -> Iterator[Suspect]:
    loaded = {nodes[0] for element in network.elements if element.kind == "load" for nodes in element.places}
    gaining = np.array([1 if network.nodes[node] == "outlet" else NO_OUTLET for node, _ in probes.spots])
    losing, prior = np.array([1 if node in loaded else NO_LOAD for node, _ in probes.spots]), LoadPrior(frequencies)
    for spot, gains, loses in zip(probes.spots, gaining / gaining.sum(), losing / losing.sum(), strict=True):
        yield _AtNode(probes, prior, spot, gains, loses)


@dataclass(frozen=True, eq=False)
class _AtNode:
    probes: Probes
    prior: LoadPrior
    spot: Spot
    gains: float  # the chance that a new load comes here
    loses: float

    def __call__(self, scales: Scales, target: Target, step: float) -> Iterator[Account]:
        """All share one free admittance, and differ in how plausible they find it."""
        sites, node = self.probes.at(self.spot), self.spot[0]
        free = fit_free(sites, target)
        effects, added = sites.effect(free.value), [Added((self.spot,), free.value[None])]
        (cost,), (errors,) = scales.costs(scales.values - effects)
        precision, redundancy = (scales.weights(errors) * abs(sites.gain[0]) ** 2).sum(axis=0), scales.redundancy.mean()
        (came, delay), (went, _) = (self.prior.cost(free, sign, precision, redundancy) for sign in (1, -1))

        def account(kind: Kind, words: str, chance: float, implausibility: float) -> Account:
            total = cost + implausibility - math.log(chance)
            return Account(Place(kind, node), words, total, effects[0], errors, added)

        load = f"a load of about {rounded(np.median(1 / abs(free.value)))} Ω"
        if delay > self.prior.longest_cord:
            cable = f"about {rounded(delay * self.probes.speed / 2)} m of cable"
            yield account("branch", f"{cable} was added at `{node}`", SPUR * self.gains, came)
        else:
            yield account("load", f"{load} was plugged in at `{node}`", CAME * self.gains, came)
        yield account("load", f"{load} was taken out at `{node}`", WENT * self.loses, went)
        words = f"what is plugged in at `{node}` has changed, by as much as {load}"
        yield account("load", words, SWITCHED * self.loses, scales.cost_of_freedom(errors))
