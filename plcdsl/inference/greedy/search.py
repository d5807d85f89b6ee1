"""The greedy loop, and each paper's defaults."""

from dataclasses import replace

import numpy as np

from plcdsl.inference import tmcmc
from plcdsl.inference.belief import Belief, Progress
from plcdsl.inference.greedy import home, triplets
from plcdsl.inference.greedy.fitter import Fitter
from plcdsl.problem.problem import Problem


def search(
    problem: Problem,
    rng: np.random.Generator,
    progress: Progress,
    *,
    method: str = "tmcmc",
    starts: int | None = None,
    steps: int | None = None,
    changes: int | None = None,
    keep: int | None = None,
    samples: int | None = None,
    step_samples: int | None = None,
) -> Belief:
    """Options that are left out take the values of the paper that `method` belongs to."""
    steps = (triplets.STEPS if method == "vi" else home.STEPS) if steps is None else steps
    if method == "tmcmc":
        samples = samples or tmcmc.SAMPLES
        sizes = samples, step_samples or min(home.STEP_SAMPLES, samples)
        fitter = home.AlgorithmOne(problem, rng, steps, changes or home.CHANGES, keep, *sizes)
        return _best(fitter, starts or home.STARTS, progress)
    shared = problem, rng, steps, changes or triplets.CHANGES, keep
    if method == "auto":
        return _best(triplets.Triplets(*shared), starts or 1, progress)
    from plcdsl.inference.greedy.variational import VariationalTriplets  # It brings torch with it.

    return _best(VariationalTriplets(*shared, samples or triplets.LENGTH), starts or 1, progress)


def _best(fitter: Fitter, starts: int, progress: Progress) -> Belief:
    best = fitter.start(_within(progress, "random starts", 0, starts))
    scores = [(best.score, best.score)]
    for index in range(1, starts + fitter.steps):
        if index < starts:
            tried = fitter.start(_within(progress, "random starts", index, starts))
        else:
            tried = fitter.propose(index - starts, best)
            progress("redrawing types", (index + 1 - starts) / fitter.steps)
        best = tried if tried.score < best.score else best
        scores.append((tried.score, best.score))
    if refined := fitter.refine(best, _within(progress, "refining", 0, 1)):
        best = refined
        scores.append((best.score, best.score))

    problem, belief, (proposed, kept) = fitter.problem, best.belief(), np.array(scores).T
    accepted = int(np.count_nonzero(np.diff(kept[starts - 1 : starts + fitter.steps])))
    diagnostics = {**belief.diagnostics, "proposals": fitter.steps, "accepted": accepted}
    history = {f"proposed_{fitter.score_name}": proposed, f"best_{fitter.score_name}": kept}
    fixed = tuple(problem.choices.tolist())
    return replace(belief, held=problem.held, diagnostics=diagnostics, history=history, fixed=fixed)


def _within(progress: Progress, activity: str, index: int, count: int) -> Progress:
    return lambda inner, fraction: progress(f"{activity}: {inner}", (index + fraction) / count)
