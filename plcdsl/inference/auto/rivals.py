"""Weighs the modes that rival the best one, by their evidence."""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from plcdsl.core.arrays import Floats
from plcdsl.inference.auto.landscape import Point
from plcdsl.inference.auto.local_search import Rivals, differ, same_types
from plcdsl.inference.auto.modes import Optimum, log_evidence
from plcdsl.inference.auto.moves import Moves
from plcdsl.problem.structure import Part
from plcdsl.solver.threads import in_parallel


@dataclass(frozen=True, eq=False)
class Options:
    """The modes of some parts, with all else as in the best one, which comes first."""

    parts: tuple[Part, ...]
    points: list[Point]
    shares: Floats


def weigh(fit: Optimum, moves: Moves, rivals: Rivals, rng: np.random.Generator) -> list[Options]:
    landscape, best, tuning = fit.landscape, fit.point, moves.tuning

    def options(job: tuple[tuple[Part, ...], np.random.Generator]) -> Options:
        parts, rng = job
        points = [best]
        unknowns = sum(len(moves.active(part, best.types)) for part in parts)
        goal = best.cost + tuning.close + tuning.settled * unknowns

        def is_new(point: Point) -> bool:
            return all(differ(moves, parts, point, known) for known in points)

        for shortfall, rival in rivals.found[parts]:
            if shortfall < tuning.close * fit.inflation and is_new(rival):
                move = moves.graft(best, parts, rival)
                point = landscape.descend(landscape.point(move.z, move.types), goal)
                # A change of several parts that comes down to one of them is counted there.
                changed = sum(differ(moves, [part], point, best) for part in parts)
                if point.cost < goal and changed >= min(2, len(parts)) and is_new(point):
                    points.append(point)
        if len(points) == 1:
            return Options(parts, points, np.ones(1))
        evidence = np.array([log_evidence(landscape, point, parts, rng) for point in points])
        # Modes of the same types may lie along one valley, so together they weigh as much as the heaviest.
        alike = np.array([[same_types(parts, first, second) for first in points] for second in points])
        weights = softmax(evidence)
        weights *= (alike * weights).max(axis=1) / np.maximum(alike @ weights, 1e-300)
        return Options(parts, points, weights / weights.sum())

    found = in_parallel(options, list(zip(rivals.found, rng.spawn(len(rivals.found)), strict=True)))
    return [entry for entry in found if len(entry.points) > 1]


def shares_of(fits: list[Optimum]) -> Floats:
    """Of the ends of a search for curves. Each set of types has the share that its best evidence gives it.

    Those of one set stand for countless modes that the search never met, and Laplace's evidence for hundreds of
    coefficients is rough. So all that come near the best share alike, as in randomised maximum likelihood.
    """
    heights, tuning = np.array([fit.negative_log_evidence for fit in fits]), fits[0].landscape.tuning
    space = fits[0].landscape.problem.space
    kinds = np.array([fit.point.types * space.active_choices(fit.point.types) for fit in fits])
    alike = (kinds == kinds[:, None]).all(axis=2)
    bests = np.where(alike, heights, np.inf).min(axis=1)
    near = heights - bests <= tuning.near_mode * np.array([fit.determined for fit in fits])
    return np.asarray(softmax(np.where(near, -bests - np.log(np.maximum((alike * near).sum(axis=1), 1)), -np.inf)))
