"""Tables and draws as xarray data."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from plcdsl.core.space import Space
from plcdsl.inference.belief import Belief
from plcdsl.results.records import CURVE_KEYS, Table
from plcdsl.storage.posterior import posterior_variables

if TYPE_CHECKING:
    from xarray import Dataset

# The headings of columns that place a row, in the order of the dimensions that they become.
PLACES = (*CURVE_KEYS, "modem", "source", "name", "type", "iteration", "frequency_hz", "delay_s")
MOST_GAPS = 10_000_000


def table_dataset(table: Table, study: Sequence[str] = ()) -> "Dataset":
    """Each placing column is a dimension, those of a `study` first. Data that fill no grid lie along `row` instead."""
    import pandas as pd
    import xarray as xr

    places = {heading: np.asarray(table[heading]) for heading in (*study, *PLACES) if heading in table}
    figures = {heading: np.asarray(column) for heading, column in table.items() if heading not in places}
    if not places:
        return xr.Dataset({heading: ("row", column) for heading, column in figures.items()})
    codes, labels = zip(
        *(pd.factorize(column, sort=column.dtype.kind != "U") for column in places.values()), strict=True
    )
    shape, rows = tuple(map(len, labels)), len(codes[0])
    if "measurement" not in places and rows and math.prod(shape) <= rows + MOST_GAPS:
        cells = np.asarray(np.ravel_multi_index(codes, shape))
        if np.bincount(cells).max() == 1:
            grids = {heading: (tuple(places), _grid(column, cells, shape)) for heading, column in figures.items()}
            return xr.Dataset(grids, dict(zip(places, labels, strict=True)))
    along = [{heading: ("row", column) for heading, column in part.items()} for part in (figures, places)]
    return xr.Dataset(*along)


def _grid(column: NDArray[Any], cells: NDArray[np.intp], shape: tuple[int, ...]) -> NDArray[Any]:
    """A cell without a row is NaN, among texts too."""
    if len(cells) == math.prod(shape):
        grid = np.empty(shape, column.dtype)
    else:
        grid = np.full(shape, np.nan, object if column.dtype.kind == "U" else float)
    grid.flat[cells] = column
    return grid


def posterior_dataset(space: Space, belief: Belief) -> "Dataset":
    """As in `posterior.nc`."""
    import xarray as xr

    variables = {name: tuple(variable) for name, *variable in posterior_variables(space, belief)}
    return xr.Dataset(variables, {"chain": [0], "draw": np.arange(len(belief.x))})
