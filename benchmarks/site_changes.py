"""What may happen to a simulated house or plant between two surveys. Each function changes it, and says how."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from house_parts import WIRE_OHMS, add_appliance
from numpy.random import Generator
from plain_mains import DB_PER_NEPER, Mains, loguniform, matrices, through

from plcdsl.generate.houses import Cable

JOINT_OHMS = 3.0
DAMAGE_FARADS = 20e-12, 100e-12
AGEING_SHARE, AGEING_TANGENT = 0.03, 0.01  # gained by the permittivity and by its loss tangent
# The sd of a lead's gain, delay and capacitance, each time that it is plugged in.
LEAD_DB, LEAD_SECONDS, LEAD_FARADS = 0.05, 50e-12, 0.1e-12
WIRES = {2: ("L", "N"), 3: ("L", "N", "PE"), 5: ("L1", "L2", "L3", "N", "PE")}


@dataclass(frozen=True)
class Change:
    kind: str  # as in `changes.csv`
    socket: str  # a load's, or that at the cable's far end
    share: float = np.nan  # of the cable's length, from its start
    conductor: str = ""


@dataclass(frozen=True)
class Site:
    mains: Mains
    cables: tuple[Cable, ...]  # at their true lengths
    breakers: tuple[tuple[str, str], ...]
    sweeps: tuple[tuple[str, str], ...]
    sockets: tuple[str, ...]  # that take a single-phase appliance
    loaded: tuple[str, ...]

    def copy(self) -> Self:
        return replace(self, mains=replace(self.mains, blocks=[*self.mains.blocks]))

    def on_wires_of(self, cable: Cable) -> Mains:
        wires = next(block.wires for block in self.mains.blocks if cable.end in block.ends[1:])
        return self.mains.on(*wires)


def plug_in(rng: Generator, site: Site) -> Change:
    socket = str(rng.choice([socket for socket in site.sockets if socket not in site.loaded]))
    add_appliance(rng, site.on_wires_of(next(cable for cable in site.cables if cable.end == socket)), socket)
    return Change("load", socket)


def take_out(rng: Generator, site: Site) -> Change:
    socket, blocks = str(rng.choice(site.loaded)), site.mains.blocks
    blocks[:] = [each for each in blocks if each.ends != (socket,) and not each.ends[-1].startswith(f"{socket} ")]
    return Change("load", socket)


def loosen(rng: Generator, site: Site, ohms: float = JOINT_OHMS) -> Change:
    """In a phase or the neutral. With two wires, these are one loop."""
    cable, share = _spot(rng, site)
    mains = _cut(site, cable, share, "joint", "beyond")
    wire = rng.integers(mains.wires - 1)
    impedances = WIRE_OHMS + ohms * (np.arange(mains.wires - 1) == wire)
    mains.coupled("joint", "beyond", np.diag(impedances) + 0 * mains.s[:, None, None])
    return Change("joint", cable.end, share, WIRES[site.mains.wires][mains.subset[wire]] * (mains.wires > 2))


def damage(rng: Generator, site: Site) -> Change:
    """Water between a phase and the neutral."""
    cable, share = _spot(rng, site)
    mains = _cut(site, cable, share, "damage", "damage")
    pair = mains.on(rng.choice(mains.subset[:-1]), mains.subset[-1]) if mains.wires > 2 else mains
    pair.across("damage", 1 / (mains.s * loguniform(rng, *DAMAGE_FARADS) * (1 - 0.2j)))
    return Change("cable", cable.end, share)


def age(rng: Generator, site: Site) -> Change:
    cable = site.cables[rng.integers(len(site.cables))]
    mains, z, y = _pull_out(site, cable)
    mains.line(cable.start, cable.end, z, y * (1 + AGEING_SHARE - 1j * AGEING_TANGENT), cable.metres)
    return Change("cable", cable.end)


def through_moved_leads(rng: Generator, s: np.ndarray, scattering: np.ndarray, longer: float = 0) -> np.ndarray:
    """The first may be `longer` by so many seconds."""

    def lead(delay: float) -> np.ndarray:
        gain = np.exp(rng.normal(0, LEAD_DB) / DB_PER_NEPER - s * rng.normal(delay, LEAD_SECONDS))
        echo = -25 * s * rng.normal(0, LEAD_FARADS)  # of a small capacitance across 50 Ω
        return matrices([[echo * gain**2, gain * (1 + echo)], [gain * (1 + echo), echo]])

    return through(lead(longer), scattering, lead(0))


def _spot(rng: Generator, site: Site) -> tuple[Cable, float]:
    """Anywhere along the wiring, dead ends included."""
    metres = np.array([cable.metres for cable in site.cables])
    return site.cables[rng.choice(len(metres), p=metres / metres.sum())], rng.uniform(0.02, 0.98)


def _pull_out(site: Site, cable: Cable) -> tuple[Mains, np.ndarray, np.ndarray]:
    mains, ends = replace(site.on_wires_of(cable), lines={}), (cable.start, cable.end)
    mains.blocks[:] = [block for block in mains.blocks if block.ends != ends]
    return mains, *site.mains.lines[ends][:2]


def _cut(site: Site, cable: Cable, share: float, near: str, far: str) -> Mains:
    mains, z, y = _pull_out(site, cable)
    mains.line(cable.start, near, z, y, share * cable.metres)
    mains.line(far, cable.end, z, y, (1 - share) * cable.metres)
    return mains
