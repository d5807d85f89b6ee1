"""Tables as curves, rows or columns, thinned to the room that the page has for them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from plcdsl.core.arrays import Floats, Ints, evenly
from plcdsl.results.records import CURVE_KEYS, Coded, Column, Table

FEWEST_POINTS, MOST_POINTS = 100, 2400  # of a thinned curve
LEAST_GAP = 1.5  # in spacings of the carriers: more than rounding, and less than one that is left out

# For each table: its abscissa, and the columns whose peaks and notches must survive.
FAMILIES = {
    "transfer": ("frequency_hz", ["magnitude_db"]),
    "fit": ("frequency_hz", ["measured_db", "fitted_db", "residual_db"]),
    "impulse": ("delay_s", ["envelope", "amplitude"]),
    "echoes": ("distance_m", ["before", "after", "difference"]),
    "access": ("frequency_hz", ["resistance_ohm", "reactance_ohm"]),
    "loads": ("frequency_hz", ["resistance_ohm", "reactance_ohm"]),
    "carriers": ("frequency_hz", ["snr_db"]),
}


def family(name: str, table: Table, room: int) -> dict[str, Any]:
    """About `room` numbers at most. Of too many curves, it keeps a fit's worst, or else an even choice."""
    abscissa, leading = FAMILIES[name]
    places = [heading for heading in CURVE_KEYS if heading in table]
    figures = [heading for heading in table if heading not in places]
    groups = _groups([table[heading] for heading in places])
    count = max(1, room // (len(figures) * FEWEST_POINTS))
    if name == "fit" and len(groups) > count:
        residual = np.nan_to_num(np.asarray(table["residual_db"]))
        chosen = np.sort(np.argsort([-np.mean(residual[rows] ** 2) for rows in groups], kind="stable")[:count])
    else:
        chosen = evenly(len(groups), count)
    points = int(np.clip(room // (len(figures) * len(chosen)), FEWEST_POINTS, MOST_POINTS))
    curves = []
    for rows in (groups[index] for index in chosen):
        rows = rows[np.argsort(_cells(table[abscissa], rows), kind="stable")]
        rows = rows[extremes([_cells(table[heading], rows) for heading in leading], points)]
        place = {heading: _cells(table[heading], rows[0]) for heading in places}
        curves.append(place | {heading: _cells(table[heading], rows).astype(float) for heading in figures})
    longest = max(len(groups[index]) for index in chosen)
    whole = {"curves": curves, "count": len(groups), "thinnedFrom": longest if longest > points else 0}
    return whole | {"gaps": _gaps(_cells(table[abscissa], groups[0]))} if name == "carriers" else whole


def with_residuals(table: Table, is_corrected: bool) -> Table:
    """Of `fit.csv`. Unless `is_corrected`, they are those of the netlist's own curve, which the verdict goes by.

    A reading that is saturated or below the floor is only a bound, and so has no residual.
    """
    bound = np.asarray(table.get("below_floor", False)) | np.asarray(table.get("saturated", False))
    model = "fitted" if is_corrected or "uncorrected_db" not in table else "uncorrected"
    return {**table} | {
        f"residual_{unit}": np.where(bound, np.nan, np.subtract(table[f"measured_{unit}"], table[f"{model}_{unit}"]))
        for unit in ("db", "deg")
        if f"measured_{unit}" in table
    }


def records(table: Table, count: int) -> dict[str, Any]:
    """The first rows of a short table."""
    length = len(next(iter(table.values())))
    columns = [_cells(column, np.arange(min(length, count))).tolist() for column in table.values()]
    return {"rows": [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)], "count": length}


def rates(table: Table, count: int) -> dict[str, Any]:
    """The first rows of `link.csv` as columns, since all pairs make many. A port is an index into `ports`."""
    columns = {heading: np.asarray(column)[:count] for heading, column in table.items() if heading != "costliest"}
    ports, ends = np.unique([columns.pop("transmitter"), columns.pop("receiver")], return_inverse=True)
    columns["transmitter"], columns["receiver"] = ends.reshape(2, -1)
    figures = {heading: column.astype(float) for heading, column in columns.items()}
    return {"ports": ports, "columns": figures, "count": len(table["receiver"])}


def extremes(curves: Sequence[Floats], points: int) -> Ints:
    """At most `points` places: both ends, and each curve's highest and lowest point in each of equal runs."""
    length = len(curves[0])
    if length <= points:
        return np.arange(length)
    most_runs = (points - 2) // (2 * len(curves))
    width = math.ceil(length / most_runs)
    starts = np.arange(0, length, width)
    kept = [np.array([0, length - 1])]
    for curve in curves:
        runs = np.pad(curve, (0, -length % width), constant_values=np.nan).reshape(-1, width)
        kept += [starts + np.where(np.isnan(runs), -np.inf, sign * runs).argmax(axis=1) for sign in (1, -1)]
    return np.unique(np.concatenate(kept))


def _gaps(carriers: Floats) -> Floats:
    """The middle of each stretch that a band plan leaves out, which a thinned curve no longer shows."""
    steps = np.diff(carriers := np.unique(carriers))
    return np.asarray((carriers[1:] - steps / 2)[steps > LEAST_GAP * steps.min(initial=np.inf)])


def _cells(column: Column, rows: Ints | np.int64) -> Any:
    return np.asarray(column.values)[column.codes[rows]] if isinstance(column, Coded) else column[rows]


def _groups(columns: Iterable[Column]) -> list[Ints]:
    """The rows of each curve, in the table's order. Keys are as narrow as can be, since rows may be 50 million."""
    key: NDArray[Any] = np.zeros(1, np.uint8)
    size = 1
    for column in columns:
        values, codes = np.unique(column.values if isinstance(column, Coded) else column, return_inverse=True)
        size *= len(values)
        codes = codes.astype(kind := np.min_scalar_type(size))
        key = key.astype(kind) * len(values) + (codes[column.codes] if isinstance(column, Coded) else codes)
    order = np.argsort(key, kind="stable")
    return sorted(np.split(order, np.flatnonzero(np.diff(key[order])) + 1), key=lambda rows: rows[0])
