"""Frequency continuation: the band grows in stages.

At low frequencies a network is electrically small, and the posterior has few modes. Each stage starts from the modes of
the one before (Bunks et al., Geophysics 60, 1995).
"""

import numpy as np

from plcdsl.inference.auto.landscape import Landscape
from plcdsl.inference.auto.losses import Scales
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.problem.problem import Problem


def stage_tops(problem: Problem, tuning: Tuning) -> list[float]:
    """Each stage's highest frequency. The last has the whole band.

    A search among modes takes every second stage, and none that is too short to tell misfit from noise.
    """
    frequencies = np.unique(problem.data.frequency)
    stride, fewest = (1, tuning.fewest_for_curves) if problem.free_curves else (2, tuning.fewest_frequencies)
    tops = frequencies[-1] / tuning.stage_ratio ** np.arange(tuning.most_stages, 0, -stride)
    counts = np.unique(np.searchsorted(frequencies, tops, side="right"))
    lower = counts[(counts >= fewest) & (counts < len(frequencies))]
    return [*frequencies[lower - 1].tolist(), float(frequencies[-1])]


def up_to(problem: Problem, top: float, points: int) -> Problem:
    """The data of a stage. Beside S21, S12 says too little that is new."""
    measured = {curve.measurement for curve in problem.series if curve.quantity == "S21"}
    repeats = np.array([curve.quantity == "S12" and curve.measurement in measured for curve in problem.series])
    return problem.only(problem.thinned(top, points) & ~repeats[problem.data.series])


def stage(problem: Problem, top: float, points: int, noise: float, tuning: Tuning) -> Landscape:
    """Those data under a loss that learns its own scale."""
    part = up_to(problem, top, points)
    longest = max(length for _, length in part.grids)
    loss = Scales(part, noise, max(tuning.fewest_frequencies, longest // tuning.most_bands))
    in_all = len(loss.sizes) * max(1, min(points, len(np.unique(problem.data.frequency))) / longest)
    scarcity = tuning.groups_for_an_unknown * problem.free(problem.first_types).sum() / in_all
    loss.weight = tuning.group_weight * max(1, scarcity)
    return Landscape(part, loss, tuning)
