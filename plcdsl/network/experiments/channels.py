"""The pairs of ports that a step or a measurement evaluates, and checks that its network connects them."""

from collections.abc import Mapping, Sequence
from itertools import chain, product

import numpy as np

from plcdsl.core import limits
from plcdsl.core.errors import PlcError, refuse
from plcdsl.network.elements.scenarios import Variant
from plcdsl.network.names.scopes import NODES, Scope, Symbol, is_pattern
from plcdsl.network.records import Element, Network, Pair, Step
from plcdsl.network.values.settings import Settings
from plcdsl.syntax import tree


class Channels:
    def __init__(self, root: Scope, variants: Mapping[str | None, Variant]) -> None:
        self._root, self._report, self._variants = root, root.report, variants
        self._defaults: dict[str | None, tuple[Pair, ...]] = {}
        self._stated: dict[Pair, None] | None = None
        self._sound = True
        for statement in root.statements:
            if isinstance(statement, tree.Channel):
                pairs = self._report.attempt(self.pairs, statement.ports, None)
                self._sound &= pairs is not None
                self._stated = (self._stated or {}) | dict.fromkeys(pairs or ())

    def network(self, scenario: str | None) -> Network:
        return self._variants[scenario].network

    def scenario(self, word: tree.Word | None) -> str | None:
        symbol = self._root.scenario(word) if word else None
        return symbol.path if symbol else None

    def during(self, word: tree.Word | None) -> Variant:
        """The declared one if there is no such scenario, so that the rest of a statement is still checked."""
        return self._variants[self._report.attempt(self.scenario, word)]

    def ports(self, ports: tree.Ports, scenario: str | None) -> tuple[list[str], list[str]]:
        scope = (self._root.symbols[scenario].inner if scenario else None) or self._root
        network = self.network(scenario)
        outlets = any(path in network.nodes for path in network.transmitters)

        def find(end: tuple[str, tree.Path]) -> list[str]:
            """A circuit stands for all its ports of the kind."""
            kind, path = end
            known = network.transmitters if kind == "transmitter" else network.receivers
            symbols = scope.find_all(
                path.parts, (kind, "modem", "circuit", *((*NODES, "choice") if outlets else ())), kind
            )
            if names := [name for symbol in symbols for name in _ports_of(symbol, known)]:
                return names
            if is_pattern(path.parts):
                raise scope.unmatched(path.parts, kind)
            if (found := symbols[0]).kind == "circuit":
                raise self._report.missing(f"`{found.path}` has no {kind}", path, "name a port, or a circuit with some")
            if found.kind not in (kind, "modem"):
                hint = "lay a cable to it, and declare `ports` in its block or one around it"
                hint = f"add `ports at {found.path} : ...`" if found.kind in ("panel", "junction") else hint
                raise self._report.missing(f"the {found.kind} `{found.path}` has no port", path, hint)
            raise refuse(f"`{scenario}` removes `{found.path}`", path.span, f"name another {kind}")

        ends = [*product(["transmitter"], ports.transmitters), *product(["receiver"], ports.receivers)]
        paths, split = self._report.each(find, ends), len(ports.transmitters)
        sources, sinks = (list(dict.fromkeys(chain(*side))) for side in (paths[:split], paths[split:]))
        if sinks and len({*sources, *sinks}) == 1:
            raise _with_itself(sinks[0], ports)
        return sources, sinks

    def pairs(self, ports: tree.Ports | None, scenario: str | None) -> tuple[Pair, ...]:
        """Those after `of`, with every receiver if it names none; else those of `channel`; else all."""
        network = self.network(scenario)
        transmitters, receivers = network.transmitters, network.receivers
        if ports:
            named = self.ports(ports, scenario)
            return self._all(named[0], named[1] or list(receivers), network)
        if not self._sound:
            raise PlcError()
        if scenario not in self._defaults:
            if self._stated is None:
                pairs = self._all(list(transmitters), list(receivers), network)
                self._defaults[scenario] = tuple(pair for pair in pairs if not self._cut_off(pair, scenario))
            else:
                self._defaults[scenario] = tuple(p for p in self._stated if p[0] in transmitters and p[1] in receivers)
        return self._defaults[scenario]

    def are_all_outlets(self, scenario: str | None) -> bool:
        """Whether the default pairs are all those among the nodes with `ports`, which nobody has asked for."""
        network = self.network(scenario)
        return self._stated is None and any(path in network.nodes for path in network.transmitters)

    def of_netlist(self, steps: Sequence[Step]) -> tuple[Pair, ...]:
        """The default pairs, or the steps' own pairs if the default ones are too many and no step needs them."""
        network = self.network(None)
        if steps and self._stated is None and len(network.transmitters) * len(network.receivers) > limits.CHANNELS:
            return tuple(dict.fromkeys(pair for step in steps if step.scenario is None for pair in step.pairs))
        return self.pairs(None, None)

    def _cut_off(self, pair: Pair, scenario: str | None) -> bool:
        """Whether a scenario leaves no path to an outlet, whose ports it has no way to remove."""
        if scenario is None or not (islands := self._islands_of(scenario)):
            return False
        network = self.network(scenario)
        ports = network.transmitters[pair[0]], network.receivers[pair[1]]
        return _apart(*ports, islands) and any(path in network.nodes for path in pair)

    def _all(self, transmitters: list[str], receivers: list[str], network: Network) -> tuple[Pair, ...]:
        if len(transmitters) * len(receivers) > limits.CHANNELS:
            message = f"these ports make more than {limits.CHANNELS:,} channels"
            raise self._report.stop(refuse(message, network.receivers[receivers[-1]].span, "choose with `channel`"))
        return tuple((source, sink) for source, sink in product(transmitters, receivers) if source != sink)

    def check(
        self, pairs: Sequence[tuple[str, str | None]], scenario: str | None, points: int, where: tree.Node
    ) -> None:
        """That each pair is connected, and that their rows at this many frequencies are within the limit."""
        network, entries = self.network(scenario), 0
        islands = self._islands_of(scenario)
        for transmitter, receiver in pairs:
            if transmitter == receiver:
                raise _with_itself(transmitter, where)
            source = network.transmitters[transmitter]
            sink = network.receivers[receiver] if receiver else source
            entries += _signals(source) * _signals(sink)
            if islands and _apart(source, sink, islands):
                start, end = source.nodes[0], sink.nodes[0]
                during = f" during `{scenario}`" if scenario else ""
                hint = f"no cables lead from `{start}` to `{end}`; join them, or choose other ports with `of`"
                message = f"`{receiver}` has no path to `{transmitter}`{during}"
                self._report.add(*refuse(message, where.span if scenario else sink.span, hint).diagnostics)
        if (rows := entries * len(network.times) * points) > limits.ROWS:
            hint = f"the limit is {limits.ROWS:,}; take fewer points, slots or channels"
            raise refuse(f"this comes to {rows:,} rows", where.span, hint)

    def check_defaults(self, settings: Settings) -> None:
        """A netlist without steps is for a program, which evaluates the default pairs on the sweep."""
        pairs = self.pairs(None, None)
        if pairs and settings.sweep is not None:
            self.check(pairs, None, len(settings.sweep), settings.stated["sweep"])
            self.check_band(None, settings.sweep[0], settings.sweep[-1])
        elif pairs:
            self.check(pairs, None, 0, self._root.declared[0].name)

    def check_band(self, scenario: str | None, low: float, high: float, *, noisy: bool = False) -> None:
        """That every `table` covers these frequencies, and if `noisy` every source's `file`."""
        variant = self._variants[scenario]
        for table in (*variant.tables, *(variant.spectra if noisy else ())):
            self._report.attempt(table.payload, np.array([low, high]))

    def _islands_of(self, scenario: str | None) -> Mapping[str, int]:
        """Empty if an error elsewhere may have cut the network."""
        return self.network(scenario).islands if self._variants[scenario].whole and self._report.intact else {}


def _ports_of(symbol: Symbol, known: Mapping[str, Element]) -> list[str]:
    if symbol.kind == "circuit":
        return [name for name in known if name.startswith(f"{symbol.path}.")]
    return [symbol.path] if symbol.path in known else []


def _apart(source: Element, sink: Element, islands: Mapping[str, int]) -> bool:
    """Whether no options give a path between two ports."""
    if not (source.terminals and sink.terminals):
        return False
    first, second = ({islands[case.terminals[0][0]] for case in port.cases} for port in (source, sink))
    return first.isdisjoint(second)


def _with_itself(outlet: str, where: tree.Node) -> PlcError:
    hint = f"name another port, or measure the reflection with `of {outlet}` alone"
    return refuse(f"`{outlet}` forms no channel with itself", where.span, hint)


def _signals(port: Element) -> int:
    return len(port.models[0].signals)
