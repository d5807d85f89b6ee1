"""The correction itself: for each draw, complex curves δ that are linear between some knots of frequency.

An element's admittances are multiplied by exp δ, and so is a transmission. A reflection has δ added. The curves of
elements and channels hold in all scenarios. Where several traces measure one channel, each also has a curve of its own,
which takes what they do not share. A curve that nobody measured is a draw of the size that its kind was found to have.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from plcdsl.core.arrays import Complexes, Flags, Floats, Ints
from plcdsl.core.decibels import DB_PER_NEPER, LEAST_AMPLITUDE
from plcdsl.problem.data import Series
from plcdsl.problem.problem import Problem

ELEMENT, TRANSMISSION, REFLECTION = "element", "transmission", "reflection"
OWN = "own_"  # before a kind, for the curve of one trace
DISGUISED = "disguised"  # on all channels and on no reading: what the fit may have taken for a coupler


def element_name(path: str) -> str:
    return f"{ELEMENT} {path}"


def channel_name(transmitter: str, receiver: str) -> str:
    """A name is a kind and a place. The network is reciprocal, so both ways are one."""
    return " ".join([TRANSMISSION, *sorted((transmitter, receiver))])


def names_of(series: Series) -> tuple[str, str]:
    """Of the curve that the trace shares, and of its own."""
    ports = series.transmitter, series.receiver or ""
    shared = channel_name(*ports)
    if series.is_reflection:
        shared = " ".join([REFLECTION, *(ports if series.quantity == "S11" else ports[::-1])]).strip()
    return shared, f"{OWN}{shared} {series.measurement} {series.output} {series.input} {series.slot}"


def kind_of(name: str) -> str:
    return name.partition(" ")[0]


@dataclass(frozen=True, eq=False)
class Correction:
    knots: Floats
    curves: Mapping[str, Complexes]  # (draws, knots), by name; under the name of a kind, that for all others of it

    def __getitem__(self, draws: Ints | slice) -> Self:
        return type(self)(self.knots, {name: curve[draws] for name, curve in self.curves.items()})

    @cached_property
    def elements(self) -> tuple[str, ...]:
        return tuple(name.partition(" ")[2] for name in self.curves if kind_of(name) == ELEMENT)

    def at(self, name: str, frequencies: Floats) -> Complexes:
        """(draws, frequencies). Beyond the knots, nobody measured."""
        below, share = between(self.knots, frequencies)
        values = np.zeros((len(next(iter(self.curves.values()))), len(frequencies)), complex)
        is_known = (name in self.curves) & (self.knots[0] <= frequencies) & (frequencies <= self.knots[-1])
        for curve, where in ((self.curves.get(name), is_known), (self.curves.get(kind_of(name)), ~is_known)):
            if curve is not None:
                above = np.minimum(below[where] + 1, len(self.knots) - 1)
                values[:, where] = curve[:, below[where]] * (1 - share[where]) + curve[:, above] * share[where]
        return values

    def factors(self, draw: int, frequencies: Floats) -> dict[str, Complexes]:
        """On the admittances of each element, as the solver takes them."""
        curves = {path: self.curves[element_name(path)][draw] for path in self.elements}
        return {path: np.exp(np.interp(frequencies, self.knots, curve, 0, 0)) for path, curve in curves.items()}

    def channel(self, transmitter: str, receiver: str) -> str:
        """The name of the curve that serves a pair of ports."""
        name = channel_name(transmitter, receiver)
        return name if name in self.curves else TRANSMISSION

    def on_channel(self, name: str, frequencies: Floats) -> Complexes:
        """ln of the factor on a transmission, in any scenario."""
        return self.at(name, frequencies) + self.at(OWN + TRANSMISSION, frequencies) + self.at(DISGUISED, frequencies)

    def applied(self, problem: Problem, predicted: Floats) -> Floats:
        """The curves of channels and traces, on a batch of predictions in decibels. It works in place."""
        data, (along, across) = problem.data, problem.data.pairs
        shifts = np.empty(predicted.shape, complex)
        for series, rows in data.by_series.items():
            shifts[:, rows] = sum(self.at(name, data.frequency[rows]) for name in names_of(problem.series[series]))
        added = is_added(problem)
        along, across = along[added[along]], across[added[along]]
        values = np.exp((predicted[:, along] + 1j * predicted[:, across]) / DB_PER_NEPER) + shifts[:, along]
        predicted += DB_PER_NEPER * np.where(data.phase, shifts.imag, shifts.real)
        predicted[:, along] = DB_PER_NEPER * np.log(np.maximum(abs(values), LEAST_AMPLITUDE))
        predicted[:, across] = DB_PER_NEPER * np.angle(values)
        return predicted


def is_added(problem: Problem) -> Flags:
    """The data to which δ is added. A reflection that is only known in decibels is multiplied instead."""
    return np.asarray(problem.reflections & (problem.data.height > 0))


def between(knots: Floats, frequencies: Floats) -> tuple[Ints, Floats]:
    """The knot below each frequency, and how far it is from there to the next."""
    place = np.interp(frequencies, knots, np.arange(len(knots)))
    below = np.minimum(place.astype(np.int64), max(len(knots) - 2, 0))
    return below, place - below


def predict(problem: Problem, x: Floats, types: Ints, correction: Correction | None) -> Floats:
    """`Problem.predict`, with each draw's correction."""
    if correction is None:
        return problem.predict(x, types)
    return correction.applied(problem, problem.corrected(correction.factors).predict(x, types))
