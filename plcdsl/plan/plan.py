"""The evaluation plan: flat arrays, with no names and no graph."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from plcdsl.core.arrays import Complexes, Floats, Ints
from plcdsl.plan.tape import Program


class Ragged(NamedTuple):
    """Lists of pairs. List k is `pairs[starts[k] : starts[k + 1]]`."""

    starts: Ints
    pairs: Ints


class Products(NamedTuple):
    """Derivatives of magnitudes as sums of products, which the solver forms from the factors that the tape gives.

    A factor goes by its place among the `factors`, and a column by its place among those of the plan.
    """

    factors: Ints  # (factors, 2, 2): the real and the imaginary part, as results; first the variables of each drive
    variables: int  # of a drive
    ends: Ints  # (responses, 3): the output's drive, the input's, and the factor that weighs their products
    signals: Ragged  # sums of a variable times a factor
    changes: Ragged  # sums of one signal of the output's drive times another of the input's
    slopes: Ragged  # for each change: a column, and the factor by which it acts there
    direct: Ints  # (terms, 3): a column, a response, and a factor that adds to their derivative as it is


@dataclass(frozen=True, eq=False)
class Plan:
    """A response is one output and input of one channel."""

    program: Program
    tables: Complexes  # (functions, frequencies); the first is the frequency itself
    times: Floats
    sizes: Ints  # how many responses each channel has
    columns: Ints  # the unknowns that the responses depend on
    choices: Ints  # likewise
    # Each result is the real part of a product, so these are (responses, 2): a value and its weight.
    real: Ints
    imaginary: Ints
    magnitude: Ints  # in decibels
    phase: Ints  # in decibels too, at 8.686 to the radian
    # (columns, responses, 3): a value, and its weights for magnitude and for phase. The unknowns' columns are followed
    # by two for each curve: its real and its imaginary part, at the response's own frequency.
    derivatives: Ints | Products | None
    curves: Mapping[str, int]  # the row of `tables` that holds each

    @property
    def frequencies(self) -> Floats:
        return np.asarray(self.tables[0].real)

    @property
    def responses(self) -> int:
        return len(self.real)

    @property
    def rows(self) -> int:
        return self.responses * len(self.times) * int(self.tables.shape[1])

    def at(self, frequencies: Ints) -> Self:
        """The same plan on some of its frequencies, given by index."""
        return replace(self, tables=self.tables[:, frequencies])
