"""A race between wirings, up through the stages of frequency.

A branch is best found early: in a finished fit, other unknowns have already bent to stand in for it. So a few chains
hop between modes as in any fit, and before each heat the leader is challenged by copies with a finding more, less or
elsewhere. Those are the births and deaths of reversible jump (Green, Biometrika 82, 1995), taken between modes.
"""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from plcdsl.inference.auto.starts import Starts
from plcdsl.inference.belief import Progress, silent
from plcdsl.localisation.discovery.course import LEAST_RESIDUAL_DB, Course, Rival, ranked
from plcdsl.localisation.discovery.findings import Finding
from plcdsl.localisation.discovery.scan import Scan
from plcdsl.solver.threads import in_parallel

HEATS = 4  # on a stage, at the most, since it last brought a finding
ROUNDS = 4  # of hopping in a heat
GRACE = 2  # of those, before a challenger may be dropped: the parts around it must first unbend
PROGRESS = 10.0  # nats that a heat must gain for another to follow
SCANS = 2  # of a stage's heats that look for a further finding
ENTRANTS = 2  # of the trials of a scan
WORTH_A_SCAN = 0.7  # the share of misfit in the residual; no finding could halve less
CUT = 1.25  # the factor by which a new finding must lower the residual: that of one among three equal ones
SWOLLEN_SITES = 3  # that are unfolded, at the most
UNFOLDING_HEATS = 2  # in which the two appliances find their resonators


@dataclass(frozen=True)
class Race:
    course: Course
    most: int  # findings
    effort: float
    rng: np.random.Generator

    def run(self, progress: Progress) -> list[Rival]:
        """The chains on the last stage, the best first."""
        course, plan = self.course, self.course.plan
        starts = Starts(plan.problem, self.effort, course.tuning, self.rng, silent).drawn()
        rivals = [Rival(plan, point, np.inf) for point in starts]
        for index, top in enumerate(course.tops):
            progress("racing wirings, up in frequency", index / len(course.tops))
            rivals = self._culled(ranked(in_parallel(partial(self._entered, top), rivals)))
            rivals = self._stage(rivals if index else self._heat(rivals, top), top)
        return self._unfolded(rivals, course.tops[-1])

    def _stage(self, rivals: list[Rival], top: float) -> list[Rival]:
        heats = 0
        while heats < HEATS * self.effort:
            leader, heats = rivals[0], heats + 1
            misfit = self.course.misfit(leader, top)
            may_add = self.most > 0 and heats <= SCANS * self.effort and misfit > WORTH_A_SCAN and _is_far_off(leader)
            variants, entrants = self._variants(leader, top), self._entrants(leader, top) if may_add else []
            if misfit < self.course.tuning.near_noise and not variants:
                break
            rivals = self._heat([*rivals, *variants], top, *entrants)
            if entrants and (entrants := self._admitted(entrants, rivals, top)):
                heats = 0 if len(entrants[0].findings) > len(leader.findings) else heats
                rivals = self._culled(ranked([*rivals, *entrants]))
            if rivals[0].score > leader.score - PROGRESS / self.effort:
                break
        return rivals

    def _unfolded(self, rivals: list[Rival], top: float) -> list[Rival]:
        """An appliance can stand in for a branch at its socket, with a resonator for each of the branch's resonances.

        The branch then hardly lowers the residual, but the evidence favours it.
        """
        course, chains = self.course, self.course.tuning.chains
        has_room = len(rivals[0].findings) < self.most
        if not (has_room and course.plan.problem.parts_of_open_order and course.is_trusted(rivals[0], top)):
            return rivals
        scan = Scan(course, rivals[0], top)
        for site in scan.swollen()[:SWOLLEN_SITES]:
            if site not in scan.swollen():  # an earlier finding was its cause
                continue
            entrants = ranked(map(scan.entered, scan.unfoldings(site, self.rng)[:chains]))
            for _ in range(UNFOLDING_HEATS):
                entrants = self._heat(entrants, top, *rivals)
            if course.unfolds(Finding(site, "loaded"), entrants[0], rivals[0], top):
                rivals = [*entrants[: chains // 2], *rivals[: chains // 2]]
                if len(rivals[0].findings) >= self.most:
                    break
                scan = Scan(course, rivals[0], top)
        return rivals

    def _heat(self, rivals: list[Rival], top: float, *lenders: Rival) -> list[Rival]:
        for index in range(1, ROUNDS + 1):
            rivals = self.course.hopped(rivals, top, self.rng, *lenders)
            rivals = self._culled(rivals) if index >= GRACE else rivals
        return rivals

    def _variants(self, leader: Rival, top: float) -> list[Rival]:
        """The leader without each finding, and with each nearby or of another kind, where that has a chance."""
        lesser = (self.course.without(leader, finding, top) for finding in leader.findings)
        close = [rival for rival in lesser if rival.score < leader.score + self.course.tuning.left_behind]
        return [*close, *(rival for finding in leader.findings for rival in self._shifted(leader, finding, top))]

    def _shifted(self, rival: Rival, finding: Finding, top: float) -> list[Rival]:
        scan = Scan(self.course, rival, top)
        return [scan.entered(best) for best in scan.shifts(finding, self.rng, nearby=True)[:1] if best.gain > 0]

    def _entrants(self, leader: Rival, top: float) -> list[Rival]:
        """The leader with a further finding. If it has the most that it may, its weakest makes room."""
        course, scan, weakest = self.course, Scan(self.course, leader, top), None
        if len(leader.findings) == self.most:
            weakest = min(leader.findings, key=lambda finding: course.without(leader, finding, top).score)
        trials = scan.additions(self.rng, instead=weakest)[:ENTRANTS]
        return [scan.entered(trial) for trial in trials if trial.is_promising]

    def _admitted(self, entrants: list[Rival], rivals: list[Rival], top: float) -> list[Rival]:
        """After a heat of their own, those that leave clearly less of the data unexplained than the others do."""
        leader, entrants = rivals[0], self._heat(entrants, top, *rivals)
        for finding in (new for new in entrants[0].findings if new not in leader.findings):
            entrants = [*entrants, *self._shifted(entrants[0], finding, top)]
        return ranked(rival for rival in entrants if CUT * rival.residual_db < leader.residual_db)

    def _entered(self, top: float, rival: Rival) -> Rival:
        return self.course.entered(rival.wiring, rival.point, rival.wiring, top)

    def _culled(self, rivals: list[Rival]) -> list[Rival]:
        """A chain that is left far behind starts again from the leader."""
        tuning, leader = self.course.tuning, rivals[0]
        limit = leader.score + tuning.left_behind
        return [rival if rival.score < limit else replace(leader) for rival in rivals[: tuning.chains]]


def _is_far_off(rival: Rival) -> bool:
    return rival.residual_db > CUT**2 * LEAST_RESIDUAL_DB
