"""Networks drawn by the rules of the two papers."""

import random
from collections.abc import Sequence
from itertools import cycle

from plcdsl.generate.draws import between, load_type
from plcdsl.generate.sizes import check_size
from plcdsl.generate.text import circuit, experiment, netlist

INDUSTRIAL_TYPES = ("constant", "double_rlc", "motor")
HOME_TYPES = ("resistive", "selective", "harmonic", "commuted")
FEEDER_MM = 1.03, 2.06  # the radii of AWG 12 to 6
BRANCH_MM = 0.81, 1.29  # and of AWG 14 to 10
MOST_ROOMS = 200

# Where the cables to a room's outlets O1 to O4 start.
STAR = ("JB", "JB", "JB", "JB")
BUS = ("JB", "O1", "JB", "O3")


def industrial(seed: int, *, unknown_types: bool = False, wide: bool = False, rooms: int = 6) -> str:
    """The industrial paper's plant: six rooms on four wires, measured as a 3×3 channel with 1 dB of noise.

    Radii are known, and lengths to within 1 m. If it is `wide`, both may lie anywhere in the paper's ranges.
    """
    check_size("rooms", rooms, 1, MOST_ROOMS)
    rng = random.Random(f"industrial {seed}")

    def cable(radii: tuple[float, float]) -> str:
        known = f"radius = {between(rng, *radii):.2f} mm, length = {between(rng, 2, 20):.1f} m +- 1 m"
        return _open_cable(radii, (2, 20)) if wide else f"thin_wire({known})"

    circuits = []
    for room in range(1, rooms + 1):
        cables = [cable(FEEDER_MM), *(cable(BRANCH_MM) for _ in BUS)]
        outlets = [outlet for outlet in range(1, 5) if (room, outlet) not in ((1, 1), (rooms, 4))]
        loads = {outlet: load_type(rng, INDUSTRIAL_TYPES, unknown_types) for outlet in outlets}
        circuits.append(_room(room, BUS, cables, loads))
    return netlist(
        ["conductors L1, L2, L3, G", "sweep log(start = 150 kHz, stop = 30 MHz, points = 200)"],
        ["panel SP"],
        *circuits,
        [
            "transmitter T1 at R1.O1 : delta(source = 50 ohm, ground = 50 ohm, between = 100 ohm)",
            "transmitter T2 at R1.O1 : delta(",
            "  source = 100 ohm,",
            "  ground = [100 ohm, 100 ohm, 50 ohm],",
            "  between = [50 ohm, 100 ohm, 100 ohm],",
            ")",
            f"receiver X1 at R{rooms}.O4 : star(line = 50 ohm, ground = 50 ohm)",
            f"receiver X2 at R{rooms}.O4 : star(line = [100 ohm, 100 ohm, 50 ohm], ground = 100 ohm)",
        ],
        *experiment(f"noise = 1 dB, seed = {seed}"),
    )


def home(seed: int, *, unknown_types: bool = True, rooms: int = 4) -> str:
    """The home paper's flat: four rooms on two wires, all sizes unknown, measured in ten slots with 0.1 dB of noise."""
    check_size("rooms", rooms, 2, MOST_ROOMS)
    rng = random.Random(f"home {seed}")
    cables = [_open_cable(FEEDER_MM, (5, 20)), *[_open_cable(BRANCH_MM, (2, 5))] * 4]
    circuits = []
    for room, layout in zip(range(1, rooms + 1), cycle((STAR, BUS))):
        outlets = range(1, 4 if room in (1, rooms) else 5)
        loads = {outlet: load_type(rng, HOME_TYPES, unknown_types) for outlet in outlets}
        circuits.append(_room(room, layout, cables, loads))
    return netlist(
        [
            "conductors L, N",
            "sweep linear(start = 300 kHz, stop = 30 MHz, points = 100)",
            "mains ac(voltage = 120 V, frequency = 60 Hz)",
        ],
        ["panel SP"],
        *circuits,
        [
            *(f"transmitter T{ohms} at R1.O4 : resistor(R = {ohms} ohm)" for ohms in (20, 100)),
            *(f"receiver X{ohms} at R{rooms}.O4 : resistor(R = {ohms} ohm)" for ohms in (20, 100)),
        ],
        *experiment(f"noise = 0.1 dB, seed = {seed}"),
    )


def _open_cable(radii: tuple[float, float], lengths: tuple[float, float]) -> str:
    return "thin_wire(radius ~ uniform({} mm, {} mm), length ~ uniform({} m, {} m))".format(*radii, *lengths)


def _room(number: int, layout: Sequence[str], cables: Sequence[str], loads: dict[int, str]) -> list[str]:
    return circuit(
        f"R{number}",
        [
            "junction JB",
            "outlet O1, O2, O3, O4",
            f"cable feed from SP to JB : {cables[0]}",
            *(f"cable w{k} from {start} to O{k} : {cables[k]}" for k, start in enumerate(layout, 1)),
            *(f"load load{k} at O{k} : {model}" for k, model in loads.items()),
        ],
    )
