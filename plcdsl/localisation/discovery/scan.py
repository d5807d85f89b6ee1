"""Tries a branch or a load at every site, around a fit, and lets all other unknowns make way for it.

The trials are the options of one netlist, in which each may be absent, so they are compiled once.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.inference.auto.landing import aim, land
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.moves import Move
from plcdsl.inference.judging.score_tests import explained_by
from plcdsl.localisation.discovery.course import Course, Rival
from plcdsl.localisation.discovery.findings import ROLES, Finding, Piece, findings_at
from plcdsl.localisation.discovery.sites import Site
from plcdsl.problem.structure import Part
from plcdsl.solver.threads import in_parallel

WORK = 2e10  # of one scan: about ten seconds on one core, which takes in all of a house
SITES = 6, 48  # the fewest and the most; if some must go, those beside the parts that explain least of the residual
DRAWN = {"tee": ("distance",), "branch": ("length",), "end": ("R", "L", "C"), "load": ("R", "L", "C", "cord")}
DRAWS = 48  # for a trial: enough lengths to come within a tenth of the right one
SHORT_CORD = -1.0  # in z, to start with at a branch's end, so that the branch takes the length
STEPS = 10  # of a trial's descent
REFITS = 4  # tries at a node whose loads may have bent to stand in for a branch
UNFOLDINGS = 16  # tries at a node with a swollen load, where two appliances and a length must be found together
SWOLLEN = 9  # unknowns beyond a load's simplest form: three resonators, or as many as a branch with an appliance takes


@dataclass(frozen=True, eq=False)
class Trial:
    new: Finding
    findings: tuple[Finding, ...]  # with the new one
    point: Point
    gain: float  # in the log of the evidence, less the tolls

    @property
    def is_promising(self) -> bool:
        """Whether it pays half of its toll. Its descent was short, so a longer search may make up the rest."""
        return self.gain > -self.new.toll / 2


class Scan:
    def __init__(self, course: Course, rival: Rival, top: float) -> None:
        self.course, self.rival, self.top = course, rival, top
        self.sites = self._sites()
        self.wiring = course.wiring((each for site in self.sites for each in findings_at(site)), optional=True)
        landscape = course.landscape(self.wiring, top)
        self.landscape = replace(landscape, tuning=replace(course.tuning, sweep_draws=DRAWS, draws_for_one=DRAWS))
        point = self.wiring.carried(rival.point, rival.wiring)
        self.point = landscape.point(point.z, self.wiring.only(rival.findings, point.types))
        self.tangent = landscape.linearise(self.point)
        self.height = landscape.negative_log_evidence(self.point, self.tangent)

    def additions(self, rng: np.random.Generator, instead: Finding | None = None) -> list[Trial]:
        """Each finding that the rival lacks, the best first."""
        return self._tried(self._news(self.sites, instead), instead, rng, is_shift=False)

    def shifts(self, finding: Finding, rng: np.random.Generator, *, nearby: bool) -> list[Trial]:
        """One of the rival's findings as each other kind and at each other site, the best first."""
        sites = self._around(finding.site) if nearby else self.sites
        return self._tried(self._news(sites, finding), finding, rng, is_shift=True)

    def swollen(self) -> list[Site]:
        """The nodes whose loads have grown enough to stand in for a branch with an appliance, the most grown first."""
        wiring, types = self.wiring, self.point.types

        def growth(site: Site) -> int:
            return wiring.unknowns_at(site, types) - wiring.unknowns_at(site, wiring.simplest_at(site, types))

        sites = (new.site for new in self._news(self.sites, None) if new.kind == "loaded")
        return sorted((site for site in sites if growth(site) >= SWOLLEN), key=growth, reverse=True)

    def unfoldings(self, site: Site, rng: np.random.Generator) -> list[Trial]:
        """Tries of such a branch in place of what those loads have grown, the best first."""
        new, kept = Finding(site, "loaded"), self.rival.findings
        move = self._move(kept, new, None, is_shift=False)

        def trial(job: tuple[int, np.random.Generator]) -> Trial:
            index, rng = job
            end = self.landscape.descend(self._refitted(move, new, rng, anew=index % 2 == 1), np.inf, 1.0, STEPS)
            return Trial(new, (*kept, new), end, self.height - self.landscape.negative_log_evidence(end) - new.toll)

        return sorted(in_parallel(trial, list(enumerate(rng.spawn(UNFOLDINGS)))), key=lambda trial: -trial.gain)

    def entered(self, trial: Trial) -> Rival:
        return self.course.entered(self.course.wiring(trial.findings), trial.point, self.wiring, self.top)

    def _news(self, sites: Sequence[Site], old: Finding | None) -> list[Finding]:
        taken = {each.body for each in self.rival.findings if each != old}
        return [new for site in sites for new in findings_at(site) if new.body not in taken and new != old]

    def _tried(
        self, news: Sequence[Finding], old: Finding | None, rng: np.random.Generator, is_shift: bool
    ) -> list[Trial]:
        kept = tuple(each for each in self.rival.findings if each != old)

        def trial(job: tuple[Finding, np.random.Generator]) -> Trial:
            new, rng = job
            move = self._move(kept, new, old, is_shift)
            starts = [self.landscape.point(aim(self.landscape, move, self.tangent, rng)[0], move.types)]
            if new.kind == "open" and self.wiring.loads_at(new.site):
                starts += [self._refitted(move, new, rng, anew=True) for _ in range(REFITS)]
            ends = (self.landscape.descend(start, self.point.cost, 1.0, STEPS) for start in starts)
            height, end = min(
                ((self.landscape.negative_log_evidence(end), end) for end in ends), key=lambda pair: pair[0]
            )
            return Trial(new, (*kept, new), end, self.height - height - new.toll + (old.toll if old else 0))

        trials = in_parallel(trial, list(zip(news, rng.spawn(len(news)), strict=True)))
        return sorted(trials, key=lambda trial: -trial.gain)

    def _move(self, kept: Sequence[Finding], new: Finding, old: Finding | None, is_shift: bool) -> Move:
        """A finding that shifts takes its appliance with it."""
        wiring, z = self.wiring, self.point.z.copy()
        types = wiring.only((*kept, new), self.point.types)
        fresh = [piece for piece in new.pieces if not any(piece in each.pieces for each in kept)]
        z[wiring.columns_of([(Piece(new.site, "end"), "cord")] if new.kind == "loaded" else [])] = SHORT_CORD
        if is_shift and old and "open" not in (old.kind, new.kind):
            giver, taker = old.pieces[-1], fresh.pop()
            for places, values, given in ((wiring.columns, z, self.point.z), (wiring.choices, types, self.point.types)):
                for name in (name for piece, name in places if piece == giver and name):
                    values[places[taker, name]] = given[places[giver, name]]
        redrawn = tuple(wiring.columns_of((piece, name) for piece in fresh for name in DRAWN[piece.role]))
        return Move((self._part(old.pieces if old else ()),), z, types, redrawn)

    def _refitted(self, move: Move, new: Finding, rng: np.random.Generator, *, anew: bool) -> Point:
        """The finding, with the loads of its node in their simplest form. Their values may be drawn `anew`."""
        loads, moves = self.wiring.loads_at(new.site), self.course.moves(self.wiring)
        types = self.wiring.simplest_at(new.site, move.types)
        own = [column for load in loads for column in moves.active(load, types).values()] if anew else []
        both = Move((*loads, self._part(new.pieces)), move.z, types, (*move.redrawn, *own))
        return land(self.landscape, both, self._unexplained, rng)

    def _part(self, pieces: Sequence[Piece]) -> Part:
        return Part("", tuple(column for (piece, _), column in self.wiring.columns.items() if piece in pieces), (), -1)

    @cached_property
    def _unexplained(self) -> Floats:
        power = np.nan_to_num(self.tangent.whitened.residuals).astype(float) ** 2 + np.finfo(float).tiny
        return np.asarray(power / power.sum())

    def _around(self, site: Site) -> list[Site]:
        """The nodes that one element joins to the site's, and the cables among all those."""
        graph = self.course.plan.netlist.networks[None].graph
        near = {*site.ends, *(() if site.cable else graph[site.ends[0]])}
        return [other for other in self.sites if near.issuperset(other.ends) or {*other.ends} & {*site.ends}]

    def _sites(self) -> list[Site]:
        sites, rival = self.course.sites, self.rival
        landscape, structure = self.course.landscape(rival.wiring, self.top), rival.wiring.problem.structure
        size = len(landscape.problem.data), len(landscape.columns(rival.point.types))
        count = int(np.clip(self.course.tuning.affordable(WORK, *size) / len(ROLES), *SITES))
        if len(sites) <= count:
            return sites
        parts, tangent = structure.all_parts, landscape.linearise(rival.point)
        scores = dict(zip(parts, explained_by(parts, tangent, landscape.problem.data), strict=True))
        promise = {
            at.node: max((scores[part] for part in (*at.cables, *at.loads)), default=0) for at in structure.places
        }
        promise |= {node: np.inf for finding in rival.findings for node in finding.site.ends}
        likeliest = sorted(sites, key=lambda site: -max(promise.get(node, 0) for node in site.ends))[:count]
        return list(dict.fromkeys([*(finding.site for finding in rival.findings), *likeliest]))
