"""What the wirings of one search share: the sites, the stages of frequency, and each wiring once it is compiled."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from plcdsl.inference.auto.hopping import Chain, misfit_on, walk
from plcdsl.inference.auto.ladder import stage, stage_tops
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.moves import Moves
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.judging.noise_bounds import noise_bound
from plcdsl.localisation.discovery.findings import Finding
from plcdsl.localisation.discovery.sites import sites_of
from plcdsl.localisation.discovery.wirings import Wiring
from plcdsl.solver.threads import in_parallel

LEAST_RESIDUAL_DB = 0.05  # is added to each in power, since no model of a real network is better
TRUSTED_DB = 0.2  # of misfit, under which the evidence may decide between two wirings that fit alike
SHED = 6  # unknowns that a finding must spare the loads beside it, to count as their cause: two resonators


@dataclass(frozen=True, eq=False)
class Rival:
    """A mode of one wiring, on one stage."""

    wiring: Wiring
    point: Point
    height: float  # less the log of its evidence

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.wiring.findings

    @property
    def residual_db(self) -> float:
        return math.hypot(self.point.rms, LEAST_RESIDUAL_DB)

    @property
    def score(self) -> float:
        """The lower, the better."""
        return self.height + sum(finding.toll for finding in self.findings)


def ranked(rivals: Iterable[Rival]) -> list[Rival]:
    return sorted(rivals, key=lambda rival: rival.score)


class Course:
    def __init__(self, plan: Wiring, tuning: Tuning) -> None:
        """`plan` is the netlist as it is declared."""
        self.plan, self.tuning = plan, tuning
        self.sites = sites_of(plan.netlist, plan.problem.structure)
        self.tops, self.noise = stage_tops(plan.problem, tuning), noise_bound(plan.problem)
        self._wirings: dict[tuple[tuple[Finding, ...], bool], Wiring] = {((), False): plan}
        self.landscape, self.moves = cache(self._landscape), cache(self._moves)

    def wiring(self, findings: Iterable[Finding], optional: bool = False) -> Wiring:
        key = tuple(sorted(findings, key=lambda each: (self.sites.index(each.site), each.kind))), optional
        return self._wirings.setdefault(key, replace(self.plan, findings=key[0], optional=optional))

    def entered(self, wiring: Wiring, point: Point, source: Wiring, top: float) -> Rival:
        """The mode that a point of any wiring and stage leads to."""
        landscape = self.landscape(wiring, top)
        mode = landscape.descend(landscape.enter(wiring.carried(point, source)), tolerance=self.tuning.rough)
        return Rival(wiring, mode, landscape.negative_log_evidence(mode))

    def misfit(self, rival: Rival, top: float) -> float:
        """The share of its residual's power that is not noise."""
        return misfit_on(self.landscape(rival.wiring, top), rival.point)

    def is_trusted(self, rival: Rival, top: float) -> bool:
        return math.sqrt(self.misfit(rival, top)) * rival.point.rms < TRUSTED_DB

    def unfolds(self, finding: Finding, rival: Rival, lesser: Rival, top: float) -> bool:
        """Whether the finding does better than a wiring without it, in which the loads at its site grow to stand in."""
        own, theirs = (each.wiring.unknowns_at(finding.site, each.point.types) for each in (rival, lesser))
        return rival.score < lesser.score and theirs - own >= SHED and self.is_trusted(rival, top)

    def without(self, rival: Rival, finding: Finding, top: float) -> Rival:
        wiring = self.wiring(other for other in rival.findings if other != finding)
        return self.entered(wiring, rival.point, rival.wiring, top)

    def hopped(self, rivals: Sequence[Rival], top: float, rng: np.random.Generator, *lenders: Rival) -> list[Rival]:
        """After a round of basin hopping by each, the best first. All lend each other parts."""

        def hop(job: tuple[Rival, np.random.Generator]) -> Rival:
            rival, rng = job
            if not self.moves(rival.wiring).parts:
                return rival
            wiring, others = rival.wiring, (other for other in (*rivals, *lenders) if other is not rival)
            donors = [wiring.carried(other.point, other.wiring, rival.point) for other in others]
            end = walk(self.landscape(wiring, top), self.moves(wiring), Chain(rival.point, rival.height), donors, rng)
            return Rival(wiring, end.point, end.height)

        return ranked(in_parallel(hop, list(zip(rivals, rng.spawn(len(rivals)), strict=True))))

    def _landscape(self, wiring: Wiring, top: float) -> Landscape:
        """All wirings have the plan's loss, so that their heights compare."""
        own = stage(wiring.problem, top, self.tuning.stage_points, self.noise, self.tuning)
        return own if wiring is self.plan else replace(own, loss=self.landscape(self.plan, top).loss)

    def _moves(self, wiring: Wiring) -> Moves:
        return Moves(wiring.problem, wiring.problem.open_choices, self.tuning)
