"""Draws from the posterior around the best mode and its rivals.

Each draw picks a mode for every set of parts by its evidence, and then descends on data with fresh noise and under a
prior whose centre is drawn from the prior. This is randomise-then-optimise (Bardsley et al., SIAM J. Sci. Comput. 36,
2014), which is exact for a linear model, and follows the valleys of a curved one.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import ndtr, softmax

from plcdsl.core.arrays import Floats, Ints
from plcdsl.inference.auto.coarsening import Coarse
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.losses import Squares
from plcdsl.inference.auto.modes import Fit, log_evidence, stepped_draws
from plcdsl.inference.auto.moves import Moves
from plcdsl.inference.auto.sweeping import Rivals, differ, same_types
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.linearisation import values
from plcdsl.inference.metropolis import Population, first_size, metropolis_step
from plcdsl.problem.problem import Problem
from plcdsl.problem.structure import Part
from plcdsl.solver.threads import in_parallel


@dataclass(frozen=True, eq=False)
class Options:
    """The modes of some parts, with all else as in the best one, which comes first."""

    parts: tuple[Part, ...]
    points: list[Point]
    shares: Floats


def weigh(fit: Fit, moves: Moves, rivals: Rivals, rng: np.random.Generator) -> list[Options]:
    landscape, best, inflation, tuning = fit.landscape, fit.point, fit.temperature, moves.tuning

    def options(job: tuple[tuple[Part, ...], np.random.Generator]) -> Options:
        parts, rng = job
        points = [best]
        unknowns = sum(len(moves.active(part, best.types)) for part in parts)
        goal = best.cost + (tuning.close + tuning.penalty * unknowns) * inflation

        def is_new(point: Point) -> bool:
            return all(differ(moves, parts, point, known) for known in points)

        for shortfall, rival in rivals.found[parts]:
            if shortfall < tuning.close * inflation and is_new(rival):
                move = moves.graft(best, parts, rival)
                point = landscape.descend(landscape.point(move.z, move.types), goal, tuning.rough * inflation)
                # A change of several parts that comes down to one of them is counted there.
                changed = sum(differ(moves, [part], point, best) for part in parts)
                if point.cost < goal and changed >= min(2, len(parts)) and is_new(point):
                    points.append(point)
        if len(points) == 1:
            return Options(parts, points, np.ones(1))
        evidence = np.array([log_evidence(landscape, point, parts, rng) for point in points]) / inflation
        # Modes of the same types may lie along one valley, so together they weigh as much as the heaviest.
        alike = np.array([[same_types(parts, first, second) for first in points] for second in points])
        weights = softmax(evidence)
        weights *= (alike * weights).max(axis=1) / np.maximum(alike @ weights, 1e-300)
        return Options(parts, points, weights / weights.sum())

    found = in_parallel(options, list(zip(rivals.found, rng.spawn(len(rivals.found)), strict=True)))
    return [entry for entry in found if len(entry.points) > 1]


def draw(
    fit: Fit,
    coarse: Coarse,
    moves: Moves,
    options: list[Options],
    count: int,
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> tuple[Floats, Ints]:
    """z and types."""
    tuning, best, whole = moves.tuning, fit.point, fit.landscape.problem
    squares, loss, seen = coarse.landscape, coarse.loss, coarse.kept
    problem, inflation = squares.problem, fit.temperature
    steps: dict[tuple[Part, Point], tuple[list[int], Floats, Floats]] = {}
    for point, parts in ((best, moves.parts), *((p, entry.parts) for entry in options for p in entry.points[1:])):
        steps |= {(part, point): stepped_draws(fit.landscape, point, part, rng) for part in parts}
    variances = whole.likelihood.errors(best.residuals, whole.likelihood.figures(fit.noise.x))[1][seen]

    def one(job: tuple[int, Floats, np.random.Generator]) -> tuple[Floats, Ints]:
        done, level, rng = job
        progress(done / count)
        z, types, source = best.z.copy(), best.types.copy(), dict.fromkeys(moves.parts, best)
        for entry in (options[index] for index in rng.permutation(len(options))):
            first, point = entry.points[0], entry.points[rng.choice(len(entry.points), p=entry.shares)]
            if point is not first and all(source[part] is best for part in entry.parts):
                z += point.z - first.z
                types = np.where(point.types != first.types, point.types, types)
                source |= dict.fromkeys(entry.parts, point)
        for part, point in source.items():
            columns, drawn, gains = steps[part, point]
            if columns:
                z[columns] = drawn[rng.choice(len(gains), p=softmax(gains / fit.inflation))]
        z[fit.noise.columns] = level
        figures = problem.likelihood.figures(values(problem, z))
        narrower = np.sqrt(variances / problem.likelihood.errors(best.residuals[seen], figures)[1] / inflation)
        offset = loss.offset * narrower + tuning.margin * rng.standard_normal(len(narrower))
        centre = rng.standard_normal(len(z))
        shaken = replace(squares, loss=Squares(loss.roots * narrower, offset), centre=squares.centre + centre)
        end = _bottom(shaken, shaken.point(z, types), fit.determined)
        z[squares.columns(best.types)] = best.z[squares.columns(best.types)]
        plain = shaken.point(z, best.types)
        if end.cost > plain.cost + tuning.clash + shaken.spared(best.types, types):  # the modes did not go together
            end = _bottom(shaken, plain, fit.determined)
        return np.where(problem.free(end.types), end.z, centre), end.types

    jobs = list(zip(range(count), fit.noise.draw(count, rng), rng.spawn(count), strict=True))
    z, types = zip(*in_parallel(one, jobs), strict=True)
    return np.array(z), np.array(types).reshape(count, -1)


def _bottom(shaken: Landscape, start: Point, determined: float) -> Point:
    tuning = shaken.tuning
    descend = partial(
        shaken.descend, tolerance=max(tuning.rough, tuning.draw_tolerance * determined), steps=tuning.draw_steps
    )
    end = descend(shaken.leap(start, start.cost + tuning.leap_height * max(determined, 1)))
    return descend(start) if end.cost > start.cost + tuning.close else end  # the leap may have left the valley


def mix(problem: Problem, z: Floats, types: Ints, tuning: Tuning, rng: np.random.Generator) -> None:
    """With few unknowns, Metropolis steps make the draws exact, in place, however far from linear the model is."""
    columns = np.flatnonzero(problem.free(types).any(axis=0))
    if not len(columns):
        return
    x, quantiles = values(problem, z), ndtr(z)

    def log_likelihood(own: Floats) -> Floats:
        quantiles[:, columns] = own
        x[:, columns] = problem.space.values(quantiles)[:, columns]
        return problem.log_likelihood(x, types)

    chains = Population(z[:, columns], log_likelihood(quantiles[:, columns]))
    for step in range(tuning.mixing_steps * len(columns)):
        pool = chains.z if step % tuning.prior_every else rng.standard_normal(chains.z.shape)
        chains = metropolis_step(log_likelihood, chains, pool, 1.0, first_size(len(columns)), rng)[0]
    z[:, columns] = chains.z


def shuffle_twins(problem: Problem, z: Floats, types: Ints, rng: np.random.Generator) -> None:
    """Exchanges what no datum tells apart, in place, so that each twin takes each role equally often."""
    for twins in problem.structure.symmetries():
        columns = np.array([[column for part in twin for column in part.columns] for twin in twins], np.int64)
        choices = np.array([[choice for part in twin for choice in part.choices] for twin in twins], np.int64)
        if problem.held[columns].any() or (
            problem.held_types is not None and np.ptp((problem.held_types * problem.space.typed)[choices], axis=0).any()
        ):
            continue
        roles = (np.arange(len(twins)) + rng.permutation(len(z))[:, None]) % len(twins)
        rows = np.arange(len(z))[:, None, None]
        z[:, columns], types[:, choices] = z[rows, columns[roles]], types[rows, choices[roles]]
