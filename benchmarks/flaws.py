"""Small two-wire networks and one-panel plants with their surveys, right or with one flaw.

Without a flaw, a small network's truth is a draw from the netlist's own priors, so a 95 % band should hold 95 % of it.
The truths of appliances and plants are of another make than the product's models.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
from house_parts import add_appliance, add_supply, draw_coupler
from numpy.random import Generator
from plain_mains import Mains, decibels, loguniform, noisy, through, write_two_port
from plants import write_plant

OUTLETS = ("o1", "o2", "o3", "o4", "o5")
START_HZ, STOP_HZ, POINTS = 2e6, 28e6, 105
TOLERANCE = 0.15  # of the lengths
NOISE_DB = 0.1
OHMS_PER_M = 0.1  # at 1 MHz
# The ends of log-uniform priors, with their units.
WIRE = {"wire_L": (450e-9, 600e-9, "H/m"), "wire_C": (55e-12, 75e-12, "F/m"), "wire_loss": (0.01, 0.05, "")}
LOAD = {"R": (5, 300, "ohm"), "L": (0.1e-6, 5e-6, "H"), "C": (100e-12, 100e-9, "F")}
FORMS = "two_ports", "s21_phase", "magnitudes"


@dataclass(frozen=True)
class Cable:
    start: str
    metres: float
    impedance: float = 1.0  # this and the next are factors on the wire's own
    slowness: float = 1.0
    joint_ohms: float = 0.0  # halfway along


@dataclass(frozen=True)
class Site:
    wire: list[float]
    cables: dict[str, Cable]  # by the node that each leads to
    loads: dict[str, list[float]]
    appliances: dict[str, int] = field(default_factory=dict)  # the seed of each, by its node

    def with_cable(self, end: str, **changes: float) -> "Site":
        return replace(self, cables=self.cables | {end: replace(self.cables[end], **changes)})

    def mains(self, points: int) -> Mains:
        mains, (henries, farads, loss) = Mains(np.linspace(START_HZ, STOP_HZ, points), 2), self.wire
        s = mains.s[:, None, None]
        for end, cable in self.cables.items():
            z = OHMS_PER_M * np.sqrt(abs(s) / (2e6 * np.pi)) + s * henries * cable.slowness * cable.impedance
            y = s * farads * (1 - 1j * loss) * cable.slowness / cable.impedance
            if cable.joint_ohms:
                mains.line(cable.start, "before", z, y, cable.metres / 2)
                mains.series("before", "after", cable.joint_ohms, 0)
                mains.line("after", end, z, y, cable.metres / 2)
            else:
                mains.line(cable.start, end, z, y, cable.metres)
        for node, (ohms, henries, farads) in self.loads.items():
            mains.across(node, ohms + mains.s * henries + 1 / (mains.s * farads))
        for node, seed in self.appliances.items():
            (add_supply if node == "board" else add_appliance)(np.random.default_rng(seed), mains, node)
        return mains


def _draw(rng: Generator, priors: dict[str, tuple[float, float, str]]) -> list[float]:
    return [loguniform(rng, low, high) for low, high, _ in priors.values()]


def draw_plan(rng: Generator) -> Site:
    """Of its values, only the lengths are known."""
    nodes = ["board", *OUTLETS]
    cables = {end: Cable(nodes[rng.integers(k + 1)], round(rng.uniform(3, 15), 1)) for k, end in enumerate(OUTLETS)}
    return Site([], cables, {node: [] for node in ["board", *rng.choice(OUTLETS, 2, replace=False).tolist()]})


def plan_with_appliances(rng: Generator) -> Site:
    plan = draw_plan(rng)
    return replace(plan, loads={}, appliances=dict.fromkeys(plan.loads, 0))


def mirrored_plan(rng: Generator) -> Site:
    """The first two outlets end like cables from the board, so the plan looks the same from both."""
    arm, cables = Cable("board", round(rng.uniform(3, 15), 1)), {}
    for start, end in pairwise(["board", *OUTLETS[2:]]):
        cables[end] = Cable(start, round(rng.uniform(3, 15), 1))
    return Site([], dict.fromkeys(OUTLETS[:2], arm) | cables, {"board": [], OUTLETS[-1]: []})


def draw_truth(rng: Generator, plan: Site) -> Site:
    cables = {
        end: replace(cable, metres=cable.metres * (1 + TOLERANCE * rng.uniform(-1, 1)))
        for end, cable in plan.cables.items()
    }
    wire, loads = _draw(rng, WIRE), {node: _draw(rng, LOAD) for node in plan.loads}
    return Site(wire, cables, loads, {node: int(rng.integers(2**63)) for node in plan.appliances})


# Flaws of a netlist. Each takes the plan and a right truth, and gives a truth that the netlist lacks.


def _any_outlet(rng: Generator) -> str:
    return OUTLETS[rng.integers(len(OUTLETS))]


def missing_branch(rng: Generator, plan: Site, site: Site) -> Site:
    return replace(site, cables=site.cables | {"forgotten": Cable(_any_outlet(rng), rng.uniform(2, 10))})


def missing_load(rng: Generator, plan: Site, site: Site) -> Site:
    empty = [outlet for outlet in OUTLETS if outlet not in site.loads]
    return replace(site, loads=site.loads | {empty[rng.integers(len(empty))]: _draw(rng, LOAD)})


def loose_joint(rng: Generator, plan: Site, site: Site) -> Site:
    return site.with_cable(_any_outlet(rng), joint_ohms=rng.uniform(3, 20))


def length_outside(rng: Generator, plan: Site, site: Site) -> Site:
    end, excess = _any_outlet(rng), rng.choice([-1, 1]) * TOLERANCE * rng.uniform(1.2, 3)
    return site.with_cable(end, metres=plan.cables[end].metres * (1 + excess))


def wrong_cable(rng: Generator, plan: Site, site: Site) -> Site:
    impedance = rng.uniform(1.2, 1.6) ** rng.choice([-1, 1])
    return site.with_cable(_any_outlet(rng), impedance=impedance, slowness=rng.uniform(0.8, 1.1))


def other_network(rng: Generator, plan: Site, site: Site) -> Site:
    return draw_truth(rng, draw_plan(rng))


# Flaws of a survey. Each takes the exact two-ports, as (sweeps, frequencies, 2, 2), and gives what is read.


def coupler_loss(rng: Generator, s: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    return sweeps * 10 ** (-rng.uniform(1, 6) / 20)


def couplers(rng: Generator, s: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    first, second = draw_coupler(rng, s), draw_coupler(rng, s)
    return np.array([through(first, sweep, second) for sweep in sweeps])


def pure_noise(rng: Generator, s: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    return noisy(rng, 0 * sweeps, 0, floor_db=rng.uniform(-70, -20))


def noise_floor(rng: Generator, s: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    """It hides a tenth to a third of the transmissions."""
    return noisy(rng, sweeps, 0, floor_db=np.quantile(decibels(sweeps[..., 1, 0]), rng.uniform(1 / 10, 1 / 3)))


def outliers(rng: Generator, s: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    """Interference as strong as a typical transmission hits one reading in twenty."""
    hit = noisy(rng, sweeps, 0, floor_db=np.median(decibels(sweeps[..., 1, 0])))
    return np.where(rng.random(sweeps.shape) < 1 / 20, hit, sweeps)


def swapped_ports(rng: Generator, s: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    """One sweep was made with the analyser's leads the other way round."""
    return np.array([sweeps[0, :, ::-1, ::-1], *sweeps[1:]])


def reversed_plug(rng: Generator, s: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    """In one sweep a plug was turned round, which negates the transmissions."""
    return np.array([sweeps[0] * [[1, -1], [-1, 1]], *sweeps[1:]])


def swapped_files(rng: Generator, s: np.ndarray, sweeps: np.ndarray) -> np.ndarray:
    return sweeps[::-1]


@dataclass(frozen=True)
class Kind:
    right: bool = False  # the netlist is, and there are enough data
    forms: tuple[str, ...] = FORMS  # a case has one of these
    points: tuple[int, ...] = (POINTS,)  # and one of these
    sweeps: int = 2
    calibrated: bool = False  # the netlist says that there are no couplers
    plan: Callable[[Generator], Site] = draw_plan
    # The analyser's outlet, then those that it measures, then the rest.
    order: Callable[[Generator], list[str]] = lambda rng: rng.permutation(OUTLETS).tolist()
    truth: Callable[[Generator, Site, Site], Site] = lambda rng, plan, site: site
    reading: Callable[[Generator, np.ndarray, np.ndarray], np.ndarray] = lambda rng, s, sweeps: sweeps


@dataclass(frozen=True)
class PlantKind:
    right: bool  # or else a branch is missing


KINDS = {
    **{form: Kind(right=True, forms=(form,), calibrated=True) for form in FORMS},
    "fixture_unstated": Kind(right=True),
    "coarse_sweep": Kind(forms=("s21_phase", "magnitudes"), points=(11, 15, 21)),
    "few_data": Kind(forms=("magnitudes",), points=(6, 9, 12), sweeps=1),
    **{
        flaw.__name__: Kind(truth=flaw)
        for flaw in (missing_branch, missing_load, loose_joint, length_outside, wrong_cable, other_network)
    },
    **{
        flaw.__name__: Kind(reading=flaw)
        for flaw in (coupler_loss, couplers, pure_noise, noise_floor, outliers, swapped_files)
    },
    "swapped_ports": Kind(forms=("two_ports",), reading=swapped_ports),
    # A lone sweep between like ends fits just as well the other way round, so its data cannot show the mistake.
    "swapped_like_ports": Kind(
        forms=("two_ports",), sweeps=1, plan=mirrored_plan, order=lambda rng: list(OUTLETS), reading=swapped_ports
    ),
    "reversed_plug": Kind(right=True, forms=("two_ports", "s21_phase"), reading=reversed_plug),
    **{
        f"appliances_{form}": Kind(right=True, forms=(form,), calibrated=True, plan=plan_with_appliances)
        for form in ("two_ports", "magnitudes")
    },
    "appliances_missing_branch": Kind(
        forms=("two_ports", "magnitudes"), plan=plan_with_appliances, truth=missing_branch
    ),
    "plant": PlantKind(right=True),
    "plant_missing_branch": PlantKind(right=False),
}


def write_case(folder: Path, name: str, seed: int) -> Path:
    """Writes the netlist that it gives, its data, and `truth.csv` with H of channels that nobody measured."""
    kind, rng = KINDS[name], np.random.default_rng([seed, *name.encode()])
    if isinstance(kind, PlantKind):
        return write_plant(folder, seed, panels=1, hidden=0 if kind.right else 1) / "plant.plc"
    plan = kind.plan(rng)
    site = kind.truth(rng, plan, draw_truth(rng, plan))
    analyser, *others = kind.order(rng)
    measured, unmeasured = others[: kind.sweeps], others[kind.sweeps :]
    form, mains = rng.choice(kind.forms), site.mains(rng.choice(kind.points))
    exact = np.array([mains.scattering(analyser, outlet) for outlet in measured])
    folder.mkdir(parents=True, exist_ok=True)
    lines = [*_declarations(plan), f"channel {analyser} -> {', '.join(unmeasured)}"]
    for outlet, sweep in zip(measured, noisy(rng, kind.reading(rng, mains.s, exact), NOISE_DB), strict=True):
        file = _write_sweep(folder / outlet, form, mains.frequencies, sweep)
        fixture = ", fixture = none" if kind.calibrated else ""
        lines.append(f'measurement at_{outlet} of {analyser} -> {outlet} : file("{file.name}"{fixture})')
    site.mains(POINTS).write_truth(folder / "truth.csv", [(analyser, outlet) for outlet in unmeasured])
    (folder / "site.plc").write_text("\n".join([*lines, "calibrate fit", ""]), "utf-8")
    return folder / "site.plc"


def _declarations(plan: Site) -> list[str]:
    def priors(ends: dict[str, tuple[float, float, str]]) -> list[str]:
        return [f"{name} ~ loguniform({low:g} {unit}, {high:g} {unit})" for name, (low, high, unit) in ends.items()]

    return [
        "conductors L, N",
        f"sweep linear(start = {START_HZ:g} Hz, stop = {STOP_HZ:g} Hz, points = {POINTS})",
        *(f"param {prior}" for prior in priors(WIRE)),
        f"type wire = rlgc(R = {OHMS_PER_M} ohm/m * sqrt(f / 1 MHz), L = wire_L, C = wire_C,",
        "  G = 2 * pi * f * wire_C * wire_loss)",
        f"model device({', '.join(priors(LOAD))}) {{\n  z = R + s * L + 1 / (s * C)\n}}",
        "panel board",
        f"outlet {', '.join(OUTLETS)}",
        *(
            f"cable to_{end} from {cable.start} to {end} : wire(length = {cable.metres} m +- {100 * TOLERANCE:g} %)"
            for end, cable in plan.cables.items()
        ),
        *(f"load load_{node} at {node} : device" for node in plan.loads),
        *(f"load load_{node} at {node} : appliance{'(cord = 0 m)' * (node == 'board')}" for node in plan.appliances),
        "ports : resistor(R = 50 ohm)",
    ]


def _write_sweep(stem: Path, form: str, frequencies: np.ndarray, sweep: np.ndarray) -> Path:
    if form == "two_ports":
        write_two_port(stem.with_suffix(".s2p"), frequencies, sweep)
        return stem.with_suffix(".s2p")
    columns = {"frequency_hz": frequencies, "s21_db": decibels(sweep[:, 1, 0])}
    if form == "s21_phase":
        columns["phase_deg"] = np.angle(sweep[:, 1, 0], deg=True)
    pd.DataFrame(columns).to_csv(stem.with_suffix(".csv"), index=False)
    return stem.with_suffix(".csv")
