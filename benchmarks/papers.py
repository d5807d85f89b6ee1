"""The papers' tables, on fresh networks: `python benchmarks/papers.py [TABLE...] --method paper|default`."""

import argparse
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from reporting import FIRST_SEED, markdown
from scoring import BANDS, Scores, with_steps
from unjudged import fit_and_score

from plcdsl import generate
from plcdsl.api.spreading import spread

STUDENT = "likelihood student_t(sigma = 0.4 dB, nu = 1)"
NORMAL = "likelihood normal(sigma ~ loguniform(0.01 dB, 10 dB))"
MAIN_LOAD = "R4.load3"  # the home paper's L4-3

# The home paper's Table 6: the mean errors in radius and in length, in percent of the range.
WIRES = {
    "R1.feed": (19, 26), "R2.feed": (16, 26), "R3.feed": (17, 27), "R4.feed": (15, 24),
    "R1.w4": (30, 7), "R1.w1": (32, 28), "R1.w2": (36, 34), "R1.w3": (35, 22),
    "R2.w1": (24, 42), "R2.w2": (37, 22), "R2.w3": (32, 26), "R2.w4": (35, 26),
    "R3.w1": (30, 30), "R3.w2": (36, 31), "R3.w3": (31, 36), "R3.w4": (37, 22),
    "R4.w1": (30, 21), "R4.w2": (31, 29), "R4.w3": (29, 32), "R4.w4": (40, 12),
}  # fmt: skip

Row = tuple[object, ...]


@dataclass(frozen=True)
class Study:
    title: str
    network: Callable[[int], str]
    networks: int  # by default
    full: tuple[str, ...]  # the paper's method, as statements
    reduced: tuple[str, ...]  # the same, cut down to about a minute for each network
    tables: Callable[[Sequence[Scores]], list[str]]
    after: tuple[str, ...] = ()  # for either method


def parameter_errors(runs: Sequence[Scores]) -> list[str]:
    errors = np.mean([run.band_errors for run in runs], axis=0)
    rows: list[Row] = [
        (f"mean error, ranks {first}–{last}", paper, f"{error:.4f}")
        for (first, last), paper, error in zip(BANDS, ("0.029", "0.080", "0.088", "0.176"), errors, strict=True)
    ]
    return [_figures(rows, runs)]


def motors(runs: Sequence[Scores]) -> list[str]:
    right = [run.motors_right for run in runs]
    rows: list[Row] = [
        ("motor or not, right of 22, mean", "22 once; mostly all but a few", f"{np.mean(right):.1f}"),
        ("on each network", "", ", ".join(map(str, right))),
    ]
    return [_figures(rows, runs)]


def main_load_and_wires(runs: Sequence[Scores]) -> list[str]:
    right = [run for run in runs if run.loads[MAIN_LOAD].found == run.loads[MAIN_LOAD].truth]

    def found(argument: str) -> np.ndarray:
        """The mean and the truth, wherever the type is right and has this argument."""
        estimates = [run.unknowns.get(f"{MAIN_LOAD}.{run.loads[MAIN_LOAD].truth}.{argument}") for run in right]
        return np.reshape([(estimate.mean, estimate.truth) for estimate in estimates if estimate], (-1, 2)).T

    power, resonance = found("power"), found("f0")
    rows: list[Row] = [
        ("type of the load on the main path, right", "23 of 30", f"{len(right)} of {len(runs)}"),
        ("then its power, median factor off", "1.7", _median(np.exp(abs(np.log(power[0] / power[1]))))),
        ("and its resonance, median error in MHz", "0.75", _median(abs(resonance[0] - resonance[1]) / 1e6)),
        ("all types, right of 14, mean", "3 (Table 3)", f"{np.mean([run.types_right for run in runs]):.1f}"),
        ("up to symmetry", "", f"{np.mean([run.types_right_up_to_symmetry for run in runs]):.1f}"),
        ("at 10 and 400 ohm, median dB rms from the truth", "", _median([run.curves["unseen"].rms_db for run in runs])),
    ]

    def error(name: str) -> str:
        return f"{100 * np.mean([run.unknowns[name].error for run in runs]):.1f}"

    wires = [
        (f"`{wire}`", radius, error(f"{wire}.radius"), length, error(f"{wire}.length"))
        for wire, (radius, length) in WIRES.items()
    ]
    headings = "Mean error, % of the range", "Radius, published", "Radius, here", "Length, published", "Length, here"
    return [_figures(rows, runs), markdown(headings, wires)]


def _median(figures: Sequence[float] | np.ndarray) -> str:
    return f"{np.median(figures):.3g}" if len(figures) else "none"


def _figures(rows: list[Row], runs: Sequence[Scores]) -> str:
    general = [
        ("fitted curve, median dB rms from the truth", "", _median([run.rms_db for run in runs])),
        ("median seconds of the processor", "", _median([run.seconds for run in runs])),
    ]
    return markdown(("Figure", "Published", "Here"), [*rows, *general])


def motors_or_constants(seed: int) -> str:
    return generate.industrial(seed, unknown_types=True).replace(" | double_rlc", "")


VI = STUDENT, "sensitivity rank : oat(threshold = 0.5 %)", "calibrate fit : vi(steps = 5000, start = prior)"
STUDIES = {
    "industrial5": Study("Industrial paper, Table 5", generate.industrial, 10, VI, VI, parameter_errors),
    "industrial6": Study(
        "Industrial paper, Table 6",
        motors_or_constants,
        3,
        (STUDENT, "search fit : greedy(method = vi)"),
        (STUDENT, "search fit : greedy(steps = 100, samples = 800, method = vi)"),
        motors,
    ),
    "home": Study(
        "Home paper, Tables 5 and 6",
        generate.home,
        4,
        (NORMAL, "search fit : greedy"),
        (NORMAL, "search fit : greedy(starts = 3, samples = 1000, step_samples = 100)"),
        main_load_and_wires,
        (
            *(f"transmitter T{ohms} at R1.O4 : resistor(R = {ohms} ohm)" for ohms in (10, 400)),
            *(f"receiver X{ohms} at R4.O4 : resistor(R = {ohms} ohm)" for ohms in (10, 400)),
            "channel T20, T100 -> X20, X100",
            "predict unseen of T10, T400 -> X10, X400",
        ),
    ),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", metavar="TABLE", help=f"{', '.join(STUDIES)}; by default all")
    parser.add_argument("--method", choices=("paper", "default"), default="paper")
    parser.add_argument(
        "--full", action="store_true", help="the full settings of the searches: some minutes for each network"
    )
    parser.add_argument("--networks", type=int, help="for each table")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first network")
    parser.add_argument("--jobs", type=int, help="networks at a time, each on one core; by default all cores")
    parser.add_argument("--scheduler", help="the address of a Dask scheduler")
    arguments = parser.parse_args()
    if unknown := set(arguments.tables) - set(STUDIES):
        parser.error(f"no table is called {', '.join(sorted(unknown))}")

    for study in (STUDIES[name] for name in arguments.tables or STUDIES):
        steps = ("calibrate fit",) if arguments.method == "default" else study.full if arguments.full else study.reduced
        seeds = range(arguments.seed, arguments.seed + (arguments.networks or study.networks))
        texts = [with_steps(study.network(seed), *steps, *study.after) for seed in seeds]
        outcomes = spread(fit_and_score, texts, jobs=arguments.jobs, scheduler=arguments.scheduler)
        print(f"## {study.title}\n\nSeeds {seeds[0]} to {seeds[-1]}, with `{'`, `'.join(steps)}`.\n")
        for seed, outcome in zip(seeds, outcomes, strict=True):
            if isinstance(outcome, Exception):
                print(f"Seed {seed} failed, and is left out: {outcome!r}\n")
        if runs := [outcome for outcome in outcomes if isinstance(outcome, Scores)]:
            print(*study.tables(runs), sep="\n\n", end="\n\n", flush=True)


if __name__ == "__main__":
    main()
