"""Hands a problem to a method of inference."""

from dataclasses import asdict, replace
from functools import partial
from pkgutil import resolve_name

import numpy as np
from threadpoolctl import threadpool_limits

from plcdsl.calibration.port_flaws import with_port_flaws
from plcdsl.inference.belief import Belief, Progress
from plcdsl.inference.judging.scarcity import is_scarce, with_assumed_noise
from plcdsl.library.methods.fits import FitOptions
from plcdsl.network.records import Step
from plcdsl.prediction.state import State
from plcdsl.problem.problem import Problem
from plcdsl.results.summary import Summary

# Each is `(problem, rng, progress, **options) -> Belief`. By name, since `vi` brings torch with it.
METHODS = {
    "auto": "plcdsl.inference.auto.auto:calibrate",
    "vi": "plcdsl.inference.vi.vi:calibrate",
    "tmcmc": "plcdsl.inference.tmcmc:calibrate",
    "greedy": "plcdsl.inference.greedy:search",
}


def infer(
    method: str,
    problem: Problem,
    rng: np.random.Generator,
    progress: Progress,
    options: FitOptions | None = None,
    **more: object,
) -> Belief:
    arguments = (asdict(options) if options else {}) | more
    arguments.pop("tolerance", None)  # which is for the verdict
    function = resolve_name(METHODS[method])
    with threadpool_limits(1):  # again, for the libraries that the method has just loaded
        belief: Belief = function(with_assumed_noise(problem, is_scarce(problem)), rng, progress, **arguments)
    return with_port_flaws(problem, belief, rng)


def problem_of(step: Step, state: State) -> Problem:
    """The papers' methods know no curves, so they fit an appliance's circuit."""
    return state.free_problem(step.measurements) if step.method == "auto" else state.problem(step.measurements)


def discrepancy_of(step: Step, state: State) -> dict[str, object]:
    """The further argument of the default method."""
    return {"with_discrepancy": partial(state.free_problem, step.measurements, True)} if step.method == "auto" else {}


def credited(summary: Summary, step: Step, belief: Belief) -> Summary:
    """With the method that gave the belief, and what it says of its own work."""
    return replace(summary, method=step.method, diagnostics=belief.diagnostics)
