"""A checked netlist: what the front end hands to all later stages."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, TypeAlias

import networkx as nx
import numpy as np

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.core.errors import Diagnostic, Source, Span
from plcdsl.core.expressions import ONE, Expr
from plcdsl.core.space import Guard, Range, Space
from plcdsl.core.units import Unit
from plcdsl.library.coupler import Fixture
from plcdsl.library.equivalent import Equivalent
from plcdsl.library.methods.records import StepOptions
from plcdsl.library.rate_curve import RateCurve
from plcdsl.library.receiver_noise import ReceiverNoise
from plcdsl.library.signature import Kind
from plcdsl.network.step_kinds import STEP_KINDS, StepKind
from plcdsl.syntax import tree

Terminal: TypeAlias = tuple[str, str]  # a node's path and a conductor
Pair: TypeAlias = tuple[str, str]  # the paths of a transmitter and a receiver
Quantity: TypeAlias = Literal["H", "S21", "S12", "S11", "S22", "SNR"]
REFLECTIONS = "S11", "S22"


@dataclass(frozen=True, slots=True)
class Case:
    """Where an element stands and what it is, while some choices take these options."""

    guards: tuple[Guard, ...]
    terminals: tuple[Terminal, ...]
    model: int  # among the element's

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node for node, _ in self.terminals))


@dataclass(frozen=True, eq=False)
class Element:
    """Its `terminals`, its `nodes` and the first of its `models` are those of the nominal options."""

    path: str
    kind: Kind
    terminals: tuple[Terminal, ...]  # in the order of `library.signature.Site`
    models: tuple[Equivalent, ...]  # one for each candidate type, and as many again for each other shape of its place
    model_names: tuple[str, ...]
    span: Span
    choice: int | None = None  # with several candidates, the index of the space's choice
    choices: Mapping[int, int] = field(default_factory=dict)  # those that decide its case, with their options' number
    alternatives: tuple[Case, ...] = ()  # with any such choices, its cases; exactly one holds at a time
    # Of a modem's port: the negative of its idle load, which takes that out of the network while the port is in use.
    unplugged: Element | None = None
    id: str = ""  # what reports call a port

    @property
    def cases(self) -> tuple[Case, ...]:
        return self.alternatives or (Case((), self.terminals, 0),)

    @property
    def places(self) -> tuple[tuple[str, ...], ...]:
        """Its `nodes` under any options."""
        return tuple(dict.fromkeys(case.nodes for case in self.cases))

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node for node, _ in self.terminals))


@dataclass(frozen=True, eq=False)
class Network:
    """The wiring as it stands in one scenario."""

    nodes: Mapping[str, str]  # path -> `panel`, `junction` or `outlet`
    elements: tuple[Element, ...]  # cables, series elements and loads, of which each modem is one
    transmitters: Mapping[str, Element]
    receivers: Mapping[str, Element]
    times: tuple[float, ...] = (0.0,)  # each slot's instant, as a fraction of the mains period
    sources: tuple[Element, ...] = ()  # of noise
    source_times: tuple[float, ...] = (0.0,)  # more than one if a source varies with time
    scenarios: tuple[str, ...] = ()  # those whose changes it has: any that its own builds on, and then its own

    @property
    def modems(self) -> list[str]:
        return [path for path, port in self.transmitters.items() if port.unplugged]

    @property
    def noisy(self) -> Network:
        """With the slots that its sources need, which only signal-to-noise ratios do."""
        return replace(self, times=self.source_times) if len(self.source_times) > len(self.times) else self

    @cached_property
    def graph(self) -> nx.MultiGraph[str]:
        """The nodes, joined by an edge for each cable and series element. An edge's key is its element's path.

        Each stands at its nominal place, even if it may be absent.
        """
        graph: nx.MultiGraph[str] = nx.MultiGraph()
        graph.add_nodes_from(self.nodes)
        for element in self.elements:
            if element.kind != "load":
                graph.add_edge(element.nodes[0], element.nodes[-1], element.path)
        return graph

    @cached_property
    def islands(self) -> Mapping[str, int]:
        """A number for each node, which is the same for those that lines may join under any options."""
        graph: nx.Graph[str] = nx.Graph()
        graph.add_nodes_from(self.nodes)
        lines = (element for element in self.elements if element.kind != "load")
        graph.add_edges_from((ends[0], ends[-1]) for line in lines for ends in line.places)
        return {node: index for index, group in enumerate(nx.connected_components(graph)) for node in group}


@dataclass(frozen=True, eq=False)
class Levels:
    """What turns a link's gain into its SNR, in dBm/Hz."""

    psd: Expr
    noise: Expr  # the receiver's own, to which the network's sources add
    ripple_db: float  # by how much the true noise may stray from that
    band: tuple[float, ...] = ()  # the frequencies that each reading is the mean over, if it has none of its own
    lines: tuple[tuple[int, int], ...] = ((0, 0),)  # pairs of an input and an output; the reading is of the best
    curve: RateCurve | None = None  # if it stands for a rate, and so is the effective SNR over the band


@dataclass(frozen=True, eq=False)
class Readings:
    """One quantity on one channel, with an entry in each array for each datum."""

    quantity: Quantity
    transmitter: str
    receiver: str | None  # S11 may have none; with one, it is plugged in
    frequency: Floats
    output: Ints  # from 0
    input: Ints  # from 0
    slot: Ints | None  # without slots, the data are compared with the mean over them
    magnitude_db: Floats
    phase_deg: Floats | None
    source: Hashable = None  # tells one trace of one file from all others
    fixtures: tuple[Fixture, Fixture] | None = None  # at the transmitter and at the receiver
    levels: Levels | None = None  # of an SNR, as are the two below
    bounds: Ints | None = None  # −1 where the truth is at most the reading, and 1 where it is at least that
    rounding: Floats | None = None  # the variance of the error that this gave

    def take(self, rows: Ints | Flags) -> Readings:
        arrays: dict[str, Any] = {
            name: value[rows] for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        return replace(self, **arrays)


@dataclass(frozen=True)
class Synthetic:
    """Data to be drawn, as H on the sweep."""

    pairs: tuple[tuple[str, str | None], ...]  # without a receiver, S11
    quantile: float | None  # of every prior, for the truth; None draws the truth from the prior
    noise_db: float
    seed: int
    phase: bool


@dataclass(frozen=True)
class Noise:
    """Student-t errors in proportion to the reading, in dB. A phase error of one radian counts as 8.686 dB.

    Each figure is a constant or a single unknown. An infinite `nu` is the normal distribution.
    """

    sigma: Expr
    phase_sigma: Expr
    nu: Expr
    floor: Expr | None = None  # the level in dB of complex noise that is added to each reading, if the model has any
    reflection_floor: Expr | None = None  # that of the reflections, where there are transmissions too

    def floor_of(self, quantity: Quantity) -> Expr | None:
        """An analyser reads a reflection through a bridge, whose errors are not those of a transmission."""
        return (self.reflection_floor if quantity in REFLECTIONS else None) or self.floor


@dataclass(frozen=True, eq=False)
class Measurement:
    name: str
    scenario: str | None
    data: tuple[Readings, ...] | Synthetic
    noise: Noise
    span: Span
    factor: Expr = ONE  # 10^(gain/20) · exp(−s · delay)
    floor_db: float | None = None


@dataclass(frozen=True)
class Visit:
    """Measurements that were made together."""

    name: str
    measurements: tuple[str, ...]
    date: str = ""  # as in 2027-03-01


@dataclass(frozen=True, eq=False)
class Swept:
    """A `param` that a step gives each of some values."""

    name: str
    unit: str
    values: tuple[float, ...]
    options: tuple[StepOptions, ...] = ()  # the step's, at each value


@dataclass(frozen=True, eq=False)
class Filter:
    """A series element that `deploy` may put in front of a load and its sources of noise."""

    load: str
    series: Element
    sources: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Step:
    kind: str  # its keyword
    name: str
    method: str  # such as `auto`, `vi` or `homeplug_av`; empty for a step that has none
    options: StepOptions  # the method's own record, with defaults filled in
    pairs: tuple[Pair, ...]  # from `of`, else from `channel`, else all
    scenario: str | None
    measurements: tuple[str, ...]  # what a fit sees (`using`, else all), or what a prediction is scored `against`
    span: Span
    visits: tuple[Visit, ...] = ()  # that `compare` or `track` follows, in order; its `measurements` are the first's
    learnt_noise: ReceiverNoise | None = None  # what modems' reports tell of, on the carriers of `link` or `deploy`
    parts: tuple[Step, ...] = ()  # with several scenarios, the step in each; the fields above are the first's
    swept: Swept | None = None
    unwritten: int = 0  # of a fit: the channels that it leaves out, since nobody measured them or asked for them

    @property
    def traits(self) -> StepKind:
        return STEP_KINDS[self.kind]


@dataclass(frozen=True, eq=False)
class Origins:
    """Where the netlist's own file states things, for writing it anew. None is for what it has no one place for."""

    source: Source
    file: tree.File
    values: tuple[tree.Value | None, ...]  # for each unknown
    units: tuple[Unit, ...]  # for each unknown
    ranges: tuple[Range, ...]  # for each unknown
    candidates: tuple[tuple[tree.Node, ...] | None, ...]  # for each choice
    paths: tuple[tuple[tree.String, Path], ...]  # each relative path, and where it leads
    conductors: tuple[str, ...]
    names: tuple[str, ...]  # those of the top level and of scenarios, from includes and schedules too
    disk: Path | None  # as `read_netlist` was given it
    defaults: tuple[int, ...]  # the unknowns whose priors the user never wrote, since they are a model's defaults


@dataclass(frozen=True, eq=False)
class Netlist:
    path: Path
    space: Space
    networks: Mapping[str | None, Network]  # by scenario; None is the network as declared
    sweep: Floats | None
    pairs: tuple[Pair, ...]  # from `channel`, else all
    measurements: Mapping[str, Measurement]
    steps: tuple[Step, ...]
    seed: int
    inputs: tuple[Path, ...]  # every file that was read: the netlist, its includes, tables, fixtures and data
    origins: Origins | None = None  # of a netlist that was read from text
    notes: tuple[Diagnostic, ...] = ()  # on what is allowed, but likely not what was meant
    nominal_verdict: str | None = None  # on the fit that gave the nominal values, if one did
    fitted: Path | None = None  # its posterior, which holds the curves of its free loads
    phases: Mapping[str, str] = field(default_factory=dict)  # the option of each choice that `phase_diff` settles
    # By step and scenario. In these networks, the column after the unknowns' is the step's swept `param`.
    swept: Mapping[tuple[str, str | None], Network] = field(default_factory=dict)
    filters: Mapping[tuple[str, str | None], tuple[Filter, ...]] = field(default_factory=dict)  # by step and scenario
