"""The default method's search with each kind of attempt left out in turn: `python benchmarks/ablation.py [CASE...]`.

A kind is tried on the case that it is there for. Each figure is the residual that one search leaves, in dB rms, and the
nats of evidence by which it falls short of the best search of that network.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from reporting import FIRST_SEED, markdown
from scoring import with_steps
from threadpoolctl import threadpool_limits

import plcdsl
from plcdsl import generate
from plcdsl.inference.auto.search import Search
from plcdsl.inference.auto.tuning import TUNING
from plcdsl.inference.belief import silent
from plcdsl.problem.assembly import build_problem


def measured(text: str, folder: Path) -> Path:
    """The netlist, with its synthetic data as a file."""
    (folder / "truth.plc").write_text(with_steps(text, "predict prior against survey"), "utf-8")
    data = plcdsl.run(folder / "truth.plc").directory / "synthetic-data" / "survey.csv"
    start = text.index("synthetic(")
    (folder / "network.plc").write_text(f'{text[:start]}file("{data.as_posix()}")\n', "utf-8")
    return folder / "network.plc"


@dataclass(frozen=True)
class Case:
    netlist: Callable[[int, Path], Path]
    without: dict[str, tuple[str, ...]]  # the methods of `Attempts` whose turns another kind takes


CASES = {
    "home": Case(lambda seed, folder: measured(generate.home(seed), folder), {"hopping": ("hopped", "hopped_again")}),
    "types": Case(
        lambda seed, folder: measured(generate.industrial(seed, unknown_types=True), folder),
        {"linearised starts": ("linearised",)},
    ),
    "wide": Case(
        lambda seed, folder: measured(generate.industrial(seed, wide=True), folder), {"tracking": ("tracked",)}
    ),
}


def searched(path: Path, without: tuple[str, ...]) -> tuple[float, float, float]:
    """The residual, the negative log evidence, and the processor's seconds."""
    netlist, started = plcdsl.load(path).netlist, time.process_time()
    problem = build_problem(netlist, list(netlist.measurements.values()))
    search = Search(problem, 1.0, TUNING, np.random.default_rng(0), silent)
    attempts, whole = search.attempts, search.attempts.schedule
    first = attempts.hopped if "linearised" in without else attempts.linearised
    attempts.schedule = lambda are_cheap: [first if kind.__name__ in without else kind for kind in whole(are_cheap)]
    fit = search.run()[0]
    return fit.point.rms, fit.negative_log_evidence, time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)}; by default all")
    parser.add_argument("--networks", type=int, default=3, help="for each case")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first")
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.networks)
    for name in options.cases or CASES:
        case, found = CASES[name], []
        trials = {"nothing": ()} | case.without
        for seed in seeds:
            with TemporaryDirectory() as scratch:
                path = case.netlist(seed, Path(scratch))
                found.append([searched(path, without) for without in trials.values()])
        residuals, costs, seconds = np.transpose(found)
        rows = [
            (part, *(f"{rms:.2f} ({nats:.0f})" for rms, nats in zip(*cells, strict=True)), f"{spent.mean():.0f}")
            for part, spent, *cells in zip(trials, seconds, residuals, costs - costs.min(axis=0), strict=True)
        ]
        print(f"## {name}\n", markdown(("Without", *map(str, seeds), "Seconds"), rows), "", sep="\n", flush=True)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
