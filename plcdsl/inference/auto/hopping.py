"""A stage for declared parts: basin hopping (Wales and Doye, J. Phys. Chem. A 101, 1997) by a few chains.

A chain moves, descends, and accepts the new mode by Metropolis's rule on Laplace's evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from plcdsl.inference.auto.attention import attention
from plcdsl.inference.auto.choosing import with_best_options
from plcdsl.inference.auto.ladder import Allowance, ranked, up_to
from plcdsl.inference.auto.landing import land
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.losses import Scales
from plcdsl.inference.auto.moves import Moves
from plcdsl.inference.auto.proposals import Proposal
from plcdsl.inference.auto.tuning import Tuning
from plcdsl.inference.judging.verdict import misfit_share
from plcdsl.inference.noise_levels import NoiseLevels
from plcdsl.problem.problem import Problem
from plcdsl.solver.threads import in_parallel


@dataclass(frozen=True, eq=False)
class Chain:
    point: Point
    negative_log_evidence: float = np.inf


@dataclass(frozen=True, eq=False)
class Hopping:
    landscape: Landscape
    moves: Moves
    donors: Sequence[Point]  # earlier fits, which give branches to crossovers
    rng: np.random.Generator

    @property
    def problem(self) -> Problem:
        return self.landscape.problem

    def entered(self, members: list[Chain]) -> list[Chain]:
        """A chain that was left behind starts again from the best."""
        count = self.moves.tuning.chains
        chains = ranked(in_parallel(self._descended, [chain.point for chain in members]))[:count]
        if self.moves.wiring:
            chains[0] = self._descended(with_best_options(self.landscape, self.moves, chains[0].point, self.rng))
        return chains[:1] * (count - len(chains)) + chains

    def allowance(self, best: Chain) -> Allowance:
        tuning, unknowns = self.moves.tuning, len(self.landscape.columns(best.point.types))
        hops = tuning.affordable(tuning.hopping_work, self.problem.work, unknowns)
        in_vain, in_a_round = tuning.patience * (unknowns + len(self.moves.choices)), tuning.hops * tuning.chains
        return Allowance(hops / in_a_round, in_vain / in_a_round, tuning.left_behind)

    def needs_moves(self, members: list[Chain]) -> bool:
        """Misfit is what neighbours have in common, or what lies beyond the noise in a narrow resonance."""
        problem, residuals = self.problem, members[0].point.residuals
        x = NoiseLevels(problem, residuals, 0.0).x
        power = float(np.mean(np.nan_to_num(problem.likelihood.standardised(residuals, x)) ** 2))
        share = max(misfit_share(problem, residuals, x), 1 - 1 / max(power, 1))
        return bool(self.moves.parts) and share >= self.moves.tuning.near_noise

    def moved(self, members: list[Chain]) -> list[Chain]:
        def walked(job: tuple[Chain, np.random.Generator]) -> Chain:
            chain, rng = job
            others = (other.point for other in members if other.point is not chain.point)
            return self._walked(chain, [*others, *self.donors], rng)

        return ranked(in_parallel(walked, list(zip(members, self.rng.spawn(len(members)), strict=True))))

    def _descended(self, point: Point) -> Chain:
        mode = self.landscape.descend(self.landscape.enter(point))
        return Chain(mode, self.landscape.negative_log_evidence(mode))

    def _walked(self, chain: Chain, donors: Sequence[Point], rng: np.random.Generator) -> Chain:
        """The best mode that the chain meets."""
        stage, moves, tuning, best = self.landscape, self.moves, self.moves.tuning, chain
        by_part, by_datum = attention(stage, moves, chain.point)
        for _ in range(tuning.hops):
            point, slack = chain.point, tuning.settled * rng.exponential()
            move = Proposal(moves, point, moves.parts[rng.choice(len(by_part), p=by_part)], donors, rng).draw()
            goal = point.cost + slack + stage.spared(point.types, move.types)
            landed = stage.descend(land(stage, move, by_datum, rng), goal, steps=tuning.move_steps)
            if landed.cost < goal + tuning.settled:
                reached = Chain(landed, stage.negative_log_evidence(landed))
                chain = reached if reached.negative_log_evidence < chain.negative_log_evidence + slack else chain
                best = ranked([best, chain])[0]
        return best


def self_scaling(problem: Problem, top: float, points: int, noise: float, tuning: Tuning) -> Landscape:
    """The data of a stage, under a loss that learns its own scale."""
    part = up_to(problem, top, points)
    longest = max(length for _, length in part.grids)
    loss = Scales(part, noise, max(tuning.group_weight, longest // tuning.most_bands))
    in_all = len(loss.sizes) * max(1, min(points, len(np.unique(problem.data.frequency))) / longest)
    scarcity = tuning.groups_for_an_unknown * problem.free(problem.first_types).sum() / in_all
    loss.weight = tuning.group_weight * max(1, scarcity)
    return Landscape(part, loss, tuning)
