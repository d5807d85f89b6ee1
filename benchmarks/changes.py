"""How often `compare` places a change in fresh simulated houses: `python benchmarks/changes.py`.

Each house is fitted once, and then surveyed again after each of many changes, with its leads plugged in anew. A load
counts as placed at its own socket, an aged cable by its name, and a joint or a damage within 1.5 m along the wiring.
"""

import argparse
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import pandas as pd
from folders import run_command, summary_of
from house_changes import Change, age, damage, loosen, plug_in, take_out, through_moved_leads
from house_parts import draw_coupler
from houses import FLOOR_DB, NOISE_DB, Variant, build, write_house
from plain_mains import noisy, through, write_two_port
from reporting import FIRST_SEED, markdown

from plcdsl.calibration.stored import recall
from plcdsl.generate.houses import Plan, draw_plan
from plcdsl.inference.belief import silent
from plcdsl.network.netlist import read_netlist
from plcdsl.prediction.state import Fit, State
from plcdsl.results.records import StepResult
from plcdsl.steps.compare import compare

KINDS = {
    "Nothing": (),
    "An appliance plugged in": (plug_in,),
    "An appliance taken out": (take_out,),
    "A joint of 3 Ω": (loosen,),
    "A damage of 20 to 100 pF": (damage,),
    "A cable aged by 3 %": (age,),
    "One appliance out, another in": (take_out, plug_in),
    "An appliance and a joint": (plug_in, loosen),
}
NEAR_M = 1.5


def surveys(folder: Path, seed: int, variant: Variant, kind: str, count: int) -> Iterator[list[Change]]:
    """Writes the later survey's files anew for each."""
    plan, (parts, leads, _) = draw_plan(seed), np.random.default_rng(seed).spawn(3)
    intact, _ = build(parts, plan, variant)
    first, second = draw_coupler(leads, intact.s), draw_coupler(leads, intact.s)
    for number in range(count):
        rng = np.random.default_rng([seed, list(KINDS).index(kind), number])
        mains = replace(intact, blocks=[*intact.blocks], lines={**intact.lines})
        changes = [happen(rng, mains, plan) for happen in KINDS[kind]]
        for socket in plan.surveyed:
            exact = mains.scattering(plan.analyser, socket)
            seen = through_moved_leads(rng, mains.s, through(first, exact, second) if variant.couplers else exact)
            write_two_port(folder / f"later_{socket}.s2p", mains.frequencies, noisy(rng, seen, NOISE_DB, FLOOR_DB))
        yield changes


def compared(folder: Path, plan: Plan) -> tuple[StepResult, float]:
    """With the seconds of processor time that the step took."""
    declarations = (folder / "house.plc").read_text("utf-8").rstrip().rsplit("\n", 1)[0]
    before, after = (", ".join(f"{name}_{socket}" for socket in plan.surveyed) for name in (plan.analyser, "later"))
    later = [f'measurement later_{end} of {plan.analyser} -> {end} : file("later_{end}.s2p")' for end in plan.surveyed]
    steps = [f'calibrate fit using {before} : stored("results/fit")', f"compare since using {before} against {after}"]
    (folder / "later.plc").write_text("\n".join([declarations, *later, *steps, ""]), "utf-8")
    netlist, rng = read_netlist(folder / "later.plc"), np.random.default_rng(0)
    fit = Fit(netlist.steps[0], recall(netlist.steps[0], netlist, rng).belief, None, 0.0)
    started = time.process_time()
    result, _ = compare(netlist.steps[1], State(netlist, folder, {}, fit.belief.held, fit), rng, silent)
    return result, time.process_time() - started


def is_placed(plan: Plan, change: Change, row: pd.Series) -> bool:
    """Distances are by the plan's lengths, and a breaker lies at the start of its circuit."""
    if row.kind != change.kind or change.kind == "load":
        return row.kind == change.kind and row.node == change.socket
    cables = {f"to_{cable.end}": cable for cable in plan.cables}
    cable = cables[f"to_{change.socket}"]
    if np.isnan(change.share):
        return row.element == f"to_{change.socket}" and np.isnan(row.distance_m)
    if row.element == f"to_{change.socket}":
        return abs(row.distance_m - change.share * cable.metres) <= NEAR_M
    graph = nx.Graph([("board", way, {"weight": 0}) for way in plan.ways])
    graph.add_weighted_edges_from((each.start, each.end, each.metres) for each in plan.cables)
    spots = [("true", cable, change.share * cable.metres)]
    if other := cables.get(row.element):
        spots.append(("found", other, np.clip(row.distance_m, 0, other.metres)))
    for name, on, metres in spots:
        graph.add_weighted_edges_from([(name, on.start, metres), (name, on.end, on.metres - metres)])
    return nx.shortest_path_length(graph, "true", "found" if other else row.node, "weight") <= NEAR_M


def score(plan: Plan, changes: Sequence[Change], result: StepResult) -> dict[str, float]:
    """Of each reported change, only the likeliest place counts."""
    rows = [row for _, row in pd.DataFrame(result.tables["changes"]).drop_duplicates("change").iterrows()]
    right = [any(is_placed(plan, change, row) for change in changes) for row in rows]
    sure = [hit for hit, row in zip(right, rows, strict=True) if row.probability >= 0.9]
    return {
        "Surveys": 1,
        "Alarms": result.summary.changed,
        "Changes": len(changes),
        "Placed": sum(any(is_placed(plan, change, row) for row in rows) for change in changes),
        "Reported beyond their number": max(0, len(rows) - len(changes)),
        "Given 90 % or more": len(sure),
        "Of those, right": sum(sure),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=4, help="of houses, which have two and three wires in turn")
    parser.add_argument("--each", type=int, default=6, help="surveys of each kind in a house")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first house")
    parser.add_argument("--couplers", action="store_true", help="the analyser looks through couplers")
    parser.add_argument("--hidden", action="store_true", help="each house has a branch that its plan and its fit lack")
    parser.add_argument("--out", type=Path, help="keep the houses here, and take up the fits that it holds")
    options, scores, seconds = parser.parse_args(), [], []
    with TemporaryDirectory() as scratch:
        for seed in range(options.seed, options.seed + options.count):
            variant, plan = Variant(2 + seed % 2, options.couplers, int(options.hidden)), draw_plan(seed)
            folder = write_house((options.out or Path(scratch)) / variant.name(seed), seed, variant)
            if not (folder / "results").exists():
                run_command(folder / "house.plc", folder / "results")
            fit = summary_of(folder / "results/fit")
            print(f"{folder.name}: {fit['verdict']}, {fit['residual_rms_db']:.2f} dB rms", file=sys.stderr)
            for kind in KINDS:
                for changes in surveys(folder, seed, variant, kind, options.each):
                    result, cost = compared(folder, plan)
                    print(changes, *result.notes, sep="\n  ", file=sys.stderr)
                    scores.append({"What changed": kind, **score(plan, changes, result)})
                    seconds.append(cost)
    table = pd.DataFrame(scores).groupby("What changed", sort=False).sum().reset_index()
    print(markdown(table.columns, table.to_numpy().tolist()))
    print(f"\nA comparison takes {np.median(seconds):.1f} s of one core in the median, and {max(seconds):.1f} at most.")


if __name__ == "__main__":
    main()
