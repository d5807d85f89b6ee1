"""What was read, as one long vector. Phases are data of their own, in decibels at 8.686 to the radian.

Most readings with a phase are compared with the model as complex numbers, since decibels and degrees are the wrong
scale near a null. A reading m and a prediction S then leave the residual 8.686 (m − S) / s, turned so that its real
part lies along m. The scale s is the level of the trace around that frequency. Away from nulls, the two parts are thus
the errors in magnitude and in phase.
"""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Self

import numpy as np
from scipy.ndimage import uniform_filter1d

from plcdsl.core.arrays import Complexes, Flags, Floats, Ints
from plcdsl.core.decibels import DB_PER_NEPER, TURN_DB
from plcdsl.network.records import REFLECTIONS, Quantity

SURROUNDINGS = 0.04  # of a trace's points, over which its level is taken: a little wider than a notch
FEWEST_AROUND = 3


@dataclass(frozen=True)
class Series:
    """One curve over frequency. Indices count from 0; `slot` is None for the mean over slots."""

    measurement: str
    scenario: str | None
    quantity: Quantity
    transmitter: str
    receiver: str | None
    output: int
    input: int
    slot: int | None
    phase: bool
    ripple_db: float = 0.0  # of an SNR, as in its `Levels`

    @property
    def is_reflection(self) -> bool:
        return self.quantity in REFLECTIONS


@dataclass(frozen=True, eq=False)
class Data:
    """An entry in each array for each datum. Complex readings have their magnitudes and their phases in one order."""

    measured: Floats  # no lower than the floor
    frequency: Floats
    series: Ints
    noise: Ints  # which of the likelihood's levels applies
    phase: Flags
    censored: Flags  # it says only that the response lies under it, as under a stated floor, or else over it
    saturated: Flags  # those of the censored that it lies over
    rounding: Floats  # the variance that it has from being rounded
    height: Floats  # |m| / s for a complex reading, and 0 for one that is compared in decibels

    @property
    def scored(self) -> Flags:
        """The magnitudes above the floor, which the figures of a fit are taken over."""
        return ~self.phase & ~self.censored

    @property
    def scales(self) -> Floats:
        """What a small error of 1 dB leaves in each residual."""
        return np.where(self.height > 0, self.height, 1)

    def __len__(self) -> int:
        return len(self.measured)

    def __getitem__(self, kept: Ints | Flags | slice) -> Self:
        return type(self)(*(getattr(self, field.name)[kept] for field in fields(self)))

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    @cached_property
    def pairs(self) -> tuple[Ints, Ints]:
        """Where the two parts of each complex reading lie."""
        return np.flatnonzero((self.height > 0) & ~self.phase), np.flatnonzero((self.height > 0) & self.phase)

    @cached_property
    def by_series(self) -> dict[int, Ints]:
        """Where each curve's data lie."""
        order = np.argsort(self.series, kind="stable")
        curves, starts = np.unique(self.series[order], return_index=True)
        return dict(zip(curves.tolist(), np.split(order, starts[1:]), strict=False))

    @cached_property
    def frames(self) -> Complexes:
        """For each complex reading, the factor that turns a value into the two parts of a residual."""
        along, across = self.pairs
        logarithms = (self.measured[along] + 1j * self.measured[across]) / DB_PER_NEPER
        return np.asarray(DB_PER_NEPER * self.height[along] * np.exp(-logarithms))

    def differences(self, predicted: Floats) -> Floats:
        """Measured less predicted in decibels, in place.

        Phases wrap. A prediction beyond a censored reading is right.
        """
        differences = np.subtract(self.measured, predicted, out=predicted)
        phases, censored = self._special
        if len(phases):
            differences[..., phases] -= TURN_DB * np.rint(differences[..., phases] / TURN_DB)
        if len(censored):
            sides = np.where(self.saturated[censored], -1, 1)
            differences[..., censored] = sides * np.minimum(sides * differences[..., censored], 0)
        return differences

    def residuals(self, predicted: Floats) -> Floats:
        """Of predictions in decibels, in place."""
        residuals, (along, across) = self.differences(predicted), self.pairs
        if len(along):
            ratios = np.exp((residuals[..., along] + 1j * residuals[..., across]) / -DB_PER_NEPER)
            parts = DB_PER_NEPER * self.height[along] * (1 - ratios)
            residuals[..., along], residuals[..., across] = parts.real, parts.imag
        return residuals

    @cached_property
    def _special(self) -> tuple[Ints, Ints]:
        return np.flatnonzero(self.phase), np.flatnonzero(self.censored)


def heights(magnitude_db: Floats, series: Ints, is_reflection: bool) -> Floats:
    """|m| / s. The scale of a reflection is 1, that of a total one, since its errors do not shrink with it."""
    sizes = 10 ** (magnitude_db / 20)
    for curve in () if is_reflection else np.unique(series):
        own = sizes[series == curve]
        around = max(FEWEST_AROUND, round(SURROUNDINGS * len(own) / 2) * 2 + 1)
        sizes[series == curve] = own / np.maximum(uniform_filter1d(own, around, mode="nearest"), own / around)
    return sizes
