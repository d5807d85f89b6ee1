"""The papers' search for load types: redraw a few, fit again, and keep the change if the fit is better.

With `tmcmc` it is the home paper's Algorithm 1. With `vi` it is the industrial paper's search by triplets.
"""

from dataclasses import dataclass, replace

import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.inference import tmcmc
from plcdsl.inference.auto import auto
from plcdsl.inference.belief import Belief, Progress, silent
from plcdsl.inference.crps import crps
from plcdsl.inference.sensitivity import fitted_magnitudes, oat
from plcdsl.inference.sobol import sobol
from plcdsl.problem.problem import Problem

# The home paper's settings, from its sections 3.4 and 4.
STARTS = 10  # whole fits under random types
KEEP = 20  # unknowns in a whole fit
SOBOL_SAMPLES = 3000  # for each unknown, or as many as a whole fit has if that is fewer
STEP_SAMPLES = 300  # in the fit of one proposal, or as many as a whole fit has if that is fewer
VALUES_EVERY, VALUES_AT_ONCE = 3, 3  # Every third proposal refits three random unknowns, and changes no type.
METROPOLIS_STEPS = 1  # for each sample at each stage, as in Ching and Chen's TMCMC, which the paper cites

# The industrial paper's settings, from its section 4.
THRESHOLD = 0.005  # the least share in `oat` of an unknown that is fitted
TRIPLET = 3  # loads that a proposal redraws

SAME_MODE = 1.05  # A last fit whose CRPS is within this factor of the best has found the same mode.
SCORED_DRAWS = 64  # The CRPS is taken over this many draws.
VI_DRAWS = 256  # Each fit by `vi` keeps this many draws, which cost less than twenty of its steps.


@dataclass(frozen=True, eq=False)
class Candidate:
    belief: Belief
    score: float  # lower is better


@dataclass(frozen=True, eq=False)
class Fitter:
    problem: Problem
    rng: np.random.Generator
    method: str
    keep: int | None
    samples: int | None

    def prunable(self, types: Ints) -> Ints:
        return np.flatnonzero(self.problem.free(types) & self.problem.space.with_role("network"))

    def whole(self, x: Floats, types: Ints, progress: Progress = silent) -> Candidate:
        """Fits the most sensitive unknowns under these types, and leaves the others at `x`."""
        space, columns = self.problem.space, self.prunable(types)
        response, samples = fitted_magnitudes(self.problem, types), self.samples or tmcmc.SAMPLES
        if self.method == "tmcmc" and len(columns) > (self.keep or KEEP):
            ranking = sobol(space, columns, response, self.rng, progress, samples=min(samples, SOBOL_SAMPLES))
            columns = columns[ranking.kept(keep=self.keep or KEEP)]
        elif self.method == "vi" or (self.method == "auto" and self.keep):
            columns = columns[oat(space, columns, response, progress).kept(None if self.keep else THRESHOLD, self.keep)]
        problem = self._only(columns, x, types)
        if self.method == "tmcmc":
            return self._sampled(problem, samples, progress)
        if self.method == "auto":
            return self._scored(auto.calibrate(problem, self.rng, progress))
        from plcdsl.inference.vi import vi

        steps = self.samples or vi.STEPS
        return self._scored(vi.calibrate(problem, self.rng, progress, start="prior", steps=steps, draws=VI_DRAWS))

    def part(self, columns: Ints, x: Floats, types: Ints, samples: int) -> Candidate:
        """Fits only these unknowns."""
        return self._sampled(self._only(columns, x, types), samples, silent)

    def _sampled(self, problem: Problem, samples: int, progress: Progress) -> Candidate:
        return self._scored(tmcmc.calibrate(problem, self.rng, progress, samples=samples, steps=METROPOLIS_STEPS))

    def _only(self, columns: Ints, x: Floats, types: Ints) -> Problem:
        """Noise levels and fixtures are always fitted."""
        problem = self.problem
        held: Flags = problem.held.copy()
        held[np.setdiff1d(self.prunable(types), columns)] = True
        return problem.with_types(types).holding(held, np.where(problem.held, problem.anchor, x))

    def _scored(self, belief: Belief) -> Candidate:
        """By the CRPS of the predictions in dB, or by the likelihood at the best point."""
        if self.method != "tmcmc":
            return Candidate(belief, -float(self.problem.log_likelihood(belief.best[None], belief.best_types)[0]))
        residuals = self.problem.residuals(belief.x[:SCORED_DRAWS], belief.best_types)
        return Candidate(belief, crps(residuals, np.zeros(residuals.shape[1])))


def search(
    problem: Problem,
    rng: np.random.Generator,
    progress: Progress,
    *,
    method: str = "tmcmc",
    starts: int | None = None,
    steps: int = 200,
    changes: int | None = None,
    keep: int | None = None,
    samples: int | None = None,
    step_samples: int | None = None,
) -> Belief:
    """Options that are left out take the values of the paper that `method` belongs to."""
    space, fitter, home = problem.space, Fitter(problem, rng, method, keep, samples), method == "tmcmc"
    typed = problem.choices[space.typed[problem.choices]]
    starts, changes = starts or (STARTS if home else 1), min(changes or (1 if home else TRIPLET), len(typed))
    step_samples = step_samples or min(STEP_SAMPLES, samples or STEP_SAMPLES)

    def start(index: int) -> Candidate:
        (x,), (drawn,) = space.draw(rng, 1)
        types = space.nominal_types
        types[typed] = drawn[typed]
        return fitter.whole(x if home else space.nominal, types, _within(progress, "random starts", index, starts))

    def propose(step: int, current: Belief) -> Candidate:
        types = current.best_types.copy()
        if home and (step + 1) % VALUES_EVERY == 0:
            columns = rng.permutation(fitter.prunable(types))[:VALUES_AT_ONCE]
            return fitter.part(columns, current.best, types, step_samples)
        loads = rng.choice(typed, changes, replace=False)
        types[loads] = space.draw(rng, 1)[1][0, loads]
        if not home:
            return fitter.whole(space.nominal, types)
        own = [column for column in fitter.prunable(types) if (space.unknowns[column].condition or (-1,))[0] in loads]
        return fitter.part(np.array(own, np.int64), current.best, types, step_samples)

    best = start(0)
    scores = [(best.score, best.score)]
    for index in range(1, starts + steps):
        tried = start(index) if index < starts else propose(index - starts, best.belief)
        best = tried if tried.score < best.score else best
        scores.append((tried.score, best.score))
        if index >= starts:
            progress("redrawing types", (index + 1 - starts) / steps)
    if home:
        # The last fit starts from the priors again. It is the answer unless it misses the mode that the search found.
        tried = fitter.whole(best.belief.best, best.belief.best_types, _within(progress, "refining", 0, 1))
        best = tried if tried.score < SAME_MODE * best.score else best
        scores.append((tried.score, best.score))

    name = "crps_db" if home else "negative_log_likelihood"
    proposed, kept = np.array(scores).T
    accepted = int(np.count_nonzero(np.diff(kept[starts - 1 : starts + steps])))
    diagnostics = {**best.belief.diagnostics, "proposals": steps, "accepted": accepted}
    history = {f"proposed_{name}": proposed, f"best_{name}": kept}
    fixed = tuple(problem.choices.tolist())
    return replace(best.belief, held=problem.held, diagnostics=diagnostics, history=history, fixed=fixed)


def _within(progress: Progress, activity: str, index: int, count: int) -> Progress:
    return lambda inner, fraction: progress(f"{activity}: {inner}", (index + fraction) / count)
