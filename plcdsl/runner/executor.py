"""Runs a netlist's steps in order, each on the state that the one before it left."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from plcdsl.calibration.stored import nominal_curves
from plcdsl.inference.belief import Progress, silent
from plcdsl.network.additions import relocated_source
from plcdsl.network.calibrated import calibrated_source
from plcdsl.network.records import Netlist, Step
from plcdsl.prediction.state import State
from plcdsl.problem.curves import circuit_names
from plcdsl.results.records import Run, StepResult
from plcdsl.results.studies import joined
from plcdsl.runner.refusals import refuse_early
from plcdsl.runner.reuse import Reuse
from plcdsl.runner.seeds import generator
from plcdsl.runner.studies import studied
from plcdsl.runner.synthetic import draw_measurements
from plcdsl.storage.shelf import Shelf

StepFunction: TypeAlias = Callable[[Step, State, np.random.Generator, Progress], tuple[StepResult, State]]

# By name, so that a run imports only the steps that it has.
STEPS = {
    "simulate": "plcdsl.steps.simulate:simulate",
    "sensitivity": "plcdsl.steps.sensitivity:sensitivity",
    "calibrate": "plcdsl.steps.calibrate:calibrate",
    "search": "plcdsl.steps.search:search",
    "discover": "plcdsl.steps.discover:discover",
    "compare": "plcdsl.steps.compare:compare",
    "track": "plcdsl.steps.track:track",
    "suggest": "plcdsl.steps.suggest:suggest",
    "predict": "plcdsl.steps.predict:predict",
    "link": "plcdsl.steps.link:link",
    "deploy": "plcdsl.steps.deploy:deploy",
}


def execute(
    netlist: Netlist,
    directory: Path,
    seed: int | None = None,
    progress: Progress = silent,
    *,
    shelf: Shelf | None = None,
    fresh: bool = False,
) -> Run:
    """`directory` is where the results will lie, and `seed` takes the place of the netlist's.

    Writes nothing but the finished steps, to the `shelf`. Unless the run is `fresh`, it reuses those that it finds.
    """
    seed = netlist.seed if seed is None else seed
    netlist, synthetic = draw_measurements(netlist)
    truths = {name: drawn.truth for name, drawn in synthetic.items()}
    state = State(
        netlist,
        directory,
        truths,
        np.zeros(len(netlist.space.unknowns), bool),
        seed=seed,
        nominal_curves=nominal_curves(netlist),
    )
    refuse_early(state)
    reuse, results = Reuse(shelf, seed, fresh) if shelf else None, {}
    for step in netlist.steps:
        _tell(progress, step, "starting", 0.0)
        run = partial(studied, step, run=partial(_run, seed, progress))
        result, state = reuse.outcome(step, state, run) if reuse else run(state)
        result = joined(result)
        texts, notes = {**result.texts, **_netlists(result, state)}, (*result.notes, *_on_the_rest(step))
        results[step.name] = replace(result, texts=texts, notes=notes, space=state.space)
    return Run(state.netlist, seed, results, synthetic, tuple(reuse.reused) if reuse else ())


def _run(seed: int, progress: Progress, step: Step, state: State, start: float, end: float) -> tuple[StepResult, State]:
    def tell(activity: str, fraction: float) -> None:
        _tell(progress, step, activity, start + fraction * (end - start))

    function: StepFunction = resolve_name(STEPS[step.kind])
    with threadpool_limits(1):  # BLAS rounds differently with each number of threads
        return function(step, state, generator(seed, step.name), tell)


def _on_the_rest(step: Step) -> tuple[str, ...]:
    if not step.unwritten or not step.traits.scores:
        return ()
    others = f"{step.unwritten:,} other{'s' * (step.unwritten > 1)}"
    return (
        f"Only measured channels are written. For the {others}, add a `predict` step, or name some with `channel`.",
    )


def _netlists(result: StepResult, state: State) -> dict[str, str]:
    """They are made apart from the step, since they quote comments and scenarios whose edits must not cost a fit."""
    texts, belief, folder = {}, result.posterior, state.directory / result.step.name
    if belief:
        texts["calibrated.plc"] = calibrated_source(
            state.netlist,
            belief.best,
            belief.best_types,
            folder,
            result.verdict,
            circuit_names(state.space, state.netlist.networks.values(), belief.best_curves),
        )
    if result.step.kind == "discover":
        texts["discovered.plc"] = relocated_source(state.netlist, folder)
    return texts


def _tell(progress: Progress, step: Step, activity: str, fraction: float) -> None:
    progress(f"{step.kind} {step.name}: {activity}", fraction)
