"""Streets of meters on one low-voltage feeder."""

import random

from plcdsl.generate.draws import between, one_of
from plcdsl.generate.sizes import check_size
from plcdsl.generate.text import experiment, netlist

PHASES = "L1", "L2", "L3"
SPAN_M, SERVICE_M = (15, 45), (5, 25)  # between two joints, and from a joint to its meter
MOST_METERS = 1000
SIDE_STREET = 0.15  # the chance that a joint starts from any earlier one, on a thinner cable
KNOWN_PHASE = ["template house(joint, phase, distance) {"]
UNKNOWN_PHASE = ["template house(joint, distance) {", f"  choice phase = {' | '.join(PHASES)}"]


def feeder(seed: int, *, meters: int = 20, unknown_phases: bool = False) -> str:
    """A transformer, a four-wire cable that may branch, and single-phase houses on random phases.

    The channels from the concentrator to each meter are measured in magnitude, with 0.5 dB of noise. With
    `unknown_phases`, each house has a `choice` of its phase, and the synthetic truth draws that.
    """
    check_size("meters", meters, 1, MOST_METERS)
    rng, joints, sections = random.Random(f"feeder {seed}"), ["substation"], []
    kinds = {"substation": "nayy_150"}  # of the cable that reaches each joint
    for number in range(1, meters + 1):
        start, joint = joints[-1], f"joint{number}"
        kinds[joint] = kinds[start]
        if rng.random() < SIDE_STREET:
            start, kinds[joint] = one_of(rng, joints), "nayy_50"
        joints.append(joint)
        span, service = (f"{between(rng, *metres):.0f} m +- 10 %" for metres in (SPAN_M, SERVICE_M))
        phase = f"phase = {one_of(rng, PHASES)}, "
        sections.append(
            [
                f"junction {joint}",
                f"cable span{number} from {start} to {joint} : {kinds[joint]}(length = {span})",
                f"circuit house{number} : house({joint}, {'' if unknown_phases else phase}distance = {service})",
            ]
        )
    return netlist(
        ['include "plcdsl/cables.plc"', 'include "plcdsl/distribution.plc"'],
        [f"conductors {', '.join(PHASES)}, N", "sweep linear(start = 35 kHz, stop = 490 kHz, points = 66)"],
        [
            *(UNKNOWN_PHASE if unknown_phases else KNOWN_PHASE),
            "  outlet box",
            "  cable service from joint to box on phase, N : nayy_16(length = distance)",
            "  load supply at box : electricity_meter",
            "  load inside at box : household",
            "  receiver meter at box : resistor(R = 50 ohm)",
            "}",
        ],
        [
            "panel substation",
            "load transformer at substation : distribution_transformer",
            "transmitter concentrator at substation on L1, N : resistor(R = 2 ohm)",
        ],
        *sections,
        *experiment(f"noise = 0.5 dB, seed = {seed}"),
    )
