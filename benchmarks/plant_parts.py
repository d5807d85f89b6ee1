"""The three-phase parts of simulated plants. None is a model of the product. All ranges are estimates."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations

import numpy as np
from house_parts import WIRE_OHMS, Cable, breaker, capacitor, choke, neutral_bond, street, street_to_earth, winding
from numpy.random import Generator
from plain_mains import Mains, loguniform, parallel

PHASES, NEUTRAL = (0, 1, 2), 3  # the wires' numbers
UNBALANCE = 0.05  # the sd of the logarithms of a phase's impedance, and of its frequencies of resonance
SLOWING = 0.02, 0.05
# A conductor's radius, and the range of the distance between neighbours.
FEEDER, MACHINE_CABLE, MACHINE_CORD = (1.78e-3, 5.5e-3, 6.9e-3), (1.13e-3, 3.8e-3, 4.8e-3), (0.89e-3, 3.4e-3, 4.2e-3)


def draw_multicore(rng: Generator, wiring: Cable, wires: int, size: tuple[float, float, float]) -> Cable:
    """Wires on a regular polygon, in the insulation of `wiring`."""
    radius, *spacing = size
    first, second = np.triu_indices(wires, 1)
    spacings = rng.uniform(*spacing) * np.sin(np.pi * (second - first) / wires) / np.sin(np.pi / wires)
    return replace(wiring, radius=radius, spacings=spacings, slowing=rng.uniform(*SLOWING))


def add_three_pole_breaker(rng: Generator, mains: Mains, start: str, end: str) -> None:
    wires = np.stack(np.broadcast_arrays(*_unbalanced(rng, mains.s, breaker), WIRE_OHMS), axis=-1)
    mains.coupled(start, end, wires[:, None, :] * np.eye(4))


def add_three_phase_supply(rng: Generator, mains: Mains, node: str) -> None:
    for phase, z in zip(PHASES, _unbalanced(rng, mains.s, street), strict=True):
        mains.on(phase, NEUTRAL).across(node, z)
    mains.to_earth(node, *_unbalanced(rng, mains.s, street_to_earth), neutral_bond(rng, mains.s))


def add_machine(rng: Generator, mains: Mains, outlet: str, wiring: Cable) -> None:
    """A motor or a drive, on a cord without a neutral."""
    phases, inlet = mains.on(*PHASES), f"{outlet} inlet"
    draw_multicore(rng, wiring, 4, MACHINE_CORD).varied(rng).lay(phases, outlet, inlet, rng.uniform(1, 3))
    (_motor, _drive)[rng.integers(2)](rng, phases, inlet)


def _motor(rng: Generator, mains: Mains, node: str) -> None:
    """The frame is a capacitance, which the iron damps."""
    _delta(mains, node, _unbalanced(rng, mains.s, winding))
    iron, farads = loguniform(rng, 3, 40), loguniform(rng, 200e-12, 3e-9)
    mains.to_earth(node, *_unbalanced(rng, mains.s, lambda rng, s: iron + capacitor(rng, s, farads)))


def _drive(rng: Generator, mains: Mains, node: str) -> None:
    """A common-mode choke, with X capacitors behind it and often in front. The Y capacitors go with the first."""
    draw, s, behind = partial(loguniform, rng), mains.s, f"{node} rectifier"

    def capacitors(low: float, high: float) -> list[np.ndarray]:
        return _unbalanced(rng, s, partial(capacitor, farads=draw(low, high)))

    common, leakage = (z[:, None, None] for z in choke(rng, s))
    mains.coupled(node, behind, common / 2 + leakage * np.diag(rng.lognormal(0, UNBALANCE, 3)) / 2)
    rectifier = draw(100, 2e3)
    _delta(mains, behind, [parallel(z, rectifier) for z in capacitors(100e-9, 1e-6)])
    guarded = rng.random() < 0.6
    if guarded:
        _delta(mains, node, capacitors(100e-9, 2.2e-6))
    mains.to_earth(node if guarded else behind, *capacitors(2.2e-9, 47e-9))


def _delta(mains: Mains, node: str, impedances: list[np.ndarray]) -> None:
    for pair, z in zip(combinations(PHASES, 2), impedances, strict=True):
        mains.on(*pair).across(node, z)


def _unbalanced(rng: Generator, s: np.ndarray, part: Callable[[Generator, np.ndarray], np.ndarray]) -> list[np.ndarray]:
    """One draw of a part for all three phases, each with its own scales of impedance and frequency."""
    seed, scales = rng.integers(2**63), rng.lognormal(0, UNBALANCE, (len(PHASES), 2))
    return [level * part(np.random.default_rng(seed), s * pace) for level, pace in scales]
