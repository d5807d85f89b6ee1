"""Runs a netlist that has a synthetic measurement, and scores the run against the truth behind it."""

import resource
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment

from plcdsl.core.arrays import Floats, Ints
from plcdsl.core.errors import Source
from plcdsl.inference.belief import silent
from plcdsl.inference.sensitivity import fitted_magnitudes, oat
from plcdsl.network.netlist import check_source
from plcdsl.prediction.channels.bands import band
from plcdsl.problem.assembly import build_problem
from plcdsl.problem.structure import Structure
from plcdsl.results.records import Run, StepResult, Table
from plcdsl.runner.executor import execute

BANDS = (1, 10), (11, 20), (21, 40), (41, 60)  # of ranks, as in the industrial paper's Table 5
CURVE_DRAWS = 256  # for the mean curve of a fit that has no verdict, which is that of its parts alone


@dataclass(frozen=True)
class Estimate:
    """Of one unknown of the true types. All is NaN if no draw has that type."""

    error: float  # of the posterior's mean, on the prior's quantile scale
    covered: float  # 1 if the 95 % interval holds the truth, else 0
    mean: float
    truth: float


@dataclass(frozen=True)
class Load:
    truth: str
    found: str
    twin_truth: str  # the true type, once parts that no datum tells apart are matched in the best way
    probabilities: Mapping[str, float]


@dataclass(frozen=True)
class Curve:
    """A step's `transfer` table against the true curve."""

    rms_db: float
    median_db: float
    covered: float  # the share of it that lies in the band


@dataclass(frozen=True)
class Scores:
    """Of the run's last `calibrate` or `search` step, and of all its steps' curves."""

    seconds: float
    peak_mb: float  # of the process so far
    fits: bool | None  # None without a verdict
    rms_db: float  # of the fitted curve from the true one, at the data
    unknowns: Mapping[str, Estimate]  # by falling one-at-a-time share, at nominal values under the true types
    loads: Mapping[str, Load]  # those of unknown type
    curves: Mapping[str, Curve]  # by step
    diagnostics: Mapping[str, object]

    @property
    def band_errors(self) -> list[float]:
        errors = np.array([estimate.error for estimate in self.unknowns.values()])
        return [float(np.nanmean(errors[first - 1 : last])) for first, last in BANDS]

    @property
    def types_right(self) -> int:
        return sum(load.found == load.truth for load in self.loads.values())

    @property
    def types_right_up_to_symmetry(self) -> int:
        return sum(load.found == load.twin_truth for load in self.loads.values())

    @property
    def motors_right(self) -> int:
        return sum((load.found == "motor") == (load.truth == "motor") for load in self.loads.values())


def with_steps(generated: str, *statements: str) -> str:
    """A netlist from `plcdsl generate`, with these statements in place of its `calibrate` step."""
    declarations, step = generated.rstrip().rsplit("\n", 1)
    assert step.startswith("calibrate")
    return "\n".join([declarations, *statements, ""])


def run_text(text: str) -> Run:
    return execute(check_source(Source("benchmark.plc", text), Path("benchmark.plc")), Path("benchmark.results"))


def run_and_score(text: str) -> Scores:
    """The time covers reading the netlist and all its steps, but not writing files."""
    started = time.perf_counter()
    run = run_text(text)
    return score(run, time.perf_counter() - started)


def score(run: Run, seconds: float) -> Scores:
    fit = [result for result in run.steps.values() if result.belief][-1]
    assert fit.belief and fit.truth
    space, truth = run.netlist.space, fit.truth
    measurements = [run.netlist.measurements[name] for name in fit.step.measurements]
    problem = build_problem(run.netlist, measurements, derivatives=False)
    columns = np.flatnonzero(problem.free(truth.types) & space.with_role("network"))
    ranked = columns[oat(space, columns, fitted_magnitudes(problem, truth.types), silent).order]
    active = space.active(fit.belief.types)

    def estimate(column: int, draws: Floats) -> Estimate:
        true = float(truth.x[column])
        if not len(draws):
            return Estimate(np.nan, np.nan, np.nan, true)
        (lower, upper), quantile = band(draws), space.unknowns[column].prior.quantile
        error = abs(quantile(draws.mean()) - quantile(true))
        return Estimate(float(error), float(lower <= true <= upper), float(draws.mean()), true)

    unknowns = {space.names[column]: estimate(column, fit.belief.x[active[:, column], column]) for column in ranked}
    curves = {name: _curve(step.tables["transfer"]) for name, step in run.steps.items() if "transfer" in step.tables}
    if fit.summary:
        rms = float(fit.summary.score.truth_rms_db)
    else:
        found = problem.predict(fit.belief.x[:CURVE_DRAWS], fit.belief.types[:CURVE_DRAWS]).mean(axis=0)
        rms = float(np.sqrt(np.mean((found - problem.predict(truth.x[None], truth.types)) ** 2)))
    loads = _loads(run, fit, problem.structure)
    return Scores(seconds, peak_mb(), fit.fits, rms, unknowns, loads, curves, dict(fit.belief.diagnostics))


def peak_mb() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6


def _loads(run: Run, fit: StepResult, structure: Structure) -> dict[str, Load]:
    """The probabilities are those of the last step that reported any."""
    assert fit.belief and fit.truth
    searches = [result.belief for result in run.steps.values() if result.belief and "types" in result.tables]
    searches = searches or [fit.belief]
    found, true = fit.belief.best_types, fit.truth.types
    matched = _matched(structure, found, true)
    return {
        choice.name: Load(
            *(choice.types[types[index]] for types in (true, found, matched)),
            {name: float(np.mean(searches[-1].types[:, index] == kind)) for kind, name in enumerate(choice.types)},
        )
        for index, choice in enumerate(run.netlist.space.choices)
    }


def _matched(structure: Structure, found: Ints, true: Ints) -> Ints:
    """The true types, with twins exchanged to agree best with those found. Outer twins are matched first."""
    true = true.copy()
    for twins in structure.symmetries():
        choices = np.array([[choice for part in twin for choice in part.choices] for twin in twins], np.int64)
        agreement = (found[choices][:, None] == true[choices]).sum(axis=2)
        true[choices] = true[choices[linear_sum_assignment(agreement, maximize=True)[1]]]
    return true


def _curve(table: Table) -> Curve:
    true, mean = np.asarray(table["truth_db"]), np.asarray(table["magnitude_db"])
    inside = (np.asarray(table.get("lower_db", mean)) <= true) & (true <= np.asarray(table.get("upper_db", mean)))
    errors = abs(mean - true)
    return Curve(float(np.sqrt(np.mean(errors**2))), float(np.median(errors)), float(inside.mean()))
