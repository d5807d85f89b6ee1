"""Climbs the ELBO by stochastic gradients until it stops rising."""

from dataclasses import dataclass, field, replace

import numpy as np
import pyro
import torch
from numpy.polynomial.hermite_e import hermegauss
from pyro.infer import SVI
from scipy.special import ndtr, ndtri
from torch import Tensor

from plcdsl.core.arrays import Floats
from plcdsl.inference.auto import auto
from plcdsl.inference.belief import Belief, Progress
from plcdsl.inference.linearisation import around
from plcdsl.inference.target import Target, no_value
from plcdsl.inference.vi import starts
from plcdsl.inference.vi.program import Program, isolated, seeded
from plcdsl.problem.problem import Problem
from plcdsl.solver.threads import chunks

STEPS = 2500
RATES = {"adagrad": 0.6, "adam": 0.05}
WINDOW = 100  # steps whose parameters are averaged, and then judged
JUDGES = 256  # draws, the same for each window
PATIENCE = 3  # windows without a gain after which it has converged
GAIN = 0.01  # nats for each unknown that count as a gain
SETBACK = 2.0  # nats for each unknown whose loss shows that a wild gradient threw it off; it then resumes from the best
NARROW = 0.7  # of the posterior's spread, at which a 95 % interval holds only 83 %
NODES, WEIGHTS = hermegauss(9)  # for the trace of each mean and sd


@dataclass
class Ascent:
    """The best of the start and the windows' averages, and the trace of the way there."""

    parameters: Tensor
    elbo: float
    converged: bool = False
    elbos: list[float] = field(default_factory=list)
    moments: list[tuple[Floats, Floats]] = field(default_factory=list)


def calibrate(
    problem: Problem,
    rng: np.random.Generator,
    progress: Progress,
    *,
    family: str = "truncated_normal",
    gradient: str = "score",
    particles: int = 14,
    optimizer: str = "adagrad",
    rate: float | None = None,
    steps: int = STEPS,
    start: str = "search",
    draws: int = 2000,
) -> Belief:
    target = Target(problem)
    if not target.size:
        return target.belief(np.empty((draws, 0)), np.empty(0), rng)
    found = auto.calibrate(target.problem, rng, progress).best if start == "search" else None
    seed = int(rng.integers(2**62))
    with isolated(rng):
        candidates = [starts.from_prior(target, family)] if found is None else starts.around(target, family, found)
        programs = [Program(target, blocks, gradient == "pathwise", particles) for blocks in candidates]
        elbos = [_judge(program, program.start, seed) for program in programs]
        if max(elbos) == -np.inf:
            raise no_value()
        program = programs[np.argmax(elbos)]
        program.elbo = max(elbos)
        # The first step moves every parameter by the rate. Around a mode, that is shared out among the unknowns.
        rate = (rate or RATES[optimizer]) / (1 if found is None else target.size**0.5)
        stepper = (pyro.optim.Adagrad if optimizer == "adagrad" else pyro.optim.Adam)({"lr": rate})
        ascent = _ascend(program, SVI(program.model, program.guide, stepper, program.loss), steps, seed, progress)
        u, logs, elbo = program.draw(ascent.parameters, draws)
        median = program.percentiles(ascent.parameters, np.array([0.5]))

    if not np.isfinite(logs).any():
        raise no_value()
    best = median[0] if target.log_likelihood(median)[0] >= np.median(logs) else u[np.argmax(logs)]
    belief = target.belief(u[np.isfinite(logs)], best, rng)
    diagnostics = {"elbo": elbo, "steps": len(ascent.elbos), "converged": ascent.converged, **target.counts}
    means, sds = (np.tile(figure(belief.x, axis=0), (len(ascent.elbos), 1)) for figure in (np.mean, np.std))
    means[:, target.columns], sds[:, target.columns] = np.swapaxes(ascent.moments, 0, 1)
    history = {"elbo": np.array(ascent.elbos), "mean": means, "sd": sds}
    too_narrow = () if family == "fullrank" else _too_narrow(target, belief)
    return replace(belief, diagnostics=diagnostics, history=history, too_narrow=too_narrow)


def _too_narrow(target: Target, belief: Belief) -> tuple[int, ...]:
    """A mean field gives each unknown its spread with all others held. Laplace's approximation has the whole one."""
    problem, columns = target.problem, target.columns[: target.smooth]
    columns = np.sort(columns[~problem.space.with_role("noise")[columns]])
    if not len(columns):
        return ()
    whole = np.sqrt(around(problem, belief.best, target.types, columns).variances)
    drawn = ndtri(problem.space.quantiles(belief.x)[:, columns]).std(axis=0)
    return tuple(columns[drawn < NARROW * whole].tolist())


def _ascend(program: Program, svi: SVI, steps: int, seed: int, progress: Progress) -> Ascent:
    ascent, mark, idle = Ascent(program.start, program.elbo), program.elbo, 0
    for window in chunks(steps, WINDOW):
        average = torch.zeros_like(program.start)
        for _ in range(window.start, window.stop):
            svi.step()
            ascent.elbos.append(program.elbo)
            parameters = pyro.param("parameters").detach()
            ascent.moments.append(_moments(program, parameters))
            average += parameters / (window.stop - window.start)
        elbo = _judge(program, average, seed)
        if elbo > ascent.elbo:
            ascent.parameters, ascent.elbo = average, elbo
        mark, idle = (elbo, 0) if elbo > mark + GAIN * program.target.size else (mark, idle + 1)
        if not elbo > ascent.elbo - SETBACK * program.target.size:
            pyro.param("parameters").detach().copy_(ascent.parameters)
            program.elbo, idle = ascent.elbo, 0
        progress("raising the ELBO", window.stop / steps)
        if idle == PATIENCE:
            ascent.converged = True
            break
    return ascent


def _judge(program: Program, parameters: Tensor, seed: int) -> float:
    with seeded(seed):
        return program.draw(parameters, JUDGES)[2]


def _moments(program: Program, parameters: Tensor) -> tuple[Floats, Floats]:
    """Each free unknown's mean and sd, in SI units."""
    x = program.target.space.values(program.percentiles(parameters, ndtr(NODES)))
    mean = WEIGHTS @ x / WEIGHTS.sum()
    return mean, np.sqrt(WEIGHTS @ (x - mean) ** 2 / WEIGHTS.sum())
