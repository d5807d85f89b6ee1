"""Transfer functions on the sweep: of one point, or as the mean and band of many draws."""

from collections.abc import Sequence

import numpy as np

from plcdsl.core.arrays import Flags, Floats
from plcdsl.core.decibels import LEAST_AMPLITUDE
from plcdsl.network.records import Network, Pair, Step
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.plan import Plan
from plcdsl.plan.query import Query
from plcdsl.prediction.channels.bands import band, blocks, notes_on, usable
from plcdsl.prediction.channels.characterise import characterise
from plcdsl.prediction.draws import Draws
from plcdsl.prediction.state import State
from plcdsl.problem.channels import channel
from plcdsl.results.records import Coded, Column, StepResult, Truth

Pairs = Sequence[tuple[str, str | None]]


def channel_results(
    step: Step, state: State, draws: Draws, truth: Truth | None, best: Draws | None = None
) -> StepResult:
    """All that a step says about its channels, which is nothing if it lacks a sweep or a receiver.

    The figures and exports are those of `best`, which is one point, or else of the only draw.
    """
    network, sweep = state.netlist.networks[step.scenario], state.netlist.sweep
    if sweep is None or not step.pairs:
        return StepResult(step, truth=truth)
    query = query_of(network, step.pairs, sweep)
    plan = compile_plan(draws.network(network, sweep), query)
    columns, broken = responses(plan, draws, step.pairs)
    if truth:
        declared = compile_plan(network, query) if draws.curves else plan
        columns["truth_db"] = responses(declared, Draws.at(truth.x, truth.types))[0]["magnitude_db"]
    table = {**places(query, step.pairs, len(network.times)), **columns}
    beside = characterise(step, network, sweep, best or draws)
    tables = {"transfer": table, **beside.tables}
    beyond = state.notes_on_band(sweep, "frequencies") if best else ()
    return StepResult(step, tables, truth=truth, texts=beside.texts, notes=notes_on(broken) + beside.notes + beyond)


def query_of(network: Network, pairs: Pairs, frequencies: Floats) -> Query:
    """H for each pair, and S11 for a transmitter alone."""
    return Query(tuple(channel(network, *pair, "H" if pair[1] else "S11") for pair in pairs), frequencies)


def responses(plan: Plan, draws: Draws, pairs: Sequence[Pair] = ()) -> tuple[dict[str, Floats], Flags]:
    """The columns of figures, and which draws lack a value. The mean is taken in dB, and of the phase on the circle.

    The channels' `pairs` are for their discrepancy.
    """
    (columns,), broken = responses_of_each(plan, [draws], pairs)
    return columns, broken


def responses_of_each(
    plan: Plan, batches: Sequence[Draws], pairs: Sequence[Pair]
) -> tuple[list[dict[str, Floats]], Flags]:
    """The same for batches of one size, which share the solver's code."""
    count, ends = len(batches[0].x), np.cumsum(plan.sizes)[:-1]
    names = ["magnitude_db", "phase_deg", *(["lower_db", "upper_db"] if count > 1 else [])]
    shape = plan.responses, len(plan.times)
    curves = [{name: np.empty((*shape, plan.tables.shape[1])) for name in names} for _ in batches]
    broken = np.zeros(count, bool)
    for block, solver in blocks(plan, count):
        for draws, found in zip(batches, curves, strict=True):
            h = draws.transfer(solver)
            if draws.curves and pairs:
                for pair, own in zip(pairs, np.split(h.reshape(len(h), *shape, -1), ends, axis=1), strict=True):
                    own *= np.exp(draws.discrepancy(pair, plan.frequencies[block]))[:, None, None]
            h = h[usable(h.view(float), broken)]
            with np.errstate(invalid="ignore"):
                size = np.maximum(abs(h), LEAST_AMPLITUDE)
                decibels = 20 * np.log10(size)
                figures = [decibels.mean(axis=0), np.angle((h / size).sum(axis=0), deg=True)]
                figures += list(band(decibels)) if count > 1 else []
            for name, figure in zip(names, figures, strict=True):
                found[name][..., block] = figure.reshape(*shape, -1)
    return [{name: _in_rows(np.split(found.pop(name), ends)) for name in names} for found in curves], broken


def places(query: Query, pairs: Pairs, slots: int) -> dict[str, Column]:
    """The six columns that place a row. Each takes a byte or so for a row, since there may be 50 million."""
    shapes = [(slots, len(query.frequencies), *asked.shape) for asked in query.channels]

    def along(axis: int, values: Floats | range) -> Coded:
        kind = np.min_scalar_type(len(values))
        grids = (np.broadcast_to(np.indices(shape, kind, sparse=True)[axis], shape).ravel() for shape in shapes)
        return Coded(values, np.concatenate(list(grids)))

    pair = np.repeat(np.arange(len(pairs), dtype=np.min_scalar_type(len(pairs))), np.prod(shapes, axis=1))
    _, _, outputs, inputs = np.max(shapes, axis=0)
    return {
        "frequency_hz": along(1, query.frequencies),
        "transmitter": Coded([transmitter for transmitter, _ in pairs], pair),
        "receiver": Coded([receiver or "" for _, receiver in pairs], pair),
        "output": along(2, range(1, outputs + 1)),
        "input": along(3, range(1, inputs + 1)),
        "slot": along(0, range(slots)),
    }


def _in_rows(channels: list[Floats]) -> Floats:
    """From each channel's (responses, slots, frequencies) to the order of the rows."""
    return np.concatenate([np.moveaxis(curves, 0, -1) for curves in channels], axis=None)
