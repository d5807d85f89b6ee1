"""How well `compare` and `track` place changes in fresh simulated houses and plants: `python benchmarks/changes.py`.

Each site is fitted once, and then surveyed again after each of many changes, with its leads plugged in anew. A load
counts as placed at its own socket, an aged cable by its name, and a joint or a damage within 2 m along the wiring.
"""

import argparse
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import houses
import networkx as nx
import numpy as np
import pandas as pd
import plants
from folders import run_command, summary_of
from plain_mains import noisy, write_two_port
from reporting import FIRST_SEED, markdown
from site_changes import Change, Site, age, damage, loosen, plug_in, take_out, through_moved_leads

from plcdsl.calibration.stored import recall
from plcdsl.generate import houses as house_plans
from plcdsl.generate import plants as plant_plans
from plcdsl.inference.belief import silent
from plcdsl.network.netlist import read_netlist
from plcdsl.prediction.state import Fit, State
from plcdsl.results.records import StepResult
from plcdsl.steps.compare import compare
from plcdsl.steps.track import track

SHIFT, LEAD = "Another shift, declared", "A lead 20 cm longer"
# What happens, and in how many surveys for each of `--each`.
KINDS = {
    "Nothing": ((), 1),
    SHIFT: ((take_out,), 1),
    LEAD: ((), 1),
    "A load plugged in": ((plug_in,), 1),
    "A load taken out": ((take_out,), 1),
    "A joint of 3 Ω": ((loosen,), 4),
    "A damage of 20 to 100 pF": ((damage,), 1),
    "A cable aged by 3 %": ((age,), 1),
    "One load out, another in": ((take_out, plug_in), 1),
    "A load and a joint": ((plug_in, loosen), 1),
}
NEAR_M, LONGER_SECONDS = 2.0, 1e-9
YEAR_OHMS = np.maximum(np.linspace(-1.5, 4, 12), 0)  # of a joint that begins to grow after April


@dataclass(frozen=True)
class Fitted:
    site: Site
    netlist: Path  # with the fit's results beside it
    prefixes: tuple[str, str]  # that turn a socket's name into its ports' names
    seed: int

    def survey(self, name: str, site: Site, rng: np.random.Generator, longer: float = 0) -> None:
        (folder := self.netlist.parent / name).mkdir(exist_ok=True)
        for ends, exact in zip(site.sweeps, site.mains.two_ports(site.sweeps), strict=True):
            seen = noisy(rng, through_moved_leads(rng, site.mains.s, exact, longer), houses.NOISE_DB, houses.FLOOR_DB)
            ports = "-".join(prefix + end for prefix, end in zip(self.prefixes, ends, strict=True))
            write_two_port(folder / f"{ports}.s2p", site.mains.frequencies, seen)

    def run(self, step: Callable, lines: Sequence[str]) -> tuple[StepResult, float]:
        """With the seconds of processor time that the step took."""
        declarations, path = (
            self.netlist.read_text("utf-8").rstrip().rsplit("\n", 1)[0],
            self.netlist.with_stem("later"),
        )
        stored = f'calibrate fit using {self.first} : stored("results/fit")'
        path.write_text("\n".join([declarations, stored, *lines, ""]), "utf-8")
        netlist, rng = read_netlist(path), np.random.default_rng(0)
        fit = Fit(netlist.steps[0], recall(netlist.steps[0], netlist, rng).belief, None, 0.0)
        started = time.process_time()
        result, _ = step(netlist.steps[1], State(netlist, path.parent, {}, fit.belief.held, fit), rng, silent)
        return result, time.process_time() - started

    @property
    def first(self) -> str:
        return ", ".join(f"{start}_{end}" for start, end in self.site.sweeps)


def house(out: Path, seed: int, wires: int, hidden: int) -> Fitted:
    plan, variant = house_plans.draw_plan(seed), houses.Variant(wires, False, hidden)
    mains, _ = houses.build(np.random.default_rng(seed).spawn(3)[0], plan, variant)
    breakers, sweeps = (("board", way) for way in plan.ways), ((plan.analyser, end) for end in plan.surveyed)
    site = Site(mains, _as_laid(plan.cables, mains), tuple(breakers), tuple(sweeps), plan.sockets, plan.appliances)
    return Fitted(site, houses.write_house(out / variant.name(seed), seed, variant) / "house.plc", ("", ""), seed)


def plant(out: Path, seed: int, panels: int, hidden: int) -> Fitted:
    plan = plant_plans.draw_plan(seed, panels)
    mains, _ = plants.build(np.random.default_rng([seed, *b"plant"]).spawn(2)[0], plan, hidden)
    cables = _as_laid([*plan.feeders, *(cable for circuit in plan.circuits for cable in circuit.cables)], mains)
    sockets = (cable.end for circuit in plan.circuits if not circuit.three_phase for cable in circuit.cables)
    loaded = (outlet for circuit in plan.circuits for outlet in circuit.loaded)
    breakers = tuple((circuit.panel, circuit.way) for circuit in plan.circuits)
    folder = plants.write_plant(out / f"{panels}panels{'_hidden' * hidden}_{seed}", seed, panels, hidden)
    return Fitted(
        Site(mains, cables, breakers, plan.sweeps, tuple(sockets), tuple(loaded)),
        folder / "plant.plc",
        ("t_", "r_"),
        seed,
    )


def _as_laid(cables: Sequence[house_plans.Cable], mains: houses.Mains) -> tuple[house_plans.Cable, ...]:
    return tuple(replace(cable, metres=mains.lines[cable.start, cable.end][2]) for cable in cables)


def is_placed(site: Site, change: Change, row: pd.Series) -> bool:
    """A breaker lies at the start of its circuit."""
    if row.kind != change.kind or change.kind in ("load", "leads"):
        return row.kind == change.kind and change.socket in ("", row.node)
    cables = {f"to_{cable.end}": cable for cable in site.cables}
    cable = cables[f"to_{change.socket}"]
    if np.isnan(change.share) or (row.element in (*cables, "") and np.isnan(row.distance_m)):
        return row.element == f"to_{change.socket}" and np.isnan(row.distance_m) and np.isnan(change.share)
    if row.element == f"to_{change.socket}":
        return abs(row.distance_m - change.share * cable.metres) <= NEAR_M
    graph = nx.Graph([(*ends, {"weight": 0}) for ends in site.breakers])
    graph.add_weighted_edges_from((each.start, each.end, each.metres) for each in site.cables)
    spots = [("true", cable, change.share * cable.metres)]
    if other := cables.get(row.element):
        spots.append(("found", other, np.clip(row.distance_m, 0, other.metres)))
    for name, on, metres in spots:
        graph.add_weighted_edges_from([(name, on.start, metres), (name, on.end, on.metres - metres)])
    return nx.shortest_path_length(graph, "true", "found" if other else row.node, "weight") <= NEAR_M


def score(site: Site, changes: Sequence[Change], result: StepResult) -> dict[str, float]:
    """Of each reported change, only the likeliest place counts."""
    rows = [row for _, row in pd.DataFrame(result.tables["changes"]).drop_duplicates("change").iterrows()]
    placed = [[row for row in rows if is_placed(site, change, row)] for change in changes]
    sure = [any(is_placed(site, change, row) for change in changes) for row in rows if row.probability >= 0.95]
    named = (
        change.conductor in ("", row.conductor) for change, own in zip(changes, placed, strict=True) for row in own[:1]
    )
    return {
        "Surveys": 1,
        "Alarms": result.summary.changed,
        "All placed": all(placed),
        "And each joint's conductor right": sum(named) == len(changes),
        "Reported beyond their number": max(0, len(rows) - len(changes)),
        "Given 95 % or more": len(sure),
        "Of those, right": sum(sure),
    }


def compared(fitted: Fitted, kind: str, number: int) -> dict[str, float]:
    rng, site = np.random.default_rng([fitted.seed, list(KINDS).index(kind), number]), fitted.site.copy()
    changes, lines = [happen(rng, site) for happen in KINDS[kind][0]], ['survey later : folder("later")']
    fitted.survey("later", site, rng, LONGER_SECONDS * (kind == LEAD))
    if kind == SHIFT:
        lines = [
            f"scenario night {{ remove at_{changes.pop().socket} }}",
            'survey later during night : folder("later")',
        ]
    changes += [Change("leads", "")] * (kind == LEAD)
    result, seconds = fitted.run(compare, [*lines, f"compare since using {fitted.first} against later"])
    print(f"{kind}, {number}: {changes}, {seconds:.1f} s", *result.notes, sep="\n  ", file=sys.stderr)
    return {"What changed": kind, **score(fitted.site, changes, result), "Seconds": seconds}


def tracked(fitted: Fitted, number: int) -> dict[str, float]:
    """January is a survey of its own, which the fit has not seen."""
    rng, lines = np.random.default_rng([fitted.seed, len(KINDS), number]), []
    place = rng.integers(2**63)
    for month, ohms in enumerate(YEAR_OHMS, 1):
        change = loosen(np.random.default_rng(place), site := fitted.site.copy(), ohms)
        fitted.survey(f"m{month}", site, rng)
        lines.append(f'survey m{month} : folder("m{month}", date = "2027-{month:02}-01")')
    result, seconds = fitted.run(track, [*lines, "track year"])
    trend = pd.DataFrame(result.tables["trend"]).query("change == 1")
    print(change, *result.notes, trend.value.round(2).tolist(), sep="\n  ", file=sys.stderr)
    is_found = len(trend) and is_placed(fitted.site, change, trend.iloc[0])
    return {
        "What changed": "A joint grows to 4 Ω",
        **score(fitted.site, [change], result),
        "Always within 20 % and 0.2 Ω": is_found and (abs(trend.value - YEAR_OHMS) <= 0.2 + 0.2 * YEAR_OHMS).all(),
        "Intervals that hold, of 11 each": is_found
        and ((trend.lower <= YEAR_OHMS) & (trend.upper >= YEAR_OHMS))[1:].sum(),
        "Seconds": seconds,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=2, help="of sites")
    parser.add_argument("--panels", type=int, default=0, help="of each plant; without any, the sites are houses")
    parser.add_argument("--wires", type=int, choices=(2, 3), default=3, help="of each house")
    parser.add_argument(
        "--each", type=int, default=2, help="surveys of each kind at a site, and four times as many joints"
    )
    parser.add_argument("--years", type=int, default=0, help="of twelve surveys at each site, for `track`")
    parser.add_argument("--seed", type=int, default=FIRST_SEED, help="of the first site")
    parser.add_argument("--hidden", action="store_true", help="each site has a branch that its plan and its fit lack")
    parser.add_argument("--out", type=Path, help="keep the sites here, and take up the fits that it holds")
    options, pairs, years = parser.parse_args(), [], []
    with TemporaryDirectory() as scratch:
        for seed in range(options.seed, options.seed + options.count):
            build, size = (plant, options.panels) if options.panels else (house, options.wires)
            fitted = build(options.out or Path(scratch), seed, size, int(options.hidden))
            if not (results := fitted.netlist.with_name("results")).exists():
                run_command(fitted.netlist, results)
            fit = summary_of(results / "fit")
            print(f"{results.parent.name}: {fit['verdict']}, {fit['residual_rms_db']:.2f} dB rms", file=sys.stderr)
            pairs += [
                compared(fitted, kind, k) for kind, (_, times) in KINDS.items() for k in range(times * options.each)
            ]
            years += [tracked(fitted, number) for number in range(options.years)]
    for scores in map(pd.DataFrame, filter(None, (pairs, years))):
        table = scores.drop(columns="Seconds").groupby("What changed", sort=False).sum().reset_index()
        print(markdown(table.columns, table.to_numpy().tolist()))
        median, most = scores.Seconds.median(), scores.Seconds.max()
        print(f"\nOne takes {median:.1f} s of one core in the median, and {most:.1f} at most.\n")


if __name__ == "__main__":
    main()
