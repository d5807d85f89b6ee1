"""What format versions 1 and 2 kept of a model's discrepancy, as today's curves."""

from typing import Any

import numpy as np
from scipy.special import ndtri

from plcdsl.core.curves import OWN, TRANSMISSION, Curves
from plcdsl.core.decibels import DB_PER_NEPER


def correction_as_curves(file: Any, draws: int) -> Curves | None:
    """From an open `posterior.nc`."""
    if "correction" in file:
        group = file["correction"]
        parts = zip(group["curve"].asstr()[()], group["delta"][()], strict=True)
        curves = {name: real + 1j * imaginary for name, (real, imaginary) in parts}
        if (disguised := curves.pop("disguised", None)) is not None:  # a further factor on every channel
            curves[OWN + TRANSMISSION] = curves.get(OWN + TRANSMISSION, 0) + disguised
        return Curves.of(group["frequency_hz"][()], curves)
    facts = file["posterior"].attrs
    if "discrepancy_db" not in facts:
        return None
    # Version 1 kept only the misfit's size by frequency, which is that of a channel that nobody measured.
    scores = ndtri((np.random.default_rng(0).permutation(draws)[:, None] + 0.5) / draws)
    return Curves.of(facts["discrepancy_hz"], {TRANSMISSION: scores * facts["discrepancy_db"] / DB_PER_NEPER + 0j})
