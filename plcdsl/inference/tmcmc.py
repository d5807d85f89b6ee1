"""Transitional MCMC (Ching and Chen): a population moves from the prior to the posterior through prior · likelihoodᵝ.

Each stage raises β as far as the weights allow, resamples, and runs Metropolis chains. It works on z, where each prior
is a standard normal. A chain needs about as many accepted moves as there are unknowns to forget its start. So that this
costs the same in any dimension, more unknowns get fewer and longer chains, and each chain gives several samples.
"""

import math
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, ndtr, softmax

from plcdsl.core.arrays import Floats, Ints
from plcdsl.inference.belief import Belief, Progress
from plcdsl.inference.metropolis import Population, first_size, metropolis_step
from plcdsl.inference.target import Target, no_value
from plcdsl.problem.problem import Problem

SAMPLES = 30_000  # the home paper's
DRAWS = 4000  # that a belief keeps
EFFECTIVE = 0.5  # the share of effective samples that a stage leaves: weights with a coefficient of variation of 1
MOVES = 3  # that a chain accepts between two samples, on average
MOST_STEPS = 20  # between two samples
ACCEPTANCE = 0.25  # that the step size is tuned to
LARGEST_STEP = 2.0  # in differences between two samples
BISECTIONS = 24  # for each rise of β, on a logarithmic scale
FEWEST_CHAINS = 32


@dataclass(frozen=True)
class Stage:
    beta: float
    steps: int  # of each chain
    acceptance: float
    step_size: float  # as the stage left it


def calibrate(problem: Problem, rng: np.random.Generator, progress: Progress, *, samples: int = SAMPLES) -> Belief:
    target = Target(problem)
    z = rng.standard_normal((samples, target.size))
    population = Population(z, target.log_likelihood(ndtr(z)))
    if not np.isfinite(population.logs).any():
        raise no_value()
    stage, stages, evidence = Stage(0.0, 0, 1.0, first_size(target.size)), [], [0.0]
    while stage.beta < 1:
        beta = next_beta(population.logs, stage.beta)
        gains = (beta - stage.beta) * population.logs
        evidence.append(evidence[-1] + float(logsumexp(gains)) - math.log(samples))
        population, stage = _advance(target, population, softmax(gains), replace(stage, beta=beta), rng)
        stages.append(stage)
        # β grows by about the same factor at each stage.
        progress("tempering", 1.0 if beta == 1 else 1 - math.log(beta) / math.log(stages[0].beta))

    best = population.z[np.argmax(population.density(1))]
    belief = target.belief(ndtr(population.z[rng.permutation(samples)[:DRAWS]]), ndtr(best), rng)
    history = {
        name: np.array([getattr(stage, name) for stage in stages], float) for name in ("beta", "acceptance", "steps")
    }
    diagnostics = {
        "log_evidence": evidence[-1],
        "stages": len(stages),
        "acceptance": stage.acceptance,
        "least_acceptance": float(history["acceptance"].min()),
        "distinct_samples": len(np.unique(population.z, axis=0)),
        **target.counts,
    }
    return replace(belief, diagnostics=diagnostics, history={**history, "log_evidence": np.array(evidence[1:])})


def next_beta(logs: Floats, beta: float) -> float:
    """The highest β, up to 1, whose weights leave enough effective samples among those that have a value."""
    below = logs[np.isfinite(logs)] - logs.max()

    def enough(rise: float) -> bool:
        weights = np.exp(rise * below)
        return bool(weights.sum() ** 2 >= EFFECTIVE * len(weights) * (weights**2).sum())

    low, high = max(1e-9 * beta, 1e-150), 1 - beta
    if enough(high):
        return 1.0
    for _ in range(BISECTIONS):
        middle = math.sqrt(low * high)
        low, high = (middle, high) if enough(middle) else (low, middle)
    return min(beta + low, 1.0)


def _advance(
    target: Target, population: Population, weights: Floats, stage: Stage, rng: np.random.Generator
) -> tuple[Population, Stage]:
    """An equally weighted population at the stage's β."""
    samples = len(weights)
    legs = max(1, min(math.ceil(target.size / MOVES), samples // FEWEST_CHAINS))
    pool = population.z[_resample(weights, samples, rng)]
    chains = population[_resample(weights, math.ceil(samples / legs), rng)]
    kept, size = [], stage.step_size
    rates: list[float] = []
    for _ in range(legs):
        first = len(rates)
        while sum(rates[first:]) < MOVES and len(rates) - first < MOST_STEPS:
            chains, moved, tuned = metropolis_step(target.log_likelihood, chains, pool, stage.beta, size, rng)
            rates.append(float(moved.mean()))
            surplus = (moved[tuned] - ACCEPTANCE).sum() / max(tuned.sum(), 1)
            size = min(size * math.exp(surplus / math.sqrt(len(rates))), LARGEST_STEP)
        kept.append(chains)
    # Chain by chain, so that the next resampling spreads its picks evenly over the chains.
    z = np.stack([part.z for part in kept], axis=1).reshape(legs * len(chains.z), target.size)
    logs = np.stack([part.logs for part in kept], axis=1).ravel()
    return Population(z[:samples], logs[:samples]), Stage(stage.beta, len(rates), float(np.mean(rates)), size)


def _resample(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Systematic resampling."""
    totals = np.cumsum(weights)
    return np.asarray(np.searchsorted(totals, (np.arange(1, count + 1) - rng.random()) / count * totals[-1]))
