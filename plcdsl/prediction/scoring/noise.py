"""The noise of a measurement that no fit has seen is taken to be like that of the fitted ones."""

from collections.abc import Mapping, Sequence

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.core.space import Space

# A measurement's own figures, each with those that may stand in for it.
STAND_INS = {
    "noise": ("noise",),
    "phase_noise": ("phase_noise", "noise"),
    "nu": ("nu",),
    "noise_floor": ("noise_floor",),
}


def borrow_noise(
    space: Space, x: Floats, unseen: Sequence[str], fitted: Sequence[str], draws: Mapping[str, Floats]
) -> list[str]:
    """Fills in columns of `x` from the `draws` of the fitted measurements, which take turns. Gives their names."""
    columns = {space.names[column]: column for column in np.flatnonzero(space.with_role("noise"))}
    filled = []
    for figure, stand_ins in STAND_INS.items():
        offers = (next((draws[f"{m}.{s}"] for s in stand_ins if f"{m}.{s}" in draws), None) for m in fitted)
        lenders = [offer for offer in offers if offer is not None]
        for name in (f"{measurement}.{figure}" for measurement in unseen):
            if lenders and name in columns:
                x[:, columns[name]] = np.array(lenders)[np.arange(len(x)) % len(lenders), np.arange(len(x))]
                filled.append(name)
    return filled
