"""The SNR at receivers, from the signal, their own noise and the network's sources. Powers are in mW/Hz.

Pairs with the same noise at their receivers share a `listener`. `background_db` is each receiver's own noise, and
broadcasts to (draws, listeners, slots, carriers).
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from plcdsl.core.arrays import Complexes, Flags, Floats, Ints
from plcdsl.core.decibels import power_decibels, power_of
from plcdsl.prediction.communication.links import mode_gains_db, whitening


@dataclass(frozen=True, eq=False)
class OneLine:
    """Between resistors."""

    gains_db: Floats  # (draws, pairs, slots, carriers)
    powers: Floats  # (draws, listeners, currents, slots, carriers)
    listeners: Ints  # of each pair

    def snr_db(self, psd_db: Floats, background_db: Floats, audible: Flags) -> Floats:
        """(draws, pairs, modes, slots, carriers), with only some of the sources' currents."""
        noise_db = background_db
        if audible.any():
            noise_db = power_decibels(power_of(background_db) + self.powers.sum(axis=2, where=audible[:, None, None]))
        spare = None if len(audible) else self.gains_db  # without sources this runs once, so it may work in place
        return np.asarray(np.subtract(self.gains_db, _by_pair(noise_db - psd_db, self.listeners), spare))[:, :, None]


@dataclass(frozen=True, eq=False)
class SeveralLines:
    """A source's noise is correlated between the lines, so the modes are those of the whitened channel."""

    s21: Complexes  # (draws, pairs, slots, carriers, outputs, inputs)
    waves: Complexes  # (draws, listeners, slots, carriers, outputs, currents)
    listeners: Ints

    @cached_property
    def powers(self) -> Floats:
        """As those of `OneLine`, in the mean over the lines."""
        return np.asarray(np.moveaxis((abs(self.waves) ** 2).mean(axis=-2), -1, 2))

    def snr_db(self, psd_db: Floats, background_db: Floats, audible: Flags) -> Floats:
        s21 = self.s21
        if audible.any():
            relative = self.waves[..., audible] / np.sqrt(power_of(background_db))[..., None, None]
            s21 = whitening(relative)[:, self.listeners] @ s21
        return np.moveaxis(mode_gains_db(s21) - _by_pair(background_db - psd_db, self.listeners)[..., None], -1, 2)


Reception = OneLine | SeveralLines


def _by_pair(levels: Floats, listeners: Ints) -> Floats:
    return levels if levels.shape[1] == 1 else levels.take(listeners, axis=1)
