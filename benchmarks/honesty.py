"""Whether a green verdict can be relied on, over many quick fits: `python benchmarks/honesty.py [KIND...]`.

A fit is green if `fits` is true. Its band is scored on channels that nobody measured. `flaws.py` has the cases.
"""

import argparse
import sys
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from flaws import KINDS, write_case
from folders import against_truth, rms, summary_of
from predictions import WRONG_BELOW
from reporting import FIRST_SEED, markdown, percent

import plcdsl


def outcome(case: tuple[Path, str, int]) -> dict[str, object]:
    out, kind, seed = case
    netlist, started = write_case(out / f"{kind}_{seed}", kind, seed), time.perf_counter()
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        fit = plcdsl.run(netlist, jobs=1).directory / "fit"
    rows = against_truth(fit, netlist.parent / "truth.csv")
    return {
        "kind": kind,
        "seed": seed,
        "green": bool(summary_of(fit)["fits"]),
        "held": rows.inside.mean(),
        "width": rows.width.median(),
        "error": rms(rows.error),
        "seconds": time.perf_counter() - started,
    }


def report(cases: pd.DataFrame) -> str:
    cases = cases.assign(wrong=cases.green & (cases.held < WRONG_BELOW))
    headings = ["Kind", "Cases", "Green", "Their bands hold", "Median width, dB", "Median error, dB rms"]
    headings += [f"Green, holding under {percent(WRONG_BELOW)}", "Their seeds", "Median seconds"]
    rows = [_row(kind, own) for kind, own in cases.groupby("kind", sort=False)]
    is_right = cases.kind.map(lambda kind: KINDS[kind].right)
    right, flawed, noise = cases[is_right], cases[~is_right], cases[cases.kind == "pure_noise"]
    totals = [
        ("Flawed cases that are green and wrong", _count(flawed.wrong)),
        ("Pure noise that is green", _count(noise.green)),
        ("Right netlists with enough data that are green", _count(right.green)),
        ("What the bands of those hold", percent(right.held[right.green].mean())),
    ]
    return f"{markdown(headings, rows)}\n\n{markdown(('In all', ''), totals)}"


def _row(kind: str, cases: pd.DataFrame) -> list[object]:
    green = cases[cases.green]
    medians = [f"{figures.median():.2f}" if len(figures) else "–" for figures in (green.width, green.error)]
    wrong = cases.wrong.sum(), ", ".join(map(str, cases.seed[cases.wrong]))
    shares = percent(cases.green.mean()), percent(green.held.mean())
    return [f"`{kind}`", len(cases), *shares, *medians, *wrong, f"{cases.seconds.median():.1f}"]


def _count(flags: pd.Series) -> str:
    return f"{flags.sum()} of {len(flags)} ({100 * flags.mean():.1f} %)" if len(flags) else "–"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", metavar="KIND", help=f"by default all: {', '.join(KINDS)}")
    parser.add_argument("--count", type=int, default=20, help="of cases of each kind")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of each kind's first case")
    parser.add_argument("--jobs", type=int, help="fits at a time; by default, one for each core")
    parser.add_argument("--out", type=Path, help="keep the cases, their results and `cases.csv` here")
    options = parser.parse_args()
    if unknown := set(options.kinds) - set(KINDS):
        parser.error(f"there is no kind {', '.join(sorted(unknown))}")
    with TemporaryDirectory() as scratch:
        out, seeds = options.out or Path(scratch), range(options.seed, options.seed + options.count)
        cases = [(out, kind, seed) for kind in options.kinds or KINDS for seed in seeds]
        outcomes = dict(zip(cases, plcdsl.spread(outcome, cases, jobs=options.jobs), strict=True))
        failures = {case: found for case, found in outcomes.items() if isinstance(found, Exception)}
        if finished := [found for case, found in outcomes.items() if case not in failures]:
            pd.DataFrame(finished).to_csv(out / "cases.csv", index=False)
            print(report(pd.DataFrame(finished)))
    for (_, kind, seed), error in failures.items():
        print(f"`{kind}` {seed} is not counted, since it failed: {type(error).__name__}: {error}", file=sys.stderr)
    sys.exit(1 if failures else 0)


if __name__ == "__main__":
    main()
