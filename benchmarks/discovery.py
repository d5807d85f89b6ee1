"""`discover` on fresh simulated houses: `python benchmarks/discovery.py [--whole] [--count N] [--wires 2|3]`.

The houses are those of `houses.py`. Their plans lack one branch or two in turn, or with `--whole` nothing. A branch
counts as found if the likeliest place of a finding is its socket, and the length is within 15 %; an appliance's cord
may add to it. A finding at any other socket is false. Seconds are those of the processor, and `--plain` sets them
beside those of `calibrate` on the same files.
"""

import argparse
import re
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from folders import Cost, run_command
from houses import HIDDEN_M, Variant, write_house
from predictions import GOOD_CROSS_DB, score
from reporting import FIRST_SEED, markdown

WITHIN, LONGEST_CORD_M = 0.15, 2.5


def judged(folder: Path, results: Path, cost: Cost) -> dict[str, object]:
    lacking = (folder / "lacking.txt").read_text("utf-8").strip()
    hidden = re.findall(r"([\d.]+) m from (\w+), (\w+)", lacking)
    findings = pd.read_csv(results / "fit" / "findings.csv").drop_duplicates("name")
    branches, found = findings[findings.kind == "branch"], 0
    for metres, socket, end in hidden:
        longest = (float(metres) + (0 if end == "open" else LONGEST_CORD_M)) * (1 + WITHIN)
        found += bool(branches[branches.node == socket].length_m.between(float(metres) * (1 - WITHIN), longest).any())
    told = (
        f"{'a load' if row.kind == 'load' else f'{row.length_m:.1f} m'} at {row.node} ({100 * row.probability:.0f} %)"
        for row in findings.itertuples()
    )
    figures = score(folder / "house.plc", results, cost)
    return {
        "Lacking": lacking,
        "Findings": "; ".join(told) or "none",
        "Hidden": len(hidden),
        "Found": found,
        "False": int((~findings.node.isin([socket for _, socket, _ in hidden])).sum()),
        "`fits`": figures["Green"],
        "Cross, dB rms": round(figures["Cross, dB rms"], 2),
        "Seconds": round(cost.processor_seconds, 0),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first")
    parser.add_argument("--wires", type=int, choices=(2, 3), default=2)
    parser.add_argument("--whole", action="store_true", help="the plans lack nothing")
    parser.add_argument("--metres", type=float, nargs=2, default=HIDDEN_M, help="the range of the branches' lengths")
    parser.add_argument("--plain", action="store_true", help="time a plain fit too")
    parser.add_argument("--out", type=Path, help="keep the houses and their results here")
    options, rows = parser.parse_args(), {}
    with TemporaryDirectory() as scratch:
        for seed in range(options.seed, options.seed + options.count):
            variant = Variant(options.wires, False, 0 if options.whole else 1 + seed % 2, options.metres)
            folder = write_house((options.out or Path(scratch)) / variant.name(seed), seed, variant, "discover")
            results = folder.with_suffix(".results")
            rows[folder.name] = judged(folder, results, run_command(folder / "house.plc", results))
            if options.plain:
                plain = write_house(Path(scratch) / "plain", seed, variant)
                seconds = run_command(plain / "house.plc", plain / "results").processor_seconds
                rows[folder.name]["Over a plain fit's"] = round(rows[folder.name]["Seconds"] / seconds, 2)
            print(folder.name, rows[folder.name], file=sys.stderr)
    table = pd.DataFrame(rows.values())
    print(markdown(["House", *table.columns], [[name, *row.values()] for name, row in rows.items()]))
    print(
        f"\n{table.Found.sum()} of {table.Hidden.sum()} branches were found. {(table['False'] > 0).sum()} of "
        f"{len(table)} houses gained a false finding, and {(table['Cross, dB rms'] <= GOOD_CROSS_DB).sum()} have cross "
        f"channels within {GOOD_CROSS_DB} dB rms. The median run took {table.Seconds.median():.0f} s."
    )


if __name__ == "__main__":
    main()
