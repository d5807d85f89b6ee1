"""Each step on a small and a large facility, by the command and from Python: `python benchmarks/steps.py [STEP ...]`.

Times are the processor's, and include reading the netlist and writing the tables and the report. The command also
pays for starting Python and for its imports. Python's time is that of `plcdsl.run`, after a first run of the same step.
"""

import argparse
import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

from folders import run_command
from reporting import markdown, vector_instructions

import plcdsl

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
UNCERTAIN = "type wire = nym_2_5\ntype feeder = nym_10\ntype machine_type = {}\n"
KNOWN = """type wire = round(area = 2.5 mm2, permittivity = 3.4, loss_tangent = 0.04)
type feeder = round(area = 10 mm2, permittivity = 3.4, loss_tangent = 0.04)
type machine_type = impedance(z = 150 ohm + s * 1 uH)
"""
SURVEY = """for k in 1..halls {{
  measurement {0}[k] of shop[k].bay[L1].socket[1] -> shop[k].bay[*].socket[4] {1} : synthetic(
    noise = 0.05 dB, phase = true
  )
}}
"""
CORRODED = "scenario corroded { insert joint before shop[1].bay[L1].run[3] on L1 : impedance(z = 4 ohm) }\n"
PLAN = "homeplug_av(noise = indoor_worst{})"
STEPS = {
    "simulate": "simulate it",
    "sensitivity": "sensitivity it",
    "predict": "predict it",
    "link": f"link it of gateway -> shop[*].bay[*].sensor : {PLAN.format('')}",
    "deploy": f"deploy it of shop[*].bay[*].sensor -> gateway : {PLAN.format(', demand = 5 Mbit/s, repeaters = 2')}",
    "suggest": "suggest it : sweeps(count = 3)",
    "compare": CORRODED
    + SURVEY.format("before", "")
    + SURVEY.format("after", "during corroded")
    + "compare it using before[*] against after[*]",
    "calibrate": SURVEY.format("sweeps", "") + "calibrate it",
    "search": SURVEY.format("sweeps", "") + "search it",
    "discover": SURVEY.format("sweeps", "") + "discover it",
}
WITHOUT_UNKNOWNS = ("compare",)  # so that no fit has to come first
FITS = "calibrate", "search", "discover"


def netlist_of(step: str, halls: int) -> str:
    machine = "switch_mode_supply | single_phase_motor" if step == "search" else "switch_mode_supply"
    wiring = KNOWN + WIRING.replace(" +- 10 %", "") if step in WITHOUT_UNKNOWNS else UNCERTAIN.format(machine) + WIRING
    return f"param halls = {halls}\n{wiring}{STEPS[step]}\n"


def in_python(netlist: Path) -> float:
    started = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        plcdsl.run(netlist, fresh=True)
    return time.process_time() - started


def row_of(step: str, folder: Path) -> list[str]:
    netlists = {size: folder / f"{step}_{size}.plc" for size in HALLS}
    for size, halls in HALLS.items():
        netlists[size].write_text(netlist_of(step, halls), "utf-8")
    in_python(netlists["small"])  # compiles or loads the kernels, and imports the step
    row = [f"`{step}`"]
    for netlist in netlists.values():
        cost = run_command(netlist, folder / "results")
        row += [f"{cost.processor_seconds:.1f}", f"{in_python(netlist):.1f}"]
    return [*row, f"{cost.peak_mb:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "steps", nargs="*", metavar="STEP", help=f"{', '.join(STEPS)}; by default those that fit nothing"
    )
    steps = parser.parse_args().steps or [step for step in STEPS if step not in FITS]
    with TemporaryDirectory() as folder:
        rows = [row_of(step, Path(folder)) for step in steps]
    times = [f"{size.capitalize()}, {way}" for size in HALLS for way in ("command", "Python")]
    print(markdown(["Step", *times, "Large, peak MB"], rows), vector_instructions(), sep="\n\n")


if __name__ == "__main__":
    main()
