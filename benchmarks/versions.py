"""Whole runs beside those of another version: `python benchmarks/versions.py PYTHON [CASE...]`.

PYTHON is the interpreter of an environment that has the other version. The two take turns on the same netlists, and
are compared by the time of the processor, which other work on the machine hardly changes.
"""

import argparse
import re
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from folders import run_command, summary_of
from reporting import FIRST_SEED, markdown, vector_instructions
from scoring import with_steps

from plcdsl import generate


def lacking_a_branch(seed: int, folder: Path) -> str:
    """The industrial plant without one outlet, and data from the whole one."""
    text = generate.industrial(seed)
    (folder / "whole.plc").write_text(with_steps(text, "predict prior against survey"), "utf-8")
    run_command(folder / "whole.plc", folder / "whole.results")
    text = re.sub(r"synthetic\(.*\)", 'file("whole.results/synthetic-data/survey.csv")', text)
    room = re.search(rf"circuit R{seed % 6 + 1} {{.*?}}", text, re.DOTALL)[0]
    return text.replace(room, re.sub(r".*(cable w2|load load2) .*\n", "", room).replace("O2, ", ""))


CASES = {
    "industrial": lambda seed, _: generate.industrial(seed),
    "types": lambda seed, _: generate.industrial(seed, unknown_types=True),
    "home": lambda seed, _: generate.home(seed),
    "lacking": lacking_a_branch,
}


def outcome(netlist: Path, python: str) -> tuple[float, str]:
    results = netlist.with_suffix(".results")
    seconds, summary = run_command(netlist, results, python).processor_seconds, summary_of(results / "fit")
    distance = summary.get("truth_rms_db")
    found = f"{distance:.3f} dB from the truth" if distance else f"a residual of {summary['residual_rms_db']:.2f} dB"
    return seconds, f"{seconds:.0f} s, {found}, `fits` {summary['fits']}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python")
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"{', '.join(CASES)}; by default all")
    parser.add_argument("--networks", type=int, default=3, help="for each case")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first")
    options, rows = parser.parse_args(), []
    with TemporaryDirectory() as scratch:
        netlist = Path(scratch) / "network.plc"
        both = partial(outcome, netlist, options.python), partial(outcome, netlist, sys.executable)
        for name in options.cases or CASES:
            ratios = []
            for seed in range(options.seed, options.seed + options.networks):
                netlist.write_text(CASES[name](seed, netlist.parent), "utf-8")
                (other, theirs), (own, ours) = (run() for run in both)
                ratios.append(other / own)
                rows.append((name, seed, theirs, ours, f"{ratios[-1]:.1f}"))
            rows.append((name, "median", "", "", f"{np.median(ratios):.1f}"))
    print(markdown(("Case", "Seed", "The other", "This", "Times as fast"), rows), vector_instructions(), sep="\n\n")


if __name__ == "__main__":
    main()
