"""Finds the options of choices about the wiring. Once the other unknowns suit a wrong option, no descent leaves it.

A few choices are settled by trying each option on each stage. Many, such as the phases of a street's meters, can only
be right together, and are annealed (Kirkpatrick et al., Science 220, 1983): the noise is taken to be so large that the
priors hold the unknowns, and is lowered while Gibbs's sampler draws the options. The unknowns make way for each option
as their linearisation says, which costs one evaluation.

A branch whose meters agree with each other may have its phases exchanged against the rest, and no change of one meter
mends that. So the sampler also exchanges two options throughout a branch.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations

import numpy as np

from plcdsl.core.arrays import Floats, Ints
from plcdsl.inference.auto.landing import land
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.losses import Squares
from plcdsl.inference.auto.moves import Moves
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.linearisation import Linearisation, values
from plcdsl.problem.problem import Problem


def with_best_options(stage: Landscape, moves: Moves, point: Point, rng: np.random.Generator) -> Point:
    """After trying every other option of each choice about the wiring, in turn."""
    tuning, least = stage.tuning, stage.negative_log_evidence(point)
    anywhere = np.full(len(stage.problem.data), 1 / len(stage.problem.data))
    for part in moves.parts:
        for choice in (choice for choice in moves.open_choices(part, point.types) if choice in moves.wiring):
            origin = point
            for shift in range(1, len(moves.space.choices[choice].types)):
                move = moves.retype(origin, part, choice, shift)
                goal = point.cost + stage.spared(point.types, move.types)
                landed = stage.descend(land(stage, move, anywhere, rng), goal, steps=tuning.move_steps)
                if landed.cost < goal and (lower := stage.negative_log_evidence(landed)) < least:
                    point, least = landed, lower
    return point


def annealed(problem: Problem, choices: list[int], tuning: Tuning, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """z and types, from the middle of the prior and random options."""
    part = problem.only(problem.thinned(np.inf, tuning.stage_points // 2))
    z, types = np.zeros(len(problem.space.unknowns)), problem.first_types.copy()
    types[choices] = problem.space.draw(rng, 1)[1][0, choices]
    groups = [*([choice] for choice in choices), *_clusters(problem, choices)]
    misses = Landscape(part, Squares(np.ones(len(part.data))), tuning).point(z, types).cost
    for nats in np.geomspace(*tuning.annealed_nats, tuning.annealing_steps) if 0 < misses < np.inf else ():
        loss = Squares(np.full(len(part.data), np.sqrt(nats * len(choices) / misses)))
        landscape = Landscape(part, loss, tuning)
        point = landscape.descend(landscape.point(z, types), tolerance=tuning.loose, steps=tuning.annealed_steps)
        types, change = _gibbs_sweep(landscape, point, groups, rng)
        z = landscape.point(point.z + np.outer([0, *tuning.step_lengths], change), types).z
    return z, types


def _clusters(problem: Problem, choices: list[int]) -> list[list[int]]:
    """Those of each branch of the network that have the same options."""
    structure, found = problem.structure, set[tuple[int, ...]]()
    for root in range(len(structure.places)):
        alike = defaultdict(list)
        for choice in sorted({k for at in structure.subtree(root) for k in structure.places[at].choices} & {*choices}):
            alike[problem.space.choices[choice].types].append(choice)
        found.update(tuple(cluster) for cluster in alike.values() if len(cluster) > 1)
    return list(map(list, sorted(found)))


def _gibbs_sweep(
    landscape: Landscape, point: Point, groups: list[list[int]], rng: np.random.Generator
) -> tuple[Ints, Floats]:
    """The options that were drawn, and the change of z that makes way for them."""
    tangent, types = landscape.linearise(point), point.types
    cost, change = _made_way(landscape, tangent, point.z, types)
    for group in (groups[index] for index in rng.permutation(len(groups))):
        others = _exchanged(types, group, len(landscape.problem.space.choices[group[0]].types))
        options = [(cost, change, types), *((*_made_way(landscape, tangent, point.z, each), each) for each in others)]
        # The least of the costs less Gumbel's noise is a draw by their probabilities.
        cost, change, types = options[np.argmin([option[0] for option in options] - rng.gumbel(size=len(options)))]
    return types, change


def _exchanged(types: Ints, group: list[int], options: int) -> Iterator[Ints]:
    """With two options exchanged throughout the group. For a single choice, that gives each of its other options."""
    own = types[group]
    for first, second in combinations(range(options), 2):
        if first in own or second in own:
            other = types.copy()
            other[group] = np.where(own == first, second, np.where(own == second, first, own))
            yield other


def _made_way(landscape: Landscape, tangent: Linearisation, z: Floats, types: Ints) -> tuple[float, Floats]:
    """The least cost under these types, up to a constant, and the change of z that gives it."""
    (residuals,) = landscape.problem.blended_residuals(values(landscape.problem, z[None]), types[None])
    whitened, change = landscape.loss.whiten(residuals).residuals, np.zeros(len(z))
    if not np.isfinite(whitened).all():
        return np.inf, change
    downhill = tangent.pull(whitened) - z[tangent.columns]
    change[tangent.columns] = tangent.solve(downhill)
    return float(whitened @ whitened - downhill @ change[tangent.columns]) / 2, change
