"""All that inference sees: unknowns, data, and a way from one to the other. Pure, and can be pickled."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from plcdsl.core.arrays import Complexes, Flags, Floats, Ints, Reals, by_weight, evenly
from plcdsl.core.curves import Curves
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.core.space import Space
from plcdsl.problem.data import Data, Series
from plcdsl.problem.free_curves import FreeCurves
from plcdsl.problem.grids import Grid, grids_of
from plcdsl.problem.likelihood import Likelihood
from plcdsl.problem.observation import Observation
from plcdsl.problem.structure import Part, Structure
from plcdsl.solver.compiled import compiled
from plcdsl.solver.lanes import LANES
from plcdsl.solver.threads import chunks, cores, in_parallel

CACHED_VALUES = 160_000  # residuals that are worked on at a time, so that they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Problem:
    """`x` spans the whole space, in SI units: (samples, unknowns) for a batch and (unknowns,) for derivatives.

    `types` is (samples, choices), or (choices,) for all alike. Batches run on all cores. The `curves` have a draw for
    each sample, or one for all.
    """

    space: Space
    observations: tuple[Observation, ...]
    likelihood: Likelihood  # of the observations' data, one after another
    series: tuple[Series, ...]
    structure: Structure
    held: Flags  # unknowns that a fit must leave alone
    anchor: Floats  # and their values
    held_types: Ints | None = None  # the types, if a search has settled them
    unsettled: tuple[int, ...] = ()  # the choices that it left open
    free_curves: FreeCurves | None = None  # those among its unknowns

    @property
    def data(self) -> Data:
        return self.likelihood.data

    @property
    def work(self) -> int:
        """The number of a sweep's data that would cost as much. A mean over a band is solved on all its carriers."""
        return sum(part.solver.plan.rows if part.is_mean_over_band else len(part) for part in self.observations)

    @property
    def measurement_names(self) -> NDArray[np.str_]:
        """Of each datum."""
        return np.array([series.measurement for series in self.series])[self.data.series]

    @property
    def reflections(self) -> Flags:
        """Which data are those of a reflection."""
        return np.array([series.is_reflection for series in self.series])[self.data.series]

    def holding(self, held: Flags, x: Floats) -> Self:
        return replace(self, held=held, anchor=x)

    def with_types(self, types: Ints, unsettled: tuple[int, ...] = ()) -> Self:
        return replace(self, held_types=types, unsettled=unsettled)

    def with_curves_of(self, other: "Problem") -> Self:
        """The same unknowns, held as they are here, with the other's curves. It has the same measurements."""
        curves = {name: getattr(other, name) for name in ("observations", "likelihood", "series", "structure")}
        return replace(self, free_curves=other.free_curves, **curves)

    def only(self, kept: Flags | Ints) -> Self:
        """The problem with some of its data, by flags or by rising indices. A complex reading goes or stays whole."""
        kept = np.flatnonzero(kept) if kept.dtype == bool else kept
        runs = (
            (part, kept[slice(*np.searchsorted(kept, (at.start, at.stop)))] - at.start) for part, at, _ in self._parts
        )
        observations = tuple(part.only(own) for part, own in runs if len(own))
        return replace(self, observations=observations, likelihood=replace(self.likelihood, data=self.data[kept]))

    def thinned(self, top: float, points: int, importance: Floats | None = None) -> Flags:
        """The data up to this frequency, on at most so many frequencies of each observation.

        They are spread evenly, or else the more densely the greater the data's `importance`.
        """
        kept = np.zeros(len(self.data), bool)
        for _, rows, data in self._parts:
            frequencies, at = np.unique(data.frequency, return_inverse=True)
            below = int(np.sum(frequencies <= top))
            weights = None if importance is None else np.bincount(at, importance[rows])[:below].astype(float)
            kept[rows] = np.isin(at, evenly(below, points) if weights is None else by_weight(weights, points))
        return kept

    def resolved(self, points: int = 0) -> Self:
        """With a long sweep thinned to the knots of the curves, which have no finer features, or else to `points`."""
        seen = self.thinned(np.inf, len(self.free_curves.knots) if self.free_curves else points)
        return self if seen.all() else self.only(seen)

    @property
    def first_types(self) -> Ints:
        """Those that a fit starts from."""
        return self.space.nominal_types if self.held_types is None else self.held_types

    @cached_property
    def touched(self) -> Flags:
        """The unknowns that the likelihood depends on, under some types."""
        flags, columns = np.zeros(len(self.space.unknowns), bool), self.likelihood.columns
        flags[columns[columns >= 0]] = True
        for observation in self.observations:
            flags[observation.solver.plan.columns] = True
        return flags

    @cached_property
    def choices(self) -> Ints:
        """The choices that the likelihood depends on."""
        return np.unique(np.concatenate([observation.solver.plan.choices for observation in self.observations]))

    @property
    def open_choices(self) -> Ints:
        """Those that a search may change. Where the types are settled, the switches are still open."""
        if self.held_types is None:
            return self.choices
        return self.choices[~self.space.typed[self.choices] | np.isin(self.choices, self.unsettled)]

    @property
    def parts_of_open_order(self) -> list[Part]:
        """Those with a switch that the data may set: appliances that have kept their circuits."""
        switches = {choice for choice in self.choices.tolist() if self.space.choices[choice].is_switch}
        return [part for part in self.structure.all_parts if switches.intersection(part.choices)]

    @cached_property
    def grids(self) -> list[Grid]:
        return grids_of(self.data, self.series)

    @cached_property
    def leeway(self) -> Floats:
        """For each datum, the variance of errors that it shares with its neighbours, but that are no misfit.

        They come from rounding, and from the ripple of a noise that is unknown.
        """
        return np.asarray(
            self.data.rounding + np.array([each.ripple_db for each in self.series])[self.data.series] ** 2
        )

    def free(self, types: Ints) -> Flags:
        """What a fit varies under these types, noise levels included."""
        return self.touched & ~self.held & self.space.active(types)

    def fitted_columns(self, types: Ints) -> Ints:
        """The free unknowns but for the noise levels: those that a prediction depends on."""
        return np.flatnonzero(self.free(types) & ~self.space.with_role("noise"))

    def predict(self, x: Floats, types: Ints, curves: Curves | None = None) -> Floats:
        """(samples, data), in dB."""
        return np.asarray(_joined([observation.predict(x, types, curves) for observation in self.observations]), float)

    def residuals(self, x: Floats, types: Ints, curves: Curves | None = None) -> Floats:
        """(samples, data), as `Data` defines them."""
        return np.asarray(_joined(list(self._residuals(x, types, curves))), float)

    def blended_residuals(self, x: Floats, types: Ints, curves: Curves | None = None) -> Floats:
        """The same, but quicker for a large batch in which hardly two samples have the same types."""
        return self._blended.residuals(np.hstack([x, types]), self.first_types, curves)

    def jacobian(
        self,
        x: Floats,
        types: Ints,
        columns: Ints,
        dtype: DTypeLike = float,
        residuals: Floats | None = None,
        curves: Curves | None = None,
    ) -> Reals:
        """(columns, data): exact derivatives of what the residuals subtract. Those at `x` save an evaluation.

        Columns beyond the space are those of the `curves`, as the solver has them.
        """
        residuals = self.residuals(x[None], types, curves)[0] if residuals is None else residuals
        if len(self.observations) == 1 and self.observations[0].is_whole and not len(self.data.frames):
            return self.observations[0].jacobian(x, types, columns, dtype, curves)
        derivatives = np.empty((len(columns), len(self.data)), dtype)
        for part, rows, data in self._parts:
            logarithmic = part.jacobian(x, types, columns, dtype, curves)
            if len(data.frames):
                along, across = np.split(residuals[rows] / DB_PER_NEPER, 2)
                turns = (data.height[: len(along)] - along).astype(dtype), (-across).astype(dtype)
                _turn(logarithmic, part.picks, *turns, derivatives, rows.start)
            else:
                derivatives[:, rows] = logarithmic.take(part.picks, axis=1)
        return derivatives

    def log_likelihood(self, x: Floats, types: Ints) -> Floats:
        """(samples,), and −∞ for a draw that has no value."""

        def part(samples: slice) -> Floats:
            residuals = self.residuals(x[samples], types if types.ndim == 1 else types[samples])
            return self.likelihood.score(residuals, x[samples])

        size = max(1, CACHED_VALUES // len(self.data))
        size = max(size, LANES) if size > LANES // 4 else size
        if len(x) * len(self.data) > CACHED_VALUES // 4:
            size = min(size, -(-len(x) // cores()))
        return np.concatenate([np.empty(0), *in_parallel(part, chunks(len(x), size))])

    def gradient(self, x: Floats, types: Ints) -> tuple[float, Floats]:
        """One point's log-likelihood, and its derivative in each unknown; 0 for those that are not free."""
        (residuals,), free = self.residuals(x[None], types), self.free(types)
        columns = np.flatnonzero(free & ~self.space.with_role("noise"))
        gradient, whitened = self.likelihood.gradient(residuals, x), self.likelihood.whiten(residuals, x)
        gradient[columns] += self.jacobian(x, types, columns, float, residuals) @ (whitened.roots * whitened.residuals)
        return float(self.likelihood.score(residuals[None], x)[0]), gradient * free

    def _residuals(self, x: Floats, types: Ints, curves: Curves | None) -> Iterator[Floats]:
        for part, _, data in self._parts:
            if len(data.frames):
                yield _compared(part.values(x, types, curves), data.frames, data.height)
            else:
                yield data.differences(part.predict(x, types, curves))

    @cached_property
    def _blended(self) -> "Problem":
        return replace(self, observations=tuple(part.blended(len(self.space.unknowns)) for part in self.observations))

    @cached_property
    def _parts(self) -> list[tuple[Observation, slice, Data]]:
        """Each observation with its run of the data, which are all complex or all in decibels."""
        ends = np.cumsum([len(part) for part in self.observations]).tolist()
        runs = map(slice, [0, *ends], ends)
        return [(part, rows, self.data[rows]) for part, rows in zip(self.observations, runs, strict=False)]


def _joined(parts: list[Floats]) -> Floats:
    return parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)


@compiled
def _compared(values: Complexes, frames: Complexes, height: Floats) -> Floats:
    count = len(frames)
    residuals = np.empty((len(values), 2 * count))
    for sample in range(len(values)):
        for k in range(count):
            turned = values[sample, k] * frames[k]
            residuals[sample, k], residuals[sample, count + k] = DB_PER_NEPER * height[k] - turned.real, -turned.imag
    return residuals


@compiled
def _turn(logarithmic: Reals, picks: Ints, real: Reals, imaginary: Reals, derivatives: Reals, first: int) -> None:
    """dS = S · d ln S, where S in the frame of each reading is given by its two parts."""
    count, apart = len(real), np.uint64(logarithmic.shape[1] // 2)
    for column in range(len(logarithmic)):
        row, along, across = logarithmic[column], derivatives[column, first:], derivatives[column, first + count :]
        for k in range(count):
            magnitude, phase = row[np.uint64(picks[k])], row[np.uint64(picks[k]) + apart]
            along[k] = real[k] * magnitude - imaginary[k] * phase
            across[k] = real[k] * phase + imaginary[k] * magnitude
