"""What `discover` found, in plain words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from plcdsl.core.spelling import chance
from plcdsl.results.records import Table

Row = dict[str, Any]


def sentences_on_findings(table: Table) -> Iterator[str]:
    rows = [dict(zip(table, cells, strict=True)) for cells in zip(*map(np.asarray, table.values()), strict=True)]
    for name in dict.fromkeys(row["name"] for row in rows):
        first, *others = (row for row in rows if row["name"] == name)
        doubt = "".join(f", or else {_described(row)}" for row in others)
        yield f"The netlist lacks {_described(first)}{doubt}."
    if rows:
        yield "That is written into `discovered.plc`. This fit and later steps have it."
    else:
        yield "It found no branch or load that the netlist lacks."


def _described(row: Row) -> str:
    sure = f"({chance(row['probability'])} sure)"
    if row["element"]:
        place = f"{row['distance_m']:.1f} m along `{row['element']}`, near `{row['node']}`"
    else:
        place = f"at `{row['node']}`"
    if row["kind"] == "load":
        return f"a load {place} {sure}"
    if row["end"] == "open":
        return f"an open branch of {row['length_m']:.1f} m that starts {place} {sure}"
    return f"a branch to an appliance, {row['length_m']:.1f} m with its cord, that starts {place} {sure}"
