"""Fits simulated houses or plants, and scores what they predict.

A case's `truth.csv` has H for channels that were not measured. Those between outlets of the survey are "cross", and
the others "unseen". The closing summaries go to standard error, and the table to standard output.
"""

import argparse
import re
import sys
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from folders import Cost, against_truth, rms, run_command, summary_of
from reporting import FIRST_SEED, markdown, percent

GOOD_CROSS_DB = 0.5
WRONG_BELOW = 0.6  # a band that holds less of its truth is confidently wrong
MISSED = f"Unseen, holding under {percent(WRONG_BELOW)}"
PREFIX = r"^[tr]_"  # of a plant's transmitters and receivers, before their outlet's name


def score(netlist: Path, results: Path, cost: Cost) -> dict[str, float]:
    """Of the netlist's last fit."""
    text = netlist.read_text("utf-8")
    pairs = re.findall(r"^measurement \w+ of (\w+) -> (\w+)", text, re.MULTILINE)
    fit = results / re.findall(r"^(?:calibrate|discover) (\w+)", text, re.MULTILINE)[-1]
    surveyed = {re.sub(PREFIX, "", port) for pair in pairs for port in pair}
    rows, ends = against_truth(fit, netlist.with_name("truth.csv")), ["transmitter", "receiver"]
    is_cross = rows[ends].replace(PREFIX, "", regex=True).isin(surveyed).all(axis=1)
    cross, unseen = rows[is_cross], rows[~is_cross]
    held = unseen.groupby(ends).inside.mean()
    return {
        "Green": bool(summary_of(fit)["fits"]),
        "Cross, dB rms": rms(cross.error),
        "All, median dB": rows.error.abs().median(),
        "Unseen, dB rms": rms(unseen.error),
        "Unseen, median dB": unseen.error.abs().median(),
        "In the band": rows.inside.mean(),
        "Median width, dB": rows.width.median(),
        MISSED: int((held < WRONG_BELOW).sum()),
        "Unseen channels": len(held),
        "Seconds": cost.seconds,
        "Of the processor": cost.processor_seconds,
        "Peak MB": cost.peak_mb,
    }


def report(noun: str, scores: dict[str, dict[str, float]]) -> str:
    def cells(green: object, *figures: float) -> list[object]:
        *errors, inside, width, missed, unseen, seconds, processor, peak = figures
        costs = (f"{cost:.0f}" for cost in (seconds, processor, peak))
        band = percent(inside), f"{width:.2f}", f"{missed:g}", f"{unseen:g}"
        return [green, *(f"{error:.2f}" for error in errors), *band, *costs]

    table = pd.DataFrame(scores.values())
    rows = [[name, *cells(*figures.values())] for name, figures in scores.items()]
    rows.append(["Median", *cells("", *table.median().iloc[1:])])
    good = table.Green & (table["Cross, dB rms"] <= GOOD_CROSS_DB)
    return (
        f"{markdown([noun.capitalize(), *table.columns], rows)}\n\n"
        f"{good.sum()} of {len(table)} are green, with cross channels within {GOOD_CROSS_DB} dB rms. "
        f"The bands hold {percent(table['In the band'].mean())} on average, and under {percent(WRONG_BELOW)} of "
        f"{table[MISSED].sum()} of {table['Unseen channels'].sum()} unseen channels."
    )


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", type=Path, nargs="*", help="cases that exist; nothing is written into them")
    parser.add_argument("--count", type=int, default=4, help="of fresh cases")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first")
    parser.add_argument("--python", default=sys.executable, help="the interpreter whose version of plcdsl fits them")
    parser.add_argument("--out", type=Path, help="keep the fresh cases and all results here")
    only = parser.add_mutually_exclusive_group()
    only.add_argument("--write-only", action="store_true", help="run nothing")
    only.add_argument("--score-only", action="store_true", help="take the results that `--out` already holds")
    return parser


def run_and_report(parser: argparse.ArgumentParser, noun: str, write: Callable[[Path, int], Path]) -> None:
    """`write` puts a seed's case into a folder of its own under the one that it is given. Its netlist is NOUN.plc."""
    options = parser.parse_args()
    if (options.write_only or options.score_only) and not options.out:
        parser.error("this needs --out")
    with TemporaryDirectory() as scratch:
        out, scores = options.out or Path(scratch), {}
        folders = options.folders or [write(out, seed) for seed in range(options.seed, options.seed + options.count)]
        if options.write_only:
            print(*folders, sep="\n")
            return
        for folder in folders:
            name = folder.resolve().name
            netlist, results = folder / f"{noun}.plc", out / f"{name}.results"
            cost = Cost() if options.score_only else run_command(netlist, results, options.python)
            scores[name] = score(netlist, results, cost)
    print(report(noun, scores))
