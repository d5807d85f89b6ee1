"""`plcdsl explain`: a netlist as the compiler sees it."""

from argparse import Namespace
from collections import Counter, defaultdict
from collections.abc import Iterator

import networkx as nx
import numpy as np

from plcdsl.cli.status import Status
from plcdsl.core.columns import aligned
from plcdsl.core.errors import PlcError
from plcdsl.network.names.scopes import DECLARED
from plcdsl.network.netlist import read_netlist
from plcdsl.network.records import Netlist, Synthetic
from plcdsl.network.values.priors import describe_prior
from plcdsl.network.values.quantities import show
from plcdsl.plan.compiler import compile_plan
from plcdsl.plan.query import Query
from plcdsl.plan.tape import Op
from plcdsl.problem.channels import channel

Rows = Iterator[list[str]]

MOST_CHANNELS = 64  # that are compiled to show the plan


def explain(options: Namespace) -> Status:
    netlist = read_netlist(options.file)
    sections = {
        "Network": _networks,
        f"Unknowns ({len(netlist.space.unknowns)})": _unknowns,
        "Loads of unknown type": _types,
        "Choices": _choices,
        "Measurements": _measurements,
        "Steps": _steps,
        "Channels": _channels,
        "Plan": _plan,
    }
    tables = {title: list(rows(netlist)) for title, rows in sections.items()}
    print("\n\n".join(f"{title}\n{aligned(rows, '  ')}" for title, rows in tables.items() if len(rows) > 1))
    return Status.DONE


def _networks(netlist: Netlist) -> Rows:
    yield ["scenario", "nodes", "cables", "series", "loads", "loops", "transmitters", "receivers", "slots"]
    for scenario, network in netlist.networks.items():
        kinds, graph = Counter(element.kind for element in network.elements), network.graph
        loops = graph.number_of_edges() - len(graph) + nx.number_connected_components(graph)
        elements = len(graph), kinds["cable"], kinds["series"], kinds["load"], loops
        ports = len(network.transmitters), len(network.receivers), len(network.times)
        yield [scenario or "(as declared)", *map(str, elements + ports)]


def _unknowns(netlist: Netlist) -> Rows:
    assert netlist.origins is not None
    yield ["name", "nominal", "prior"]
    for unknown, unit in zip(netlist.space.unknowns, netlist.origins.units, strict=True):
        yield [unknown.name, show(unknown.nominal, unit), describe_prior(unknown.prior, unit)]


def _types(netlist: Netlist) -> Rows:
    yield ["load", "candidates"]
    yield from ([choice.name, " | ".join(choice.types)] for choice in netlist.space.choices if not choice.is_wiring)


def _choices(netlist: Netlist) -> Rows:
    users: dict[int, dict[str, None]] = defaultdict(dict)
    for network in netlist.networks.values():
        for element in (
            *network.elements,
            *network.sources,
            *network.transmitters.values(),
            *network.receivers.values(),
        ):
            for index in element.choices:
                users[index][element.path] = None
    yield ["choice", "options, the nominal one first", "bears on"]
    for index, choice in enumerate(netlist.space.choices):
        if choice.is_wiring:
            yield [choice.name, " | ".join(choice.types), ", ".join(users[index])]


def _measurements(netlist: Netlist) -> Rows:
    yield ["name", "scenario", "data"]
    for name, measurement in netlist.measurements.items():
        if isinstance(data := measurement.data, Synthetic):
            described = f"synthetic, with seed {data.seed} and {data.noise_db:g} dB of noise"
        else:
            frequencies = np.concatenate([readings.frequency for readings in data])
            quantities = " and ".join(sorted({readings.quantity for readings in data}))
            band = f"from {frequencies.min() / 1e6:g} to {frequencies.max() / 1e6:g} MHz"
            phase = ", with phase" if any(readings.phase_deg is not None for readings in data) else ""
            described = f"{len(frequencies):,} readings of {quantities} {band}{phase}"
        yield [name, measurement.scenario or "", described]


def _steps(netlist: Netlist) -> Rows:
    yield ["step", "method", "scenario", "channels", "measurements"]
    for step in netlist.steps:
        sees = ", ".join(step.measurements)
        scenarios = ", ".join(part.scenario or DECLARED for part in step.parts) or step.scenario or ""
        swept = f" for {len(step.swept.values)} values of {step.swept.name}" if step.swept else ""
        yield [f"{step.kind} {step.name}{swept}", step.method, scenarios, str(len(step.pairs)), sees]


def _channels(netlist: Netlist) -> Rows:
    network = netlist.networks[None]
    yield ["channel", "outputs x inputs", "shortest path"]
    for transmitter, receiver in netlist.pairs[:MOST_CHANNELS]:
        asked = channel(network, transmitter, receiver)
        ends = asked.transmitter.nodes[0], asked.receiver.nodes[0]
        path = nx.shortest_path(network.graph, *ends) if nx.has_path(network.graph, *ends) else ["(none)"]
        yield [f"{transmitter} -> {receiver}", "{} x {}".format(*asked.shape), " - ".join(path)]
    if len(netlist.pairs) > MOST_CHANNELS:
        yield [f"and {len(netlist.pairs) - MOST_CHANNELS:,} more", "", ""]


def _plan(netlist: Netlist) -> Rows:
    """Of the first channels, or of the first transmitter's reflection; the tape is the same at any frequency."""
    network, pairs = netlist.networks[None], netlist.pairs[:MOST_CHANNELS]
    measured = [each.data[0].frequency for each in netlist.measurements.values() if isinstance(each.data, tuple)]
    frequencies = netlist.sweep if netlist.sweep is not None else np.unique(next(iter(measured), [1e6]))
    echoes = [name for name, port in network.transmitters.items() if port.models[0].resistance is not None]
    channels = [channel(network, *pair) for pair in pairs] or [channel(network, name, None, "S11") for name in echoes]
    if not channels:
        return
    try:
        plans = [compile_plan(network, Query(tuple(channels), frequencies), slopes) for slopes in (False, True)]
    except PlcError:  # a `table` that does not cover frequencies which no step asks for
        return
    counts = [Counter(plan.program.ops.tolist()) for plan in plans]
    yield [f"{plans[0].rows:,} rows at {len(frequencies):,} frequencies", "for values", "with derivatives"]
    yield ["instructions on the tape", *(f"{count.total():,}" for count in counts)]
    for op, _ in counts[1].most_common():
        yield [f"  {Op(op).name.lower()}", *(f"{count[op]:,}" for count in counts)]
