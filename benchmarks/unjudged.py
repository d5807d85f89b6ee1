"""Runs a netlist's methods as a run does, but gives no verdict. That of a poor fit costs more than a paper's method."""

import time
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
from scoring import Scores, score

import plcdsl
from plcdsl.calibration.methods import discrepancy_of, infer, problem_of
from plcdsl.inference.belief import silent
from plcdsl.prediction.state import Fit, State
from plcdsl.results.records import Run, StepResult
from plcdsl.runner.executor import STEPS
from plcdsl.runner.seeds import generator
from plcdsl.runner.synthetic import draw_measurements


def fit_and_score(text: str) -> Scores:
    """The seconds are those of the processor."""
    started = time.process_time()
    netlist, drawn = draw_measurements(plcdsl.loads(text).netlist)
    truths, results = {name: own.truth for name, own in drawn.items()}, {}
    state = State(netlist, Path(), truths, np.zeros(len(netlist.space.unknowns), bool), seed=netlist.seed)
    for step in netlist.steps:
        rng = generator(netlist.seed, step.name)
        if step.traits.fits:
            belief = infer(
                step.method, problem_of(step, state), rng, silent, step.options, **discrepancy_of(step, state)
            )
            fit = Fit(step, belief, state.truth_of(step.measurements), step.options.tolerance)
            results[step.name], state = StepResult(step, belief=belief, truth=fit.truth), replace(state, fit=fit)
        else:
            results[step.name], state = resolve_name(STEPS[step.kind])(step, state, rng, silent)
    return score(Run(netlist, netlist.seed, results, drawn, ()), time.process_time() - started)
