"""Each step on a small and a large input, by the command and from Python: `python benchmarks/steps.py [STEP ...]`.

Times are the processor's, and include reading the netlist and writing the tables and the report. The command also
pays for starting Python and for its imports. Python's time is that of `plcdsl.run`, after a first run of the same step.
"""

import argparse
import time
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from folders import Cost, cost_of, run_command
from reporting import markdown, vector_instructions

import plcdsl
from plcdsl import generate

HALLS = {"small": 1, "large": 8}  # of 12 outlets each
WIRING = """include "plcdsl/cables.plc"
include "plcdsl/appliances.plc"
conductors L1, L2, L3, N, PE
sweep linear(start = 2 MHz, stop = 28 MHz, points = 131)

template line(board, phase, lead) {
  outlet socket[1..4]
  ports on phase, N : resistor(R = 50 ohm)
  cable feed from board to socket[1] on phase, N, PE : wire(length = lead +- 10 %)
  for k in 2..4 {
    cable run[k] from socket[k - 1] to socket[k] on phase, N, PE : wire(length = 2 m + k * 0.7 m +- 10 %)
  }
  load machine at socket[3] : machine_type
  noise hum at machine : level(-90 dBm/Hz)
  modem sensor at socket[4] on phase, N : resistor(R = 100 ohm)
}

template hall(distance) {
  panel board
  cable feed from main to board : feeder(length = distance +- 10 %)
  circuit bay[L1] : line(board, L1, 5 m)
  circuit bay[L2] : line(board, L2, 8 m)
  circuit bay[L3] : line(board, L3, 12 m)
}

panel main
load supply at main on L1, L2, L3, N : impedance(z = 20 ohm + s * 2 uH)
modem gateway at main on L1, N : resistor(R = 100 ohm)
for k in 1..halls {
  circuit shop[k] : hall(10 m + k * 9 m)
}
channel shop[1].bay[L1].socket[1] -> shop[*].bay[*].socket[4]
"""
UNCERTAIN = "type wire = nym_2_5\ntype feeder = nym_10\ntype machine_type = switch_mode_supply\n"
KNOWN = """type wire = round(area = 2.5 mm2, permittivity = 3.4, loss_tangent = 0.04)
type feeder = round(area = 10 mm2, permittivity = 3.4, loss_tangent = 0.04)
type machine_type = impedance(z = 150 ohm + s * 1 uH)
"""
VISITS = """measurement first : synthetic(noise = 0.05 dB, phase = true)
for k in 1..3 {
  scenario corroded[k] { insert joint before shop[1].bay[L1].run[3] on L1 : impedance(z = k * 2 ohm) }
  measurement visit[k] during corroded[k] : synthetic(noise = 0.05 dB, phase = true, seed = k)
}
"""
PLAN = "homeplug_av(noise = indoor_worst{})"
SAMPLES, SEED = 1000, 9000


def facility(steps: str) -> dict[str, str]:
    return {size: f"param halls = {halls}\n{UNCERTAIN}{WIRING}{steps}\n" for size, halls in HALLS.items()}


def surveyed(step: str) -> dict[str, str]:
    """The facility without unknowns, so that no fit has to come first."""
    text = KNOWN + WIRING.replace(" +- 10 %", "") + VISITS
    return {size: f"param halls = {halls}\n{text}{step}\n" for size, halls in HALLS.items()}


def generated(step: str, small: str, large: str) -> dict[str, str]:
    return {size: text.replace("calibrate fit", step) for size, text in zip(HALLS, (small, large), strict=True)}


BUILDINGS = generate.house(SEED, wires=2, circuits=2), generate.plant(SEED)
NETLISTS = {
    "simulate": facility("simulate it"),
    "sensitivity": facility("sensitivity it"),
    "predict": facility("predict it"),
    "link": facility(f"link it of gateway -> shop[*].bay[*].sensor : {PLAN.format('')}"),
    "deploy": facility(
        f"deploy it of shop[*].bay[*].sensor -> gateway : {PLAN.format(', demand = 5 Mbit/s, repeaters = 2')}"
    ),
    "suggest": facility("suggest it : sweeps(count = 3)"),
    "sample": facility(""),
    "compare": surveyed("compare it using first against visit[2]"),
    "track": surveyed("track it using first, visit[*]"),
    "calibrate": generated("calibrate it", *BUILDINGS),
    "discover": generated("discover it", *BUILDINGS),
    "search": generated("search it", *(generate.site(SEED, unknown_types=True, bays=bays) for bays in (3, 8))),
}


def by_command(step: str, netlist: Path) -> Cost:
    if step == "sample":
        return cost_of(["sample", netlist, "--count", SAMPLES, "--out", netlist.with_suffix(".nc")])
    return run_command(netlist, netlist.with_suffix(".results"))


def in_python(step: str, netlist: Path) -> float:
    started = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        if step == "sample":
            plcdsl.load(netlist).sample(SAMPLES)
        else:
            plcdsl.run(netlist, fresh=True)
    return time.process_time() - started


def row_of(step: str, folder: Path) -> list[str]:
    row, netlists = [f"`{step}`"], {size: folder / f"{step}_{size}.plc" for size in HALLS}
    for size, netlist in netlists.items():
        netlist.write_text(NETLISTS[step][size], "utf-8")
    with ProcessPoolExecutor(1) as python:  # apart, since a command's peak memory starts from that of its parent
        python.submit(in_python, step, netlists["small"]).result()  # imports the step, and loads its kernels
        for netlist in netlists.values():
            seconds, cost = python.submit(in_python, step, netlist).result(), by_command(step, netlist)
            row += [f"{cost.processor_seconds:.1f}", f"{seconds:.1f}"]
    return [*row, f"{cost.peak_mb:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", metavar="STEP", help=f"{', '.join(NETLISTS)}; by default all")
    steps = parser.parse_args().steps or NETLISTS
    with TemporaryDirectory() as folder:
        rows = [row_of(step, Path(folder)) for step in steps]
    times = [f"{size.capitalize()}, {way}" for size in HALLS for way in ("command", "Python")]
    print(markdown(["Step", *times, "Large, peak MB"], rows), vector_instructions(), sep="\n\n")


if __name__ == "__main__":
    main()
