"""`sensitivity`: ranks the network's unknowns under the types in use, and prunes those of later fits."""

from dataclasses import replace
from functools import partial

import numpy as np

from plcdsl.core.arrays import Flags, Ints
from plcdsl.core.errors import refuse
from plcdsl.inference.belief import Progress
from plcdsl.inference.sensitivity import Response, fitted_magnitudes, oat
from plcdsl.library.methods.sensitivities import Oat, Sobol
from plcdsl.network.records import Step
from plcdsl.plan.compiler import compile_plan
from plcdsl.prediction.channels.transfer import query_of
from plcdsl.prediction.state import State
from plcdsl.results.records import Column, StepResult
from plcdsl.solver.solver import Solver


def sensitivity(step: Step, state: State, rng: np.random.Generator, progress: Progress) -> tuple[StepResult, State]:
    space, options = state.space, step.options
    assert isinstance(options, Oat | Sobol)
    threshold, keep = options.threshold, options.keep
    response, columns = ranked(step, state, space.active(state.types))
    if isinstance(options, Oat):
        ranking = oat(space, columns, response, progress, points=options.points)
    else:
        from plcdsl.inference.sobol import sobol

        ranking = sobol(space, columns, response, rng, progress, samples=options.samples)

    held = state.held
    if threshold is not None or keep is not None:
        held = np.zeros_like(held)
        held[columns] = ~ranking.kept(threshold, keep)
    figures = {"name": np.array(space.names)[columns], "share": ranking.share, "kept": ~held[columns]}
    if ranking.first and ranking.total:
        figures |= {"lower": ranking.first.lower, "upper": ranking.first.upper, "total": ranking.total.value}
        figures |= {"total_lower": ranking.total.lower, "total_upper": ranking.total.upper}
    table: dict[str, Column] = {heading: column[ranking.order] for heading, column in figures.items()}
    notes = []
    if ranking.non_finite:
        notes.append(f"{ranking.non_finite:,} draws had no finite response, and were left out.")
    if held[columns].all():
        notes.append("No unknown reaches the threshold, so later fits hold them all.")
    return StepResult(step, {"sensitivity": table}, notes=tuple(notes)), replace(state, held=held)


def ranked(step: Step, state: State, active: Flags) -> tuple[Response, Ints]:
    """The step's response, and the columns of those `active` unknowns of the network that act on it."""
    response, seen = _response(step, state)
    columns = np.flatnonzero(seen & active & state.space.with_role("network"))
    if not len(columns):
        raise refuse("no unknown acts on this step's channels", step.span, "name other channels with `of`")
    return response, columns


def _response(step: Step, state: State) -> tuple[Response, Flags]:
    """Magnitudes in dB on the sweep, else at the measurements' rows; and the unknowns that they depend on."""
    network, sweep = state.netlist.networks[step.scenario], state.netlist.sweep
    if sweep is None or not step.pairs:
        problem = state.problem(step.measurements, derivatives=False)
        return fitted_magnitudes(problem, state.types), problem.touched
    plan = compile_plan(network, query_of(network, step.pairs, sweep))
    seen = np.isin(np.arange(len(state.held)), plan.columns)
    return partial(Solver(plan, planar=True).magnitude_db, types=state.types), seen
