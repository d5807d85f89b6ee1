"""The cables, appliances and couplers of simulated houses. None is a model of the product. All ranges are estimates."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator
from plain_mains import PORT_OHMS, Mains, loguniform, matrices, parallel

MU_0, LIGHT, COPPER = 4e-7 * np.pi, 299_792_458.0, 5.8e7
RELAXATIONS_HZ = np.logspace(4, 10, 13)
WIRE_OHMS = 1e-3  # of a short piece


@dataclass(frozen=True)
class Cable:
    """Round wires in a dielectric of Debye relaxations."""

    radius: float
    spacings: np.ndarray  # of the pairs of wires, in the order 12, 13, ..., 23, ...
    permittivity: float  # this and the next at 1 MHz
    loss_tangent: float
    slope: float  # the relaxations' strengths go with their frequency to this power
    slowing: float = 0.0  # the share by which the higher modes of four or five wires are slower than the lowest

    def varied(self, rng: Generator) -> "Cable":
        """Another cable from the same maker, whose wires do not lie quite evenly."""
        return replace(
            self,
            spacings=self.spacings * rng.lognormal(0, 0.03) * rng.lognormal(0, 0.01, len(self.spacings)),
            permittivity=self.permittivity * rng.lognormal(0, 0.02),
            loss_tangent=self.loss_tangent * rng.lognormal(0, 0.1),
        )

    def lay(self, mains: Mains, start: str, end: str, metres: float) -> None:
        """Each loop has the inductance and the proximity effect of a lone pair."""
        s, ratios = mains.s[:, None, None], self.spacings / (2 * self.radius)
        inductance = _loops(mains.wires, MU_0 / np.pi * np.arccosh(ratios))
        skin = _loops(mains.wires, ratios / np.sqrt(ratios**2 - 1)) * np.sqrt(s * MU_0 / COPPER) / (np.pi * self.radius)
        weights = np.eye(mains.wires - 1) + self.slowing * _higher_modes(mains.wires)
        in_vacuum = weights.T @ np.linalg.inv(inductance) @ weights / LIGHT**2
        capacitance = self._dielectric(mains.frequencies)[:, None, None] * in_vacuum
        mains.line(start, end, s * inductance + skin, s * capacitance, metres)

    def _dielectric(self, frequencies: np.ndarray) -> np.ndarray:
        relaxed = (1 / (1 + 1j * np.r_[1e6, frequencies][:, None] / RELAXATIONS_HZ)) @ RELAXATIONS_HZ**self.slope
        stated, rest = relaxed[0], relaxed[1:]
        return self.permittivity * (1 - self.loss_tangent * (rest - stated.real) / stated.imag)


def _loops(wires: int, pairs: np.ndarray) -> np.ndarray:
    """The matrix of the loops against the last wire, from the value that each pair has."""
    table, upper = np.zeros((wires, wires)), np.triu_indices(wires, 1)
    table[upper] = pairs[: len(upper[0])]  # Two wires are the live and neutral of three.
    table += table.T
    return (table[:-1, -1:] + table[-1:, :-1] - table[:-1, :-1]) / 2


def _higher_modes(wires: int) -> np.ndarray:
    """Projects the voltages of wires on a polygon onto the patterns that change sign more than twice around it.

    Their fields keep closer to the wires, and so lie more in the insulation and less in the gaps.
    """
    angles = 2 * np.pi * np.subtract.outer(range(wires), range(wires)) / wires
    projector = np.eye(wires) - (1 + 2 * np.cos(angles)) / wires
    return projector[:-1, :-1] - projector[-1, :-1]


def draw_wiring(rng: Generator) -> Cable:
    """Of 2.5 mm², and of 70 to 105 Ω."""
    return _draw_cable(rng, 0.89e-3, rng.uniform(3.1e-3, 4.1e-3))


def _draw_cable(rng: Generator, radius: float, spacing: float) -> Cable:
    materials = rng.uniform(2.8, 3.8), loguniform(rng, 0.02, 0.08), rng.uniform(-0.3, 0)
    return Cable(radius, np.full(3, spacing), *materials)


def add_breaker(rng: Generator, mains: Mains, start: str, end: str) -> None:
    mains.series(start, end, breaker(rng, mains.s), WIRE_OHMS)


def breaker(rng: Generator, s: np.ndarray) -> np.ndarray:
    return parallel(0.02 + s * loguniform(rng, 80e-9, 600e-9), 3e3)


def add_supply(rng: Generator, mains: Mains, node: str) -> None:
    """The street behind the meter, with neutral and earth bonded some way off."""
    mains.across(node, street(rng, mains.s))
    mains.to_earth(node, street_to_earth(rng, mains.s), neutral_bond(rng, mains.s))


def street(rng: Generator, s: np.ndarray) -> np.ndarray:
    draw = partial(loguniform, rng)
    return s * draw(0.3e-6, 2e-6) + parallel(draw(20, 80), s * draw(10e-6, 50e-6))


def street_to_earth(rng: Generator, s: np.ndarray) -> np.ndarray:
    return loguniform(rng, 20, 100) + 1 / (s * loguniform(rng, 50e-12, 500e-12))


def neutral_bond(rng: Generator, s: np.ndarray) -> np.ndarray:
    return loguniform(rng, 5, 50) + s * loguniform(rng, 0.5e-6, 3e-6)


def add_appliance(rng: Generator, mains: Mains, socket: str) -> None:
    """A charger is plugged in as it is, and the others have cords."""
    circuit = (_filtered_supply, _filtered_supply, _motor, _motor, _heater, _charger)[rng.integers(6)]
    if circuit is _charger:
        circuit(rng, mains, socket)
    else:
        cord = _draw_cable(rng, 0.5e-3, rng.uniform(2e-3, 2.6e-3)).varied(rng)
        cord.lay(mains, socket, f"{socket} inlet", rng.uniform(0.8, 2.5))
        circuit(rng, mains, f"{socket} inlet")


def capacitor(rng: Generator, s: np.ndarray, farads: float) -> np.ndarray:
    """With its leads."""
    return loguniform(rng, 0.1, 2) + s * loguniform(rng, 15e-9, 150e-9) + 1 / (s * farads)


def _earth_paths(rng: Generator, mains: Mains, node: str, farads: float, imbalance: float) -> None:
    mains.to_earth(node, *(capacitor(rng, mains.s, farads * rng.lognormal(0, imbalance)) for _ in range(2)))


def choke(rng: Generator, s: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A common-mode choke's impedances to the common mode and to the differential one."""
    draw = partial(loguniform, rng)
    common = parallel(s * draw(1e-3, 20e-3), draw(3e3, 30e3), 1 / (s * draw(10e-12, 50e-12)))
    leakage = parallel(0.2 + s * draw(2e-6, 30e-6), draw(500, 5e3), 1 / (s * draw(10e-12, 100e-12)))
    return common, leakage


def _filtered_supply(rng: Generator, mains: Mains, node: str) -> None:
    """A common-mode choke, with an X capacitor behind it and often one in front. The Y capacitors go with the first."""
    draw, s, behind = partial(loguniform, rng), mains.s, f"{node} rectifier"
    common, leakage = choke(rng, s)
    mains.series(node, behind, (common + leakage) / 2, (common + leakage) / 2, (common - leakage) / 2)
    mains.across(behind, parallel(capacitor(rng, s, draw(47e-9, 470e-9)), draw(100, 2e3)))
    guarded = rng.random() < 0.6
    if guarded:
        mains.across(node, capacitor(rng, s, draw(100e-9, 1e-6)))
    _earth_paths(rng, mains, node if guarded else behind, draw(470e-12, 4.7e-9), imbalance=0.15)


def winding(rng: Generator, s: np.ndarray) -> np.ndarray:
    """Of one to three sections, each of which resonates with its own capacitance."""
    draw = partial(loguniform, rng)
    z = draw(2, 30) + s * draw(50e-9, 500e-9)
    for _ in range(rng.integers(1, 4)):
        resonance, quality = 2 * np.pi * draw(0.5e6, 28e6), draw(1.5, 10)
        z = z + draw(100, 2e3) / (1 + quality * (s / resonance + resonance / s))
    return z


def _motor(rng: Generator, mains: Mains, node: str) -> None:
    mains.across(node, winding(rng, mains.s))
    _earth_paths(rng, mains, node, loguniform(rng, 50e-12, 1e-9), imbalance=0.5)


def _heater(rng: Generator, mains: Mains, node: str) -> None:
    draw, s = partial(loguniform, rng), mains.s
    mains.across(node, parallel(draw(20, 500) + s * draw(0.3e-6, 10e-6), capacitor(rng, s, draw(5e-12, 50e-12))))
    _earth_paths(rng, mains, node, draw(10e-12, 150e-12), imbalance=0.3)


def _charger(rng: Generator, mains: Mains, node: str) -> None:
    """A fusible resistor and a π filter, with no earth."""
    draw, s = partial(loguniform, rng), mains.s
    coil = parallel(s * draw(100e-6, 1e-3), draw(1e3, 10e3))
    mains.across(node, draw(3, 50) + parallel(capacitor(rng, s, draw(100e-12, 47e-9)), coil))


def draw_coupler(rng: Generator, s: np.ndarray) -> np.ndarray:
    """The two-port of a lead, a lossy transformer and a blocking capacitor."""
    turn = s * rng.uniform(5e-9, 20e-9) + rng.uniform(0.005, 0.02) * np.sqrt(s / (2 * np.pi * 1e7))
    core = parallel(rng.uniform(120, 600), s * rng.uniform(6e-6, 30e-6), 1 / (s * rng.uniform(10e-12, 80e-12)))
    in_line = rng.uniform(2, 9) + s * rng.uniform(0.1e-6, 0.5e-6) + 1 / (s * rng.uniform(1.2e-9, 10e-9))
    one, zero = np.ones_like(s), np.zeros_like(s)
    chain = (
        matrices([[np.cosh(turn), np.sinh(turn)], [np.sinh(turn), np.cosh(turn)]])
        @ matrices([[one, zero], [PORT_OHMS / core, one]])
        @ matrices([[one, in_line / PORT_OHMS], [zero, one]])
    )
    a, b, c, d = chain.reshape(-1, 4).T
    return matrices([[a + b - c - d, 2 * one], [2 * one, b + d - a - c]]) / (a + b + c + d)[:, None, None]
