"""A nodal solver in plain NumPy and SciPy, for truths that owe nothing to the product, and an analyser that reads them.

A node's variables are its wires' voltages against the last wire. Every matrix has a leading axis of frequencies.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import splu

PORT_OHMS = 50.0
DB_PER_NEPER = 20 / np.log(10)


@dataclass(frozen=True)
class Block:
    """A part's admittances among these wires at each of these nodes."""

    ends: tuple[str, ...]
    wires: tuple[int, ...]
    admittances: np.ndarray


@dataclass
class Mains:
    frequencies: np.ndarray
    wires: int  # L and N; L, N and PE; or three phases, N and PE
    blocks: list[Block] = field(default_factory=list)
    lines: dict[tuple[str, str], tuple[np.ndarray, np.ndarray, float]] = field(default_factory=dict)  # as laid
    subset: tuple[int, ...] = ()  # see `on`

    def on(self, *wires: int) -> "Mains":
        """The same network, for adding parts that have only these wires and the earth. Wires count from 0."""
        return replace(self, wires=len(wires) + 1, subset=wires)

    @property
    def s(self) -> np.ndarray:
        return 2j * np.pi * self.frequencies

    @property
    def live_to_neutral(self) -> np.ndarray:
        return np.array([1.0, -1.0])[: self.wires - 1]

    def line(self, start: str, end: str, z: np.ndarray, y: np.ndarray, metres: float) -> None:
        """From the loops' impedance and admittance matrices for each metre."""
        self.lines[start, end] = z, y, metres
        squares, modes = np.linalg.eig(y @ z)
        gamma, back = np.sqrt(squares)[:, None, :], np.linalg.solve(modes, y)
        near = modes / (gamma * np.tanh(gamma * metres)) @ back
        far = modes / (gamma * np.sinh(gamma * metres)) @ back
        self._add((start, end), np.block([[near, -far], [-far, near]]))

    def series(self, start: str, end: str, live: np.ndarray, neutral: np.ndarray, mutual: np.ndarray = 0) -> None:
        """Impedances in live and neutral, and that between them. The earth goes straight through."""
        live, neutral, mutual, _ = np.broadcast_arrays(live, neutral, mutual, self.s)
        z = matrices([[live, mutual], [mutual, neutral]] if self.wires == 3 else [[live + neutral - 2 * mutual]])
        self.coupled(start, end, z)

    def coupled(self, start: str, end: str, z: np.ndarray) -> None:
        """A matrix of impedances in all wires but the last."""
        y = np.linalg.inv(z)
        self._add((start, end), np.block([[y, -y], [-y, y]]))

    def across(self, node: str, z: np.ndarray) -> None:
        self._shunt(node, self.live_to_neutral, z)

    def to_earth(self, node: str, *impedances: np.ndarray) -> None:
        """One from each other wire. With two wires there is no earth, and these are left out."""
        if self.wires > 2:
            for pattern, z in zip(np.eye(self.wires - 1), impedances, strict=True):
                self._shunt(node, pattern, z)

    def _shunt(self, node: str, pattern: np.ndarray, z: np.ndarray) -> None:
        self._add((node,), np.outer(pattern, pattern) / np.broadcast_to(z, self.s.shape)[:, None, None])

    def _add(self, ends: tuple[str, ...], admittances: np.ndarray) -> None:
        self.blocks.append(Block(ends, self.subset or tuple(range(self.wires - 1)), admittances))

    def scattering(self, first: str, second: str) -> np.ndarray:
        return self.two_ports([(first, second)])[0]

    def two_ports(self, pairs: Sequence[tuple[str, str]]) -> list[np.ndarray]:
        """Each pair's S, with only its own two ports plugged in: S = (Z + R)⁻¹ (Z − R)."""
        nodes = sorted({node for pair in pairs for node in pair})
        impedances, own = self._impedances(nodes), PORT_OHMS * np.eye(2)
        places = (np.array([nodes.index(node) for node in pair]) for pair in pairs)
        return [np.linalg.solve(z + own, z - own) for z in (impedances[:, at[:, None], at] for at in places)]

    def _impedances(self, nodes: Sequence[str]) -> np.ndarray:
        """Z among open ports at these nodes. A port lies between its node's first phase and neutral."""
        variables: dict[tuple[str, int], int] = {}
        rows, columns = [], []
        for block in self.blocks:
            own = [variables.setdefault((node, wire), len(variables)) for node in block.ends for wire in block.wires]
            rows += np.repeat(own, len(own)).tolist()
            columns += own * len(own)
        ports = np.zeros((len(variables), len(nodes)), complex)
        for port, node in zip(ports.T, nodes, strict=True):
            wires = [variables[node, wire] for wire in range(self.wires) if (node, wire) in variables]
            port[wires[-1]] = -1
            port[wires[0]] = 1  # With two wires, neutral is the reference and this is the only variable.
        entries = np.hstack([block.admittances.reshape(len(self.s), -1) for block in self.blocks])
        places = np.array(rows), np.array(columns)
        return np.array([ports.T @ splu(csc_array((nodal, places))).solve(ports) for nodal in entries])

    def write_truth(
        self, path: Path, channels: Sequence[tuple[str, str]], prefixes: tuple[str, str] = ("", "")
    ) -> None:
        """H of each channel, which is half of S21. The prefixes turn a node's name into its ports' names."""
        lines = ["frequency_hz,transmitter,receiver,magnitude_db"]
        for (start, end), scattering in zip(channels, self.two_ports(channels), strict=True):
            ports, levels = f"{prefixes[0]}{start},{prefixes[1]}{end}", decibels(scattering[:, 1, 0] / 2)
            lines += [f"{hertz:.0f},{ports},{level:.4f}" for hertz, level in zip(self.frequencies, levels, strict=True)]
        path.write_text("\n".join([*lines, ""]), "utf-8")


def matrices(rows: list[list[np.ndarray]]) -> np.ndarray:
    return np.moveaxis(np.array(rows), -1, 0)


def parallel(*impedances: np.ndarray) -> np.ndarray:
    return 1 / sum(1 / z for z in impedances)


def decibels(values: np.ndarray) -> np.ndarray:
    return 20 * np.log10(abs(values))


def loguniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def through(first: np.ndarray, network: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A two-port as it looks through a coupler at each end. A coupler's port 1 faces the analyser."""
    outer, inward, outward, inner = (
        np.stack([first[:, i, k], second[:, i, k]], axis=-1)[:, None, :] * np.eye(2)
        for i, k in ((0, 0), (1, 0), (0, 1), (1, 1))
    )
    return outer + outward @ network @ np.linalg.solve(np.eye(2) - inner @ network, inward)


def noisy(rng: np.random.Generator, exact: np.ndarray, noise_db: float, floor_db: float = -np.inf) -> np.ndarray:
    """Complex noise: `noise_db` in magnitude and as much in phase, and an added part whose rms is the floor."""
    relative, added = rng.normal(size=(2, *exact.shape)) + 1j * rng.normal(size=(2, *exact.shape))
    return exact * (1 + relative * noise_db / DB_PER_NEPER) + added * 10 ** (floor_db / 20) / np.sqrt(2)


def write_two_port(path: Path, frequencies: np.ndarray, scattering: np.ndarray) -> None:
    entries = np.ascontiguousarray(scattering.swapaxes(1, 2)).reshape(-1, 4)  # S11, S21, S12, S22
    table = np.column_stack([frequencies, entries.view(float)])
    np.savetxt(path, table, "%.10g", header=f"Hz S RI R {PORT_OHMS:g}")
