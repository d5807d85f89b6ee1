"""Tries every move in turn under the real likelihood, keeps the gains, and remembers the close seconds."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from plcdsl.inference.auto.attention import attention
from plcdsl.inference.auto.ladder import shortfall
from plcdsl.inference.auto.landing import aim
from plcdsl.inference.auto.landscape import Landscape, Point
from plcdsl.inference.auto.losses import Errors
from plcdsl.inference.auto.modes import Optimum, log_evidence, settle
from plcdsl.inference.auto.moves import Move, Moves
from plcdsl.inference.auto.proposals import Maker, every_move
from plcdsl.inference.belief import Progress, silent
from plcdsl.inference.linearisation import Linearisation
from plcdsl.problem.structure import Part
from plcdsl.solver.threads import in_parallel


@dataclass
class Rivals:
    """For each set of parts, other modes of theirs, and how far each fell short of the best at the time."""

    found: dict[tuple[Part, ...], list[tuple[float, Point]]] = field(default_factory=lambda: defaultdict(list))

    def note(self, moves: Moves, parts: tuple[Part, ...], point: Point, nats: float) -> None:
        entries = sorted([*self.found[parts], (nats, point)], key=lambda entry: entry[0])
        kept: list[tuple[float, Point]] = []
        for entry in entries:
            alike = [other for _, other in kept if same_types(parts, entry[1], other)]
            if len(alike) < moves.tuning.chains and all(differ(moves, parts, entry[1], other) for other in alike):
                kept.append(entry)
        self.found[parts] = kept


@dataclass(frozen=True, eq=False)
class Screen:
    """The best mode as a sample of the frequencies sees it. Most moves fail there, at a fraction of the cost."""

    landscape: Landscape
    point: Point
    tangent: Linearisation

    @classmethod
    def around(cls, landscape: Landscape, point: Point) -> "Screen":
        mode = landscape.descend(landscape.enter(point))
        return cls(landscape, mode, landscape.linearise(mode))


def same_types(parts: Sequence[Part], first: Point, second: Point) -> bool:
    return all(first.types[choice] == second.types[choice] for part in parts for choice in part.choices)


def differ(moves: Moves, parts: Sequence[Part], first: Point, second: Point) -> bool:
    columns = [column for part in parts for column in moves.active(part, first.types).values()]
    return not same_types(parts, first, second) or bool(
        (abs(first.z[columns] - second.z[columns]) > moves.tuning.apart).any()
    )


def searched_around(
    fit: Optimum,
    moves: Moves,
    donors: Sequence[Point],
    rivals: Rivals,
    rng: np.random.Generator,
    passes: int,
    until_quiet: int,
    progress: Progress = silent,
) -> Optimum:
    """After at most so many passes over the moves. The donors give branches to the first.

    It ends when a pass gains next to nothing or, at the noise, when `until_quiet` in a row do.
    """
    quiet = 0
    for index in range(passes):
        progress("trying each part anew", index / passes)
        point, gained = _pass(fit, moves, _affordable(fit, moves, donors, rng), rivals, rng)
        before, fit, donors = fit, settle(fit.landscape.problem, point, moves.tuning), []
        quiet = quiet + 1 if min(gained, shortfall(before, fit)) < moves.tuning.settled * fit.inflation else 0
        if quiet >= (until_quiet if fit.is_at_noise else 1):
            break
    return fit


def _affordable(fit: Optimum, moves: Moves, donors: Sequence[Point], rng: np.random.Generator) -> list[Maker]:
    """Every move or, in a very large problem, a draw of those that promise most."""
    landscape, point, makers = fit.landscape, fit.point, list(every_move(moves, fit.point.types, donors))
    size = len(landscape.problem.data), len(landscape.columns(point.types))
    if len(makers) <= (most := int(moves.tuning.affordable(moves.tuning.pass_work, *size)) + 1):
        return makers
    shares = dict(zip(moves.parts, attention(landscape, moves, point)[0], strict=True))
    weights = np.array([max(shares.get(part, 0) for part in maker(point).parts) for maker in makers])
    return [makers[index] for index in np.sort(np.argsort(weights / rng.exponential(size=len(makers)))[-most:])]


def _pass(
    fit: Optimum, moves: Moves, makers: Sequence[Maker], rivals: Rivals, rng: np.random.Generator
) -> tuple[Point, float]:
    """The best point, and the nats gained."""
    tuning, point, waiting, gained = moves.tuning, fit.point, list(makers), 0.0
    screen = Screen.around(_sample(fit, rng), point)
    while waiting:
        batch, waiting = [maker(screen.point) for maker in waiting[: tuning.hops]], waiting[tuning.hops :]
        jobs = list(zip(batch, rng.spawn(len(batch)), strict=True))
        outcomes = zip(batch, in_parallel(partial(_attempt, fit, point, screen), jobs), strict=True)
        origin = point
        for move, (gain, landed) in sorted(outcomes, key=lambda outcome: -outcome[1][0]):
            if gain > tuning.rough and point is origin:
                point, gained = landed, gained + gain
                screen = Screen.around(screen.landscape, point)
                gain, landed = -gain, origin
            elif gain > 2 * tuning.rough * fit.inflation:  # it gained on a point that has since moved, so try it there
                waiting.insert(0, partial(moves.graft, parts=move.parts, donor=landed))
                continue
            if gain > -tuning.close * fit.inflation:
                rivals.note(moves, move.parts, landed, -gain)
    return point, gained


def _sample(fit: Optimum, rng: np.random.Generator) -> Landscape:
    """Each pass draws its own frequencies, and more of them where the residual is large."""
    whole, tuning = fit.landscape, fit.landscape.tuning
    problem, squares = whole.problem, np.nan_to_num(whole.loss.whiten(fit.point.residuals).residuals) ** 2
    share = tuning.screening_data * fit.determined / len(squares)
    points = max(tuning.stage_points, int(share * max(length for _, length in problem.grids)))
    kept = problem.thinned(np.inf, points, (1 + squares**2) * rng.exponential(size=len(squares)))
    if kept.all():
        return whole
    part = problem.only(kept)
    return replace(whole, problem=part, loss=Errors(part.likelihood, fit.noise.x))


def _attempt(fit: Optimum, point: Point, screen: Screen, job: tuple[Move, np.random.Generator]) -> tuple[float, Point]:
    """The gain in evidence, and where. One that the screen shows is checked on all the data."""
    whole, tuning, (move, rng) = fit.landscape, fit.landscape.tuning, job
    tolerance = tuning.rough / 3 * fit.inflation
    landed = _descended(screen, move, fit.inflation, tolerance, rng)
    if landed is None:
        return -np.inf, point
    gain = _gain(screen.landscape, screen.point, landed, move, rng)
    if screen.landscape is whole:
        return gain, landed
    if gain < tuning.settled:
        return min(gain, 0), landed
    # Both modes lean towards the sample's own noise, so only their difference is carried over.
    start = whole.point(np.stack([landed.z, landed.z - screen.point.z + point.z]), move.types)
    landed = whole.descend(start, point.cost + whole.spared(point.types, move.types), tolerance, tuning.move_steps)
    return _gain(whole, point, landed, move, rng), landed


def _descended(
    screen: Screen, move: Move, inflation: float, tolerance: float, rng: np.random.Generator
) -> Point | None:
    """The mode that the move leads to, if that is another one, and good enough to matter."""
    landscape, point, tangent, tuning = screen.landscape, screen.point, screen.tangent, screen.landscape.tuning
    goal = point.cost + tuning.close * inflation + landscape.spared(point.types, move.types)
    alike = np.array_equal(move.types, point.types)
    z, hope = aim(landscape, move, tangent, rng)
    if alike and move.redrawn and hope - point.cost > tuning.hopeless * inflation:
        return None
    moved = [column for part in move.parts for column in part.columns if column in tangent.spreads]
    reach = tuning.far * np.array([tangent.spreads[column] for column in moved])
    steady = alike and set(move.redrawn) <= set(moved)  # no type has changed, nor anything without a gradient

    def is_back(trial: Point) -> bool:
        return steady and trial.cost > point.cost and bool((abs(trial.z - point.z)[moved] < reach).all())

    landed = landscape.descend(landscape.point(z, move.types), goal, tolerance, tuning.move_steps, until=is_back)
    return None if landed.cost > goal or is_back(landed) else landed


def _gain(landscape: Landscape, point: Point, landed: Point, move: Move, rng: np.random.Generator) -> float:
    """Between modes of the same types the volumes are taken to cancel, which saves a Jacobian."""
    if np.array_equal(landed.types, point.types):
        return point.cost - landed.cost
    return log_evidence(landscape, landed, move.parts, rng) - log_evidence(landscape, point, move.parts, rng)
