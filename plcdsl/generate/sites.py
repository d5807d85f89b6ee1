"""A three-phase site with a ring main."""

import random
from itertools import cycle

from plcdsl.generate.draws import between, load_type
from plcdsl.generate.papers import INDUSTRIAL_TYPES
from plcdsl.generate.sizes import check_size
from plcdsl.generate.text import circuit, experiment, netlist

BAYS = "ABCDEFGHIJKLMNOPQRS"  # their names; `T` is the transmitter


def site(seed: int, *, unknown_types: bool = False, bays: int = 4) -> str:
    """A five-wire ring main behind a breaker, with a machine and a single-phase spur at the box of each bay.

    Single-phase ports measure three channels, with phase and 0.2 dB of noise.
    """
    check_size("bays", bays, 3, len(BAYS))
    rng, phases = random.Random(f"site {seed}"), dict(zip(BAYS[:bays], cycle(("L1", "L2", "L3"))))

    def cable(name: str, start: str, end: str, preset: str, wires: str = "") -> str:
        return f"cable {name} from {start} to {end}{wires} : {preset}(length = {between(rng, 4, 20):.1f} m +- 1 m)"

    stops = ["bus", *(f"{name}.box" for name in phases), "bus"]
    ring = [cable(f"ring{k}", stops[k - 1], stops[k], "trunk") for k in range(1, len(stops))]
    circuits = []
    for name, phase in phases.items():
        wires = f" on {phase}, N, PE"
        statements = [
            "junction box",
            "outlet O1, O2",
            f"load machine at box on L1, L2, L3 : {load_type(rng, INDUSTRIAL_TYPES, unknown_types)}",
            cable("w1", "box", "O1", "spur", wires),
            cable("w2", "O1", "O2", "spur", wires),
            f"load appliance at O1 on {phase}, N : {load_type(rng, INDUSTRIAL_TYPES[:2], unknown_types)}",
        ]
        circuits.append(circuit(name, statements))
    return netlist(
        ["conductors L1, L2, L3, N, PE", "sweep log(start = 150 kHz, stop = 30 MHz, points = 400)"],
        [
            "type trunk = round(area = 6 mm2, spacing = 4.4 mm, loss_tangent = 0.02)",
            "type spur = round(area = 2.5 mm2, spacing = 3.2 mm, loss_tangent = 0.02)",
        ],
        [
            "panel SP, bus",
            "load supply at SP on L1, L2, L3, N : impedance(z = 1 ohm + s * 50 uH, zg = 1 / (s * 1 nF))",
            "series breaker from SP to bus : impedance(z = 5 mohm + s * 300 nH)",
            *ring,
        ],
        *circuits,
        [
            "transmitter T at SP on L1, N : resistor(R = 50 ohm)",
            *(
                f"receiver X{name} at {name}.O2 on {phases[name]}, N : resistor(R = 50 ohm)"
                for name in ("A", "B", BAYS[bays - 1])
            ),
        ],
        *experiment(f"noise = 0.2 dB, seed = {seed}, phase = true"),
    )
