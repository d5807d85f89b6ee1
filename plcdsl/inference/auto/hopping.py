"""Basin hopping (Wales and Doye, J. Phys. Chem. A 101, 1997) by a few chains, through the stages of frequency.

A chain moves, descends, and accepts the new mode by Metropolis's rule on Laplace's evidence. A stage gets hops only
while its best chain leaves more than noise, so the work goes to the stages where something new has to be explained.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from plcdsl.inference.auto.attention import attention
from plcdsl.inference.auto.choosing import with_best_options
from plcdsl.inference.auto.landing import land
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.moves import Moves
from plcdsl.inference.auto.proposals import Proposal
from plcdsl.inference.judging.verdict import misfit_share
from plcdsl.inference.noise_levels import NoiseLevels
from plcdsl.solver.threads import in_parallel


@dataclass(frozen=True, eq=False)
class Chain:
    point: Point
    height: float  # less the log of its evidence


def hop_through(
    stages: Sequence[Landscape],
    moves: Moves,
    starts: Sequence[Point],
    lenders: Sequence[Point],
    rng: np.random.Generator,
    progress: Callable[[float], None],
) -> list[Point]:
    """The chains' points on the last stage, the best first. The `lenders` only give branches to crossovers."""
    tuning, points, work = moves.tuning, list(starts), moves.tuning.hopping_work
    for index, stage in enumerate(stages):
        progress(index / len(stages))
        chains = _ranked(in_parallel(partial(_entered, stage), points))[: tuning.chains]
        if moves.wiring:
            chains[0] = _entered(stage, with_best_options(stage, moves, chains[0].point, rng))
        size = stage.problem.work, len(stage.columns(chains[0].point.types))
        # A stage may take twice its even share of what is left, since others will need none.
        share = min(1, 2 / (len(stages) - index + 1))
        in_a_round, patience = tuning.hops_in_a_round * len(chains), tuning.patience * (size[1] + len(moves.choices))
        allowed, spent, gained_at, last = tuning.affordable(share * work, *size), 0, 0, np.inf
        while tuning.hopping and moves.parts and spent < min(allowed, gained_at + patience):
            if chains[0].height < last - tuning.settled:
                gained_at, last = spent, chains[0].height
                if misfit_on(stage, chains[0].point) < tuning.near_noise:
                    break
            chains, spent = _round(stage, moves, chains, lenders, rng), spent + in_a_round
        work -= spent / tuning.affordable(1.0, *size)
        points = [chain.point for chain in chains]
        if chains[-1].height > chains[0].height + tuning.left_behind:
            points[-1] = points[0]
    return points


def _ranked(chains: list[Chain]) -> list[Chain]:
    return sorted(chains, key=lambda chain: chain.height)


def _entered(stage: Landscape, point: Point) -> Chain:
    mode = stage.descend(stage.enter(point), tolerance=stage.tuning.rough)
    return Chain(mode, stage.negative_log_evidence(mode))


def misfit_on(stage: Landscape, point: Point) -> float:
    """Of the residual's power: what neighbours have in common, or what lies beyond the noise in a narrow resonance."""
    problem = stage.problem
    x = NoiseLevels(problem, point.residuals, 0.0).x
    power = float(np.mean(np.nan_to_num(problem.likelihood.standardised(point.residuals, x)) ** 2))
    return max(misfit_share(problem, point.residuals, x), 1 - 1 / max(power, 1))


def _round(
    stage: Landscape, moves: Moves, chains: list[Chain], lenders: Sequence[Point], rng: np.random.Generator
) -> list[Chain]:
    def walked(job: tuple[Chain, np.random.Generator]) -> Chain:
        chain, rng = job
        donors = [*(other.point for other in chains if other.point is not chain.point), *lenders]
        return walk(stage, moves, chain, donors, rng)

    return _ranked(in_parallel(walked, list(zip(chains, rng.spawn(len(chains)), strict=True))))


def walk(stage: Landscape, moves: Moves, chain: Chain, donors: Sequence[Point], rng: np.random.Generator) -> Chain:
    """The best mode that the chain meets."""
    tuning, best = stage.tuning, chain
    by_part, by_datum = attention(stage, moves, chain.point)
    for _ in range(tuning.hops_in_a_round):
        point, slack = chain.point, tuning.temperature * rng.exponential()
        move = Proposal(moves, point, moves.parts[rng.choice(len(by_part), p=by_part)], donors, rng).draw()
        goal = point.cost + slack + stage.spared(point.types, move.types)
        landed = stage.descend(land(stage, move, by_datum, rng), goal, tuning.rough, tuning.hopping_steps)
        if (
            landed.cost < goal + tuning.temperature
            and (height := stage.negative_log_evidence(landed)) < chain.height + slack
        ):
            chain = Chain(landed, height)
            best = min(best, chain, key=lambda chain: chain.height)
    return best
