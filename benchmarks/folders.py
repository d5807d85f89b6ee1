"""Runs netlists as a user would, and sets the files of their results beside a truth."""

import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

WRITTEN = 0, 3  # the exit statuses that leave results


@dataclass(frozen=True)
class Cost:
    seconds: float = np.nan
    peak_mb: float = np.nan
    processor_seconds: float = np.nan  # of all cores together


def run_command(netlist: Path, results: Path, python: str = sys.executable) -> Cost:
    """`plcdsl run` into an empty folder."""
    shutil.rmtree(results, ignore_errors=True)
    return cost_of(["run", netlist, "--out", results], python)


def cost_of(arguments: Sequence[object], python: str = sys.executable) -> Cost:
    """Runs the command in a process of its own, so that the time and the memory are all its own."""
    started, words = time.perf_counter(), list(map(str, arguments))
    with subprocess.Popen([python, "-P", "-m", "plcdsl", *words], stdout=sys.stderr) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if (code := os.waitstatus_to_exitcode(status)) not in WRITTEN:
        raise SystemExit(f"`plcdsl {' '.join(words)}` ended with status {code}")
    peak_mb = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    return Cost(time.perf_counter() - started, peak_mb, usage.ru_utime + usage.ru_stime)


def summary_of(step: Path) -> dict:
    return json.loads((step / "summary.json").read_text("utf-8"))


def against_truth(step: Path, truth: Path) -> pd.DataFrame:
    """A truth's rows, each with the `error` of the step's curve, its band's `width`, and whether it is `inside`."""
    true, found = (pd.read_csv(path).round({"frequency_hz": 0}) for path in (truth, step / "transfer.csv"))
    rows = true.rename(columns={"magnitude_db": "true_db"}).merge(
        found, "left", ["transmitter", "receiver", "frequency_hz"], validate="one_to_one"
    )
    if rows.magnitude_db.isna().any():
        raise ValueError(f"{step} lacks rows of {truth}")
    return with_errors(rows, rows.magnitude_db, rows.true_db)


def with_errors(rows: pd.DataFrame, found: pd.Series, true: pd.Series) -> pd.DataFrame:
    inside = true.between(rows.lower_db, rows.upper_db)
    return rows.assign(error=found - true, inside=inside, width=rows.upper_db - rows.lower_db)


def rms(values: pd.Series) -> float:
    return float(np.sqrt((values**2).mean(skipna=False)))
