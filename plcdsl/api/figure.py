"""A table of curves as a Plotly figure, for notebooks."""

from collections.abc import Iterable
from itertools import cycle, islice
from typing import Any

import numpy as np

from plcdsl.results.records import Table

CURVE = "measurement", "quantity", "transmitter", "receiver", "output", "input", "slot"
MOST_CURVES, FIRST_SHOWN = 100, 4


def curves_figure(table: Table, title: str, caption: Iterable[str], study: Iterable[str] = ()) -> Any:
    """Of `transfer` or `fit`. The first few curves show at once, and the others after a click on the legend."""
    import pandas as pd
    from plotly import colors, graph_objects

    frame = pd.DataFrame({heading: np.asarray(column) for heading, column in table.items()})
    keys = [
        key
        for key in (*study, *CURVE)
        if key in frame and (key == "transmitter" or frame[key].nunique(dropna=False) > 1)
    ]
    curves = frame.groupby(keys, sort=False, dropna=False)
    if curves.ngroups > MOST_CURVES:
        title += f": the first {MOST_CURVES} of {curves.ngroups:,} curves"
    title += "".join(f"<br><sub>{sentence.replace('`', '')}</sub>" for sentence in caption)
    axes = {"xaxis_title": "Frequency (MHz)", "yaxis_title": "Magnitude (dB)"}
    figure = graph_objects.Figure(layout={"title": title, "template": "plotly_white", **axes})
    for number, ((place, rows), colour) in enumerate(zip(islice(curves, MOST_CURVES), cycle(colors.qualitative.D3))):
        name, x = ", ".join(map("{} {}".format, keys, place)), rows["frequency_hz"].to_numpy() / 1e6
        common = {"name": name, "legendgroup": name, "visible": number < FIRST_SHOWN or "legendonly"}
        if "lower_db" in rows:
            outline = {"x": np.r_[x, x[::-1]], "y": np.r_[rows["lower_db"], rows["upper_db"].to_numpy()[::-1]]}
            shade = {"mode": "none", "fill": "toself", "fillcolor": colour, "opacity": 0.25, "hoverinfo": "skip"}
            figure.add_scatter(**outline, **shade, **common, showlegend=False)
        if "measured_db" in rows:
            dots = {"mode": "markers", "marker": {"color": colour, "size": 3}}
            figure.add_scatter(x=x, y=rows["measured_db"], **dots, **common, showlegend=False)
        y = rows["fitted_db" if "fitted_db" in rows else "magnitude_db"]
        figure.add_scatter(x=x, y=y, mode="lines", line_color=colour, **common)
    return figure
