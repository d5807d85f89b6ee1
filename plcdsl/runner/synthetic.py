"""Draws the truth and the data of synthetic measurements. From here on they are like any others."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from plcdsl.core.arrays import Floats
from plcdsl.core.decibels import DB_PER_NEPER
from plcdsl.core.errors import refuse
from plcdsl.network.records import Measurement, Netlist, Readings, Synthetic
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Query, rows_of
from plcdsl.prediction.channels.transfer import places, query_of, responses
from plcdsl.prediction.draws import Draws
from plcdsl.results.records import Drawn, Truth
from plcdsl.runner.seeds import generator, uniform


def draw_measurements(netlist: Netlist) -> tuple[Netlist, dict[str, Drawn]]:
    """The netlist with data in place of each recipe, and what was drawn for each."""
    measurements, drawn = dict(netlist.measurements), {}
    truths: dict[tuple[int, float | None], Truth] = {}
    for name, measurement in netlist.measurements.items():
        if isinstance(recipe := measurement.data, Synthetic):
            truth = truths.setdefault((recipe.seed, recipe.quantile), _truth(netlist, recipe))
            measurements[name], drawn[name] = _draw(netlist, measurement, recipe, truth)
    return replace(netlist, measurements=measurements), drawn


def _truth(netlist: Netlist, recipe: Synthetic) -> Truth:
    """Each value is seeded by its name, so it stays the same when other unknowns are added or removed."""
    space, seed = netlist.space, recipe.seed
    quantiles = [uniform(seed, f"value {name}") if recipe.quantile is None else recipe.quantile for name in space.names]
    x = np.where(space.with_role("noise"), np.nan, space.values(np.array(quantiles, float)))
    levels: dict[int, set[float]] = {}
    for measurement in netlist.measurements.values():
        for sigma in (measurement.noise.sigma, measurement.noise.phase_sigma):
            if sigma.value is None:
                added = measurement.data.noise_db if isinstance(measurement.data, Synthetic) else np.nan
                levels.setdefault(sigma.payload, set()).add(added)
    for column, level in levels.items():
        if len(level) == 1 and space.unknowns[column].role == "noise":
            x[column] = level.pop()
    types = [choice.option(uniform(seed, f"type {choice.name}")) for choice in space.choices]
    return Truth(x, np.array(types, np.int64))


def _draw(netlist: Netlist, measurement: Measurement, recipe: Synthetic, truth: Truth) -> tuple[Measurement, Drawn]:
    assert netlist.sweep is not None
    network, rng = netlist.networks[measurement.scenario], generator(recipe.seed, f"noise {measurement.name}")
    query = query_of(network, recipe.pairs, netlist.sweep)
    exact, broken = responses(compile_plan(network, query), Draws.at(truth.x, truth.types))
    if broken.any():
        raise refuse("the network has no finite response at this truth", measurement.span, "take another `seed`")
    errors = rng.normal(0, recipe.noise_db, (2, len(exact["magnitude_db"])))
    heading = "magnitude_db" if recipe.pairs[0][1] else "s11_db"
    figures = {heading: exact["magnitude_db"] + errors[0]}
    if recipe.phase:
        figures["phase_deg"] = (exact["phase_deg"] + np.degrees(errors[1] / DB_PER_NEPER) + 180) % 360 - 180
    table = {**places(query, recipe.pairs, len(network.times)), **figures, "truth_db": exact["magnitude_db"]}
    data = tuple(_readings(recipe, query, len(network.times), figures))
    return replace(measurement, data=data), Drawn(table, truth, netlist.space)


def _readings(recipe: Synthetic, query: Query, slots: int, figures: Mapping[str, Floats]) -> Iterator[Readings]:
    rows = rows_of(query, slots)
    bounds = np.searchsorted(rows.channel, np.arange(len(recipe.pairs) + 1))
    for (transmitter, receiver), own in zip(recipe.pairs, map(slice, bounds, bounds[1:]), strict=True):
        magnitude, *phase = (figure[own] for figure in figures.values())
        place = query.frequencies[rows.frequency[own]], rows.output[own], rows.input[own], rows.slot[own]
        yield Readings("H" if receiver else "S11", transmitter, receiver, *place, magnitude, next(iter(phase), None))
