"""The noise of a measurement that no fit has seen is taken to be like that of the fitted ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.core.space import Space

# Each unknown of a measurement's noise, with those of a fitted measurement that may replace it.
SUBSTITUTES = {
    "noise": ("noise",),
    "phase_noise": ("phase_noise", "noise"),
    "nu": ("nu",),
    "noise_floor": ("noise_floor",),
    "reflection_floor": ("reflection_floor", "noise_floor"),
}


def borrow_noise(
    space: Space, x: Floats, unseen: Sequence[str], fitted: Sequence[str], draws: Mapping[str, Floats]
) -> list[str]:
    """Fills the noise columns of `x` from each fitted measurement's `draws` in turn, and returns their names."""
    columns = {space.names[column]: column for column in np.flatnonzero(space.with_role("noise"))}
    filled = []
    for figure, substitutes in SUBSTITUTES.items():
        found = (next((draws[f"{m}.{s}"] for s in substitutes if f"{m}.{s}" in draws), None) for m in fitted)
        fitted_draws = [own for own in found if own is not None]
        for name in (f"{measurement}.{figure}" for measurement in unseen):
            if fitted_draws and name in columns:
                x[:, columns[name]] = np.array(fitted_draws)[np.arange(len(x)) % len(fitted_draws), np.arange(len(x))]
                filled.append(name)
    return filled
