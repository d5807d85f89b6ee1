"""The default method on fresh networks: `python benchmarks/accuracy.py [CASE...] [--seed N]`.

Each network has all cores to itself, so the times are those that a user sees.
"""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from papers import MAIN_LOAD, STUDIES
from reporting import FIRST_SEED, markdown
from scoring import Scores, run_and_score, with_steps

from plcdsl import generate
from plcdsl.api.spreading import spread

Rows = list[tuple[str, str]]


def count(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}"


def parameters(runs: Sequence[Scores]) -> Rows:
    errors = np.mean([run.band_errors for run in runs], axis=0)
    covered = np.nanmean([estimate.covered for run in runs for estimate in run.unknowns.values()])
    return [
        ("mean error, ranks 1–10 / 11–20 / 21–40 / 41–60", " / ".join(f"{error:.4f}" for error in errors)),
        ("fitted curve within 0.16 dB rms of the true one", count([run.rms_db < 0.16 for run in runs])),
        ("true values inside the 95 % intervals", f"{100 * covered:.1f} %"),
    ]


def rooms_off(runs: Sequence[Scores]) -> Rows:
    curves = [run.curves["changed"] for run in runs]
    errors, covered = [curve.median_db for curve in curves], [100 * curve.covered for curve in curves]
    return [
        ("two rooms off: median error, typical and worst", f"{np.median(errors):.3f} dB, {max(errors):.3f} dB"),
        ("two rooms off: true curve in the band, mean and worst", f"{np.mean(covered):.0f} %, {min(covered):.0f} %"),
        ("two rooms off: at least 85 % in the band", count([share >= 85 for share in covered])),
    ]


def types(runs: Sequence[Scores]) -> Rows:
    loads = [load for run in runs for load in run.loads.values()]
    sure = [load for load in loads if max(load.probabilities.values()) >= 0.9]
    right = np.mean([run.types_right_up_to_symmetry for run in runs])
    return [
        ("types right, up to symmetry", f"{right:.1f} of {len(runs[0].loads)}"),
        ("types given 90 % or more that are right", count([load.probabilities[load.truth] >= 0.9 for load in sure])),
    ]


def motors(runs: Sequence[Scores]) -> Rows:
    return [("motor or not, right", f"{np.mean([run.motors_right for run in runs]):.1f} of {len(runs[0].loads)}")]


def can_be_told(run: Scores) -> bool:
    """A commuted load that switches in no slot is a selective one."""
    if run.loads[MAIN_LOAD].truth != "commuted":
        return True
    duration, position = (run.unknowns[f"{MAIN_LOAD}.commuted.{name}"].truth for name in ("duration", "position"))
    since = np.arange(10) / 20 - position * (0.5 - duration)
    return bool(((since > 0) & (since <= duration)).any())


def home(runs: Sequence[Scores]) -> Rows:
    main = [run.loads[MAIN_LOAD] for run in runs if can_be_told(run)]
    feeders = [run.unknowns[f"{room}.feed.length"].error for run in runs for room in ("R1", "R4")]
    return [
        ("curve at 10 and 400 ohm within 0.1 dB rms", count([run.curves["unseen"].rms_db < 0.1 for run in runs])),
        ("type of the load on the main path, where data can tell", count([load.found == load.truth for load in main])),
        ("median error in the lengths of the main path's feeders", f"{np.median(feeders):.5f}"),
    ]


def general(runs: Sequence[Scores]) -> Rows:
    distances, seconds = [run.rms_db for run in runs], [run.seconds for run in runs]
    return [
        ("fitted curve from the true one, median and worst", f"{np.median(distances):.3f} dB, {max(distances):.3f} dB"),
        ("`fits` is true", count([run.fits for run in runs])),
        ("of those more than 1 dB off, `fits` is false", count([not run.fits for run in runs if run.rms_db > 1])),
        ("time, median and longest", f"{np.median(seconds):.0f} s, {max(seconds):.0f} s"),
        ("peak memory", f"{max(run.peak_mb for run in runs):.0f} MB"),
    ]


@dataclass(frozen=True)
class Case:
    network: Callable[[int], str]
    networks: int
    figures: tuple[Callable[[Sequence[Scores]], Rows], ...]
    after: tuple[str, ...] = ()


OFF = "scenario off {", "  remove loads in R3, R4", "}", "predict changed during off"
CASES = {
    "industrial": Case(generate.industrial, 20, (parameters, rooms_off), OFF),
    "types": Case(partial(generate.industrial, unknown_types=True), 10, (motors, types, parameters)),
    "home": Case(generate.home, 16, (home, types), STUDIES["home"].after),
    "site": Case(generate.site, 10, (parameters,)),
    "wide": Case(partial(generate.industrial, wide=True), 4, (parameters,)),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)}; by default all")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first; tune the method on lower ones")
    parser.add_argument("--networks", type=int, help="for each case")
    parser.add_argument("--effort", type=float, default=1.0)
    parser.add_argument("--jobs", type=int, help="run so many networks at a time instead, each on one core")
    parser.add_argument("--scheduler", help="or on the Dask cluster at this address")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no case is called {', '.join(sorted(unknown))}")

    first, fit = arguments.seed, f"calibrate fit : auto(effort = {arguments.effort})"
    for name in arguments.cases or CASES:
        case, runs = CASES[name], []
        seeds = range(first, first + (arguments.networks or case.networks))
        texts = [with_steps(case.network(seed), fit, *case.after) for seed in seeds]
        apart = arguments.jobs or arguments.scheduler
        outcomes = spread(run_and_score, texts, jobs=arguments.jobs, scheduler=arguments.scheduler) if apart else None
        print(f"## {name}\n")
        for seed, run in zip(seeds, outcomes or map(run_and_score, texts), strict=True):
            if isinstance(run, Exception):
                raise run
            runs.append(run)
            attempts = run.diagnostics["attempts"]
            print(f"- seed {seed}: {run.rms_db:.3f} dB in {run.seconds:.0f} s and {attempts} attempts", flush=True)
        rows = [row for figures in (*case.figures, general) for row in figures(runs)]
        print("", markdown(("Figure", f"{len(runs)} networks"), rows), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
