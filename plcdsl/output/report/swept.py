"""The one figure of a step that sweeps a `param`: a curve for each value, or each link's rate over the values."""

from typing import Any

import numpy as np

from plcdsl.core.arrays import evenly
from plcdsl.network.records import Swept
from plcdsl.output.report.curves import FEWEST_POINTS, family
from plcdsl.output.summary.swept import value_of
from plcdsl.results.records import Coded, Table

MOST_CURVES = 50  # of one channel
MOST_LINKS = 200
_RATES = "rate_bps", "lower", "upper"


def swept_figure(swept: Swept, table: Table, room: int) -> dict[str, Any]:
    """The table has a run of rows for each value, and all runs are alike."""
    about = {"name": swept.name, "unit": swept.unit, "valueCount": len(swept.values)}
    order, rows = np.argsort(swept.values), np.arange(len(table[swept.name])).reshape(len(swept.values), -1)
    if "rate_bps" in table:
        names = ("transmitter", "receiver", *_RATES)
        links = rows[order, : max(1, min(MOST_LINKS, room // (len(_RATES) * len(order))))].T
        ends, rates = ([np.asarray(table[name])[links] for name in some] for some in (names[:2], names[2:]))
        curves = [dict(zip(names, (a[0], b[0], *own), strict=True)) for a, b, *own in zip(*ends, *rates, strict=True)]
        return about | {
            "values": np.array(swept.values)[order],
            "curves": curves,
            "count": rows.shape[1],
            "thinnedFrom": 0,
        }
    shown = order[evenly(len(order), max(2, min(MOST_CURVES, room // (2 * FEWEST_POINTS))))]
    omitted = swept.name, "phase_deg", "lower_db", "upper_db"
    kept = {heading: column for heading, column in table.items() if heading not in omitted}
    families = [family("transfer", _rows_of(kept, rows[index]), room // len(shown)) for index in shown]
    labels = [value_of(swept, swept.values[index]) for index in shown]
    return families[0] | about | {"labels": labels, "families": families}


def _rows_of(table: Table, rows: Any) -> Table:
    return {
        heading: Coded(column.values, column.codes[rows]) if isinstance(column, Coded) else column[rows]
        for heading, column in table.items()
    }
