"""Where each finding lies: the places that explain the data about equally well share its probability."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import softmax

from plcdsl.core.arrays import Floats
from plcdsl.core.expressions import evaluate
from plcdsl.inference.auto.modes import settle
from plcdsl.inference.linearisation import values
from plcdsl.localisation.discovery.course import Course, Rival, ranked
from plcdsl.localisation.discovery.findings import Finding, Piece
from plcdsl.localisation.discovery.scan import Scan
from plcdsl.localisation.discovery.vetting import Vetted
from plcdsl.localisation.discovery.wirings import Wiring

AT_A_NODE_M = 1.0  # a tee that is closer counts as at the node
OTHER_PLACES = 6  # of each finding, that are fitted in full
MOST_INFLATION = 9.0
LEAST_PROBABILITY = 0.01


@dataclass(frozen=True)
class Place:
    finding: Finding
    node: str  # the nearest
    distance: float  # along the cable, if it is at no node; else NaN
    length: float  # of a branch, with any cord at its end; NaN for a load
    probability: float = 1.0

    @property
    def cable(self) -> str | None:
        return None if np.isnan(self.distance) else self.finding.site.cable


def place_of(finding: Finding, wiring: Wiring, x: Floats) -> Place:
    site, length = finding.site, wiring.length(finding.body, x)
    if finding.kind == "loaded":  # the data fix the sum far better than where the cord begins
        length += float(x[wiring.columns_of([(Piece(site, "end"), "cord")])].sum())
    if not site.cable:
        return Place(finding, site.name, np.nan, length)
    (cable,) = (each for each in wiring.netlist.networks[None].elements if each.path == site.cable)
    assert cable.models[0].length is not None
    whole = evaluate(cable.models[0].length, x[wiring.problem.space.columns_of(wiring.netlist.space.names)]).real
    distance = min(wiring.length(Piece(site, "tee"), x), whole)
    is_at_node = min(distance, whole - distance) < min(AT_A_NODE_M, whole / 4)
    return Place(finding, site.ends[0 if distance < whole / 2 else 1], np.nan if is_at_node else distance, length)


def weighed(course: Course, vetted: Vetted, rng: np.random.Generator) -> tuple[Rival, dict[Finding, list[Place]]]:
    """The best wiring, and for each of its findings the places, its own first."""
    leader, found = vetted.rival, {}
    if not leader.findings:
        return leader, {}
    # Misfit is not independent noise, so it counts for less, as it does between any two modes.
    problem = leader.wiring.problem
    seen = problem.only(problem.thinned(np.inf, course.tuning.most_points))
    temperature = min(settle(seen, leader.point, course.tuning).inflation, MOST_INFLATION)
    for finding, lesser in vetted.lesser.items():
        others = set(leader.findings) - {finding}
        best: dict[tuple[bool, str], tuple[Rival, Place]] = {}
        for rival in ranked([leader, *_elsewhere(course, leader, finding, temperature, rng)]):
            (own,) = set(rival.findings) - others
            place = place_of(own, rival.wiring, values(rival.wiring.problem, rival.point.z))
            best.setdefault((own.kind == "load", place.cable or place.node), (rival, place))
        rivals, places = zip(*best.values(), strict=True)
        # The wiring without this finding would gain as much as the leader has by moving the earlier ones.
        without = lesser.score + leader.score - vetted.rival.score
        shares = softmax(-np.array([*(rival.score for rival in rivals), without]) / temperature)
        first, *rest = (replace(place, probability=float(share)) for place, share in zip(places, shares, strict=False))
        found[first.finding] = [first, *(place for place in rest if place.probability >= LEAST_PROBABILITY)]
        leader = rivals[0]
    return leader, {finding: found[finding] for finding in leader.findings}


def _elsewhere(
    course: Course, leader: Rival, finding: Finding, temperature: float, rng: np.random.Generator
) -> list[Rival]:
    """A trial's short descent may leave it as far behind as a chain may be."""
    scan, tuning = Scan(course, leader, course.tops[-1]), course.tuning
    trials = scan.shifts(finding, rng, nearby=False)[:OTHER_PLACES]
    return [scan.entered(each) for each in trials if -each.gain < tuning.close * temperature + tuning.left_behind]
