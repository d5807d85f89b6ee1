"""Random numbers that depend on a seed and a name alone, so that edits elsewhere in a netlist do not change them."""

import hashlib

import numpy as np


def generator(seed: int, name: str) -> np.random.Generator:
    return np.random.default_rng(_digest(seed, name))


def uniform(seed: int, name: str) -> float:
    """One draw from [0, 1)."""
    return _digest(seed, name) % 2**53 / 2**53


def _digest(seed: int, name: str) -> int:
    return int.from_bytes(hashlib.sha256(f"{seed} {name}".encode()).digest())
