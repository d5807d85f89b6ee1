"""How each trace would answer to a small part put in anywhere: at a node, or along a cable.

By reciprocity, an admittance y across two wires changes a response by −V W y / (1 + yZ). V is the voltage that the
input drives there, W the one that the output would drive, and Z the impedance that y sees. An impedance in line is the
dual, with currents. The line's equations carry V, W and Z from a cable's ends to any place along it.
"""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from plcdsl.core.arrays import Complexes, Floats
from plcdsl.network.records import Element
from plcdsl.problem.channels import ACROSS

Wires: TypeAlias = tuple[str, str]
Spot: TypeAlias = tuple[str, Wires]  # a node, and two of its conductors


@dataclass(frozen=True, eq=False)
class Added:
    """A change, as what the admittance matrix between one or two spots gains."""

    spots: tuple[Spot, ...]
    matrix: Complexes  # (spots, spots, frequencies)


@dataclass(frozen=True, eq=False)
class Sites:
    """A part of value θ changes the traces by gain · θ / (1 + θ · seen). Both are (sites, traces, frequencies)."""

    gain: Complexes
    seen: Complexes

    def effect(self, value: Complexes) -> Complexes:
        """Of values that are (sites, frequencies)."""
        return np.asarray(self.gain * value[:, None] / (1 + value[:, None] * self.seen))


@dataclass(frozen=True, eq=False)
class Stations:
    """Places along a line. The voltage or the current at each is a weighted sum of the voltages at the line's ends."""

    weights: Complexes  # (2, sites, frequencies)
    sign: int  # 1 for an admittance across the line, and −1 for an impedance in it
    own: Complexes  # (sites, frequencies): what a part sees while both ends are shorted

    def matrix(self, site: int, value: Complexes) -> Complexes:
        weights = self.weights[:, site]
        return np.asarray(self.sign * weights[:, None] * weights * value / (1 + value * self.own[site]))


@dataclass(frozen=True, eq=False)
class Line:
    """A cable or a series element, as the loop of two of its wires. The first axes run over its two ends."""

    element: Element
    ends: tuple[Spot, Spot]
    metres: float  # 0 for a series element
    turn: Complexes  # γl
    loop: Complexes  # Z₀ sinh γl, which for a series element is its impedance
    driven: Complexes  # V
    read: Complexes  # W
    impedances: Complexes  # (2, 2, traces, frequencies)

    def across(self, shares: Floats) -> Stations:
        """For an admittance at these shares of a cable's length."""
        weights = np.asarray(np.sinh(self._turns(shares)) / np.sinh(self.turn), complex)
        return Stations(weights, 1, self.loop * weights[0] * weights[1])

    def in_line(self, shares: Floats) -> Stations:
        """For an impedance there."""
        weights = np.cosh(self._turns(shares)) / self.loop * np.array(ACROSS)[:, None, None]
        return Stations(weights, -1, -self.loop * weights[0] * weights[1])

    def sites(self, stations: Stations) -> Sites:
        (first, second), sign = stations.weights[:, :, None], stations.sign
        (near, mutual), (_, far) = sign * self.impedances
        driven, read = (first * ends[0] + second * ends[1] for ends in (self.driven, -sign * self.read))
        seen = first**2 * near + 2 * first * second * mutual + second**2 * far
        return Sites(driven * read, seen + stations.own[:, None])

    def aged(self, change: complex) -> Complexes:
        """What the matrix gains if the permittivity of the whole cable is 1 + `change` times as large."""

        def matrix(slowing: complex) -> Complexes:
            turn = self.turn * slowing
            near, far = np.cosh(turn), -np.ones_like(turn)
            return np.asarray(np.array([[near, far], [far, near]]) * slowing * np.sinh(self.turn) / np.sinh(turn))

        return np.asarray((matrix(np.sqrt(1 + change)) - matrix(1)) / self.loop)

    def effect(self, matrix: Complexes) -> Complexes:
        """On the traces, of such a gain."""
        (a, b), (c, d) = (self.impedances[:, :, None] * matrix[:, :, None]).sum(axis=1) + np.eye(2)[..., None, None]
        first, second = self.driven
        voltages = np.array([d * first - b * second, a * second - c * first]) / (a * d - b * c)
        return np.asarray(-(self.read * (matrix[:, :, None] * voltages).sum(axis=1)).sum(axis=0))

    def _turns(self, shares: Floats) -> Complexes:
        return np.asarray(np.array([1 - shares, shares])[..., None] * self.turn)
