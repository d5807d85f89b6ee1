"""What may happen to a simulated house between two surveys. Each function changes the house, and says how."""

from dataclasses import dataclass

import numpy as np
from house_parts import WIRE_OHMS, add_appliance
from numpy.random import Generator
from plain_mains import DB_PER_NEPER, Mains, loguniform, matrices, through

from plcdsl.generate.houses import Cable, Plan

JOINT_OHMS = 3.0
DAMAGE_FARADS = 20e-12, 100e-12
AGEING_SHARE, AGEING_TANGENT = 0.03, 0.01  # gained by the permittivity and by its loss tangent
# The sd of a lead's gain, delay and capacitance, each time that it is plugged in.
LEAD_DB, LEAD_SECONDS, LEAD_FARADS = 0.05, 50e-12, 0.1e-12


@dataclass(frozen=True)
class Change:
    kind: str  # as in `changes.csv`
    socket: str  # a load's, or that at the cable's far end
    share: float = np.nan  # of the cable's length, from its start


def plug_in(rng: Generator, mains: Mains, plan: Plan) -> Change:
    socket = str(rng.choice([socket for socket in plan.sockets if not _appliance_at(mains, socket)]))
    add_appliance(rng, mains, socket)
    return Change("load", socket)


def take_out(rng: Generator, mains: Mains, plan: Plan) -> Change:
    socket = str(rng.choice([socket for socket in plan.appliances if _appliance_at(mains, socket)]))
    own = _appliance_at(mains, socket)
    mains.blocks[:] = [block for block in mains.blocks if block.ends not in own]
    return Change("load", socket)


def loosen(rng: Generator, mains: Mains, plan: Plan) -> Change:
    cable, share = _spot(rng, plan)
    _cut(mains, cable, share, "joint", "beyond")
    mains.series("joint", "beyond", JOINT_OHMS, WIRE_OHMS)
    return Change("joint", cable.end, share)


def damage(rng: Generator, mains: Mains, plan: Plan) -> Change:
    """Water between live and neutral."""
    cable, share = _spot(rng, plan)
    _cut(mains, cable, share, "damage", "damage")
    mains.across("damage", 1 / (mains.s * loguniform(rng, *DAMAGE_FARADS) * (1 - 0.2j)))
    return Change("cable", cable.end, share)


def age(rng: Generator, mains: Mains, plan: Plan) -> Change:
    cable = plan.cables[rng.integers(len(plan.cables))]
    z, y, metres = _pull_out(mains, cable)
    mains.line(cable.start, cable.end, z, y * (1 + AGEING_SHARE - 1j * AGEING_TANGENT), metres)
    return Change("cable", cable.end)


def through_moved_leads(rng: Generator, s: np.ndarray, scattering: np.ndarray) -> np.ndarray:
    def lead() -> np.ndarray:
        gain = np.exp(rng.normal(0, LEAD_DB) / DB_PER_NEPER - s * rng.normal(0, LEAD_SECONDS))
        echo = -25 * s * rng.normal(0, LEAD_FARADS)  # of a small capacitance across 50 Ω
        return matrices([[echo * gain**2, gain * (1 + echo)], [gain * (1 + echo), echo]])

    return through(lead(), scattering, lead())


def _appliance_at(mains: Mains, socket: str) -> set[tuple[str, ...]]:
    parts = (block.ends for block in mains.blocks)
    return {ends for ends in parts if ends == (socket,) or ends[-1].startswith(f"{socket} ")}


def _spot(rng: Generator, plan: Plan) -> tuple[Cable, float]:
    """Anywhere along the wiring, dead ends included."""
    metres = np.array([cable.metres for cable in plan.cables])
    return plan.cables[rng.choice(len(metres), p=metres / metres.sum())], rng.uniform(0.02, 0.98)


def _pull_out(mains: Mains, cable: Cable) -> tuple[np.ndarray, np.ndarray, float]:
    mains.blocks[:] = [block for block in mains.blocks if block.ends != (cable.start, cable.end)]
    return mains.lines[cable.start, cable.end]


def _cut(mains: Mains, cable: Cable, share: float, near: str, far: str) -> None:
    z, y, metres = _pull_out(mains, cable)
    mains.line(cable.start, near, z, y, share * metres)
    mains.line(far, cable.end, z, y, (1 - share) * metres)
