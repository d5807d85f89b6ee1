"""The smallest changes that two surveys would have shown."""

import math

import numpy as np

from plcdsl.core.arrays import Complexes
from plcdsl.localisation.changes.along_lines import LEAST_FARADS, LEAST_OHMS
from plcdsl.localisation.changes.explaining import LEAST_DB
from plcdsl.localisation.changes.probing import Probes
from plcdsl.localisation.changes.scales import Scales
from plcdsl.localisation.changes.surveys import Difference

VISIBLE = 50.0  # nats that a change must gain to be found, with room for the cost of its place, and for chance
COVERED = 0.9  # of the places
ALONG_A_CABLE = np.linspace(0.1, 0.9, 5)


def reach(difference: Difference, probes: Probes) -> tuple[float, float]:
    """A joint in ohms and a load in farads, at which the first-order effect stands out of noise and drift."""
    zeros, traces = np.zeros_like(difference.before), len(difference.traces)
    target = Scales(difference, zeros, zeros, np.ones(traces)).target(np.zeros(traces, int), zeros)

    def least(groups: list[Complexes]) -> float:
        sizes = []
        for effects in map(np.nan_to_num, groups):
            against_noise = np.sqrt(VISIBLE / target.products(effects[:, None])[:, 0, 0].clip(0))
            sizes += np.maximum(against_noise, LEAST_DB / difference.size_db(effects).max(axis=1)).tolist()
        return float(np.quantile(sizes, COVERED, method="higher"))

    s = 2j * math.pi * difference.frequencies
    joints = [line.sites(line.in_line(ALONG_A_CABLE)).gain for line in probes.lines]
    loads = [probes.at(spot).gain * s for spot in probes.spots]
    return max(least(joints), LEAST_OHMS), max(least(loads), LEAST_FARADS)
