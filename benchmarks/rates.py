"""Do the rates among four adapters tell of the other sockets? `python benchmarks/rates.py [HOUSES]`.

Each house is a draw from its netlist's priors. Its appliances are sources of noise, which the fitted netlist lacks.
The adapters report whole Mbit/s, with an error of 3 %.
"""

import argparse
import random
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from reporting import FIRST_SEED, markdown, percent
from reports import run

from plcdsl.generate.houses import draw_plan, plan_netlist

ADAPTERS, JITTER = 4, 0.03


def trial(seed: int) -> pd.DataFrame:
    plan, rng = draw_plan(seed), random.Random(seed)
    adapters = [plan.analyser, *rng.sample(plan.surveyed, ADAPTERS - 1)]
    lines = plan_netlist(plan, 2, [], []).splitlines()
    text = "\n".join(line for line in lines if not line.startswith("channel")) + "\n"
    link = f"link rates of {', '.join(adapters)} : homeplug_av"
    levels = [f"level({rng.gauss(-85, 8)} dBm/Hz, slope = {rng.uniform(-30, -10)} dB)" for _ in plan.appliances]
    sources = "".join(
        f"noise noise_{at} at {at} : {level}\n" for at, level in zip(plan.appliances, levels, strict=True)
    )
    drawn = f"measurement unused of {adapters[0]} -> {adapters[1]} : synthetic(seed = {seed})\n"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def rates(stem: str, netlist: str) -> pd.DataFrame:
            return pd.read_csv(run(folder, stem, netlist) / "rates" / "link.csv")

        links = rates("truth", f"{text}{sources}{drawn}{link}(noise = indoor_worst)\n")
        is_reported = links.receiver.isin(adapters)
        reported = links.truth * np.random.default_rng(seed).normal(1, JITTER, len(links))
        report = links[["transmitter", "receiver"]].assign(rate_mbps=np.minimum(reported / 1e6, 150).round())
        report[is_reported].to_csv(folder / "rates.csv", index=False)
        text += 'measurement told : report("rates.csv", plan = homeplug_av)\n'
        before, start = rates("priors", f"{text}{link}\n"), time.process_time()
        after = rates("fitted", f"{text}calibrate fit of {adapters[0]} -> {adapters[1]}\n{link}\n")
        verdict = pd.read_json(folder / "fitted.results" / "fit" / "summary.json", typ="series").verdict
    return links[["truth"]].assign(
        kind=np.where(is_reported, "between adapters", "to other sockets"),
        held=(after.lower <= links.truth) & (links.truth <= after.upper),
        is_between=(links.truth > 0) & (links.truth < before.upper.max()),
        width=(after.upper - after.lower) / 1e6,
        prior_width=(before.upper - before.lower) / 1e6,
        verdict=verdict,
        seconds=time.process_time() - start,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("houses", type=int, nargs="?", default=6)
    parser.add_argument("--first-seed", type=int, default=FIRST_SEED)
    arguments, trials, rows = parser.parse_args(), [], []
    for seed in range(arguments.first_seed, arguments.first_seed + arguments.houses):
        trials.append(own := trial(seed))
        held = ", ".join(f"{percent(share)} {kind}" for kind, share in own.groupby("kind").held.mean().items())
        print(f"seed {seed}: {own.verdict[0]}, {own.seconds[0]:.0f} s of processor; {held}", flush=True)
    for kind, own in pd.concat(trials).groupby("kind"):
        widths = (f"{own[column].mean():.0f} Mbit/s" for column in ("width", "prior_width"))
        rows.append(
            [kind, f"{len(own):,}", percent(own.held.mean()), percent(own.held[own.is_between].mean()), *widths]
        )
    headings = "Held", "Held, if neither 0 nor the top rate", "Mean width", "From the priors"
    print(markdown(["Links", "Count", *headings], rows))


if __name__ == "__main__":
    main()
