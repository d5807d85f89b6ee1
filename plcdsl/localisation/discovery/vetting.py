"""Drops each finding that may only make up for an imperfect model.

No model of a cable or an appliance is exact, so with enough data any added part raises the evidence. A finding must
therefore halve the misfit: without it, and after a search of its own, the fit must leave twice as much beyond the
noise. Or it must leave twice the residual, as a misfit may be too rough to tell from noise. Or,
where little is missed at all, a load at the finding's site must grow to stand in for it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from plcdsl.localisation.discovery.course import Course, Rival
from plcdsl.localisation.discovery.findings import Finding

FACTOR = 2.0
LEAST_MISFIT_DB = 0.03  # is added to each in power, since no model is better than that
ROUNDS = 3  # of hopping, between two looks at the wiring without a finding
LOOKS = 6  # at the most
MENDING = 0.15  # the share of its lag that it must make up between two, to be given more


@dataclass(frozen=True, eq=False)
class Vetted:
    rival: Rival
    lesser: dict[Finding, Rival]  # for each of its findings, the best that was found without it


def vetted(course: Course, rivals: list[Rival], rng: np.random.Generator) -> Vetted:
    leader, top = rivals[0], course.tops[-1]
    lesser = {finding: course.without(leader, finding, top) for finding in leader.findings}
    needed = FACTOR * _misfit_db(course, leader) if lesser else 0.0
    for finding in sorted(lesser, key=lambda each: lesser[each].score):
        mended = _mended(course, lesser[finding], rivals, rng)
        is_far_worse = mended[0].residual_db > FACTOR * leader.residual_db
        is_clear = is_far_worse or course.unfolds(finding, leader, mended[0], top)
        if mended[0].score < leader.score or not (is_clear or _misfit_db(course, mended[0]) > needed):
            return vetted(course, mended, rng)
        lesser[finding] = mended[0]
    return Vetted(leader, lesser)


def _mended(course: Course, lesser: Rival, rivals: list[Rival], rng: np.random.Generator) -> list[Rival]:
    """Chains of the lesser wiring, which hop for as long as they catch up with the leader."""
    top, goal = course.tops[-1], rivals[0].score
    chains = [lesser, *(course.entered(lesser.wiring, each.point, each.wiring, top) for each in rivals[1:])]
    for _ in range(LOOKS):
        lag = min(chain.score for chain in chains) - goal
        for _ in range(ROUNDS):
            chains = course.hopped(chains, top, rng)
        if not 0 < chains[0].score - goal < (1 - MENDING) * lag:
            break
        chains[-1] = replace(chains[0])
    return chains


def _misfit_db(course: Course, rival: Rival) -> float:
    return math.hypot(math.sqrt(course.misfit(rival, course.tops[-1])) * rival.point.rms, LEAST_MISFIT_DB)
