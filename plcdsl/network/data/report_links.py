"""Which link each row of a report is of."""

import re
from collections import defaultdict
from collections.abc import Mapping
from itertools import product
from typing import NamedTuple

import numpy as np

from plcdsl.core.arrays import Ints
from plcdsl.core.spelling import did_you_mean, listed
from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.reports import ModemReport
from plcdsl.measurements.unread import refuse_column
from plcdsl.network.data.readings import port_named
from plcdsl.network.records import Element, Network, Pair

Ports = tuple[list[str], list[str]]  # those after `of`
_ROLES = "transmitter", "receiver"


class Link(NamedTuple):
    transmitter: str
    receiver: str
    line: int | None = None  # of a port with several, if the report says which


def rows_by_link(file: DataFile, report: ModemReport, network: Network, ports: Ports) -> dict[Link, Ints]:
    """With `of`, its links and no others. One that it names and that has no row was silent."""
    rows: dict[Link, list[int]] = defaultdict(list)
    for row, pair in enumerate(_pairs(file, report, network, ports)):
        if pair is not None:
            rows[Link(*pair, _line(file, report, row, pair, network))].append(row)
    heard = {link[:2] for link in rows}
    asked = [pair for pair in product(*ports) if pair[0] != pair[1]] if min(map(len, ports)) == 1 else []
    silent: dict[Link, list[int]] = {Link(*pair): [] for pair in asked if pair not in heard}
    return {link: np.array(own, np.int64) for link, own in (rows | silent).items()}


def _pairs(file: DataFile, report: ModemReport, network: Network, ports: Ports) -> list[Pair | None]:
    """None for a row that `of` leaves out. A `meter` is a receiver, unless `of` has several send to one."""
    names = dict(report.names)
    if "meter" in names:
        if {*_ROLES} <= names.keys():
            raise file.refuse_use("has a column of meters beside both ends of a link", "name that in `ignore`")
        is_uplink = "receiver" in names or ("transmitter" not in names and len(ports[0]) > 1 and len(ports[1]) == 1)
        names["transmitter" if is_uplink else "receiver"] = names.pop("meter")
    known = _Directory(file, network.transmitters), _Directory(file, network.receivers)
    ends = (_ends(file, report, names, *each) for each in zip(_ROLES, known, ports, strict=True))
    pairs: list[Pair | None] = []
    for row, (source, sink) in enumerate(zip(*ends, strict=True)):
        if source == sink:
            raise file.refuse(f"`{source}` forms no link with itself", report.lines[row], "delete the row")
        pair = (sink, source) if report.backwards is not None and report.backwards[row] else (source, sink)
        if pair[0] not in network.transmitters or pair[1] not in network.receivers:
            message = f"this row has a rate from `{pair[0]}` to `{pair[1]}`, which only modems have both ways"
            raise file.refuse(message, report.lines[row], "declare each as a `modem`")
        asked = pair if {*_ROLES} <= names.keys() else (source, sink)
        pairs.append(
            pair if all(not given or path in given for path, given in zip(asked, ports, strict=True)) else None
        )
    return pairs


class _Directory:
    """Ports by their paths and their ids. Case and an address's separators make no difference."""

    def __init__(self, file: DataFile, ports: Mapping[str, Element]) -> None:
        self.ports, self._ids = ports, dict[str, str]()
        for path, port in ports.items():
            if port.id and (first := self._ids.setdefault(_plain(port.id), path)) != path:
                raise file.refuse_use(f"cannot tell `{first}` from `{path}`", "give each an `id` of its own")

    def path(self, name: str) -> str | None:
        return self._ids.get(_plain(name)) or port_named(name, self.ports)


def _plain(identifier: str) -> str:
    """A spreadsheet drops the zeros in front of a number."""
    return re.sub(r"[-:.\s]", "", identifier).casefold().lstrip("0") or identifier


def _ends(
    file: DataFile, report: ModemReport, names: Mapping[str, list[str]], role: str, known: _Directory, given: list[str]
) -> list[str]:
    """Each row's transmitter, or each row's receiver."""
    if role not in names:
        for title, cells in report.unread.items():
            if len(cells) <= len(known.ports) and all(paths := set(map(known.path, cells))) and paths != {*given}:
                raise refuse_column(file, report.lines[0], title, "it names modems of the netlist", role)
        if len(candidates := given or list(known.ports)) != 1:
            hint = f"name one after `of`, or add a column `{role}`"
            raise file.refuse_use(f"does not say which {role} it belongs to", hint)
        return candidates * len(report.lines)
    found = {name: known.path(name) for name in dict.fromkeys(names[role])}
    for name in (name for name, path in found.items() if path is None):
        message = f"the netlist has no {role} `{name[:40]}`" if name else f"this row names no {role}"
        hint = f'give its modem `id = "{name[:40]}"`, or name' if re.search(r"\d\d", name) else "name"
        hint = did_you_mean(name, known.ports) or f"{hint} one such as {listed(known.ports)}"
        raise file.refuse(message, report.lines[names[role].index(name)], hint, name)
    return [found[name] or "" for name in names[role]]


def _line(file: DataFile, report: ModemReport, row: int, pair: Pair, network: Network) -> int | None:
    """By its conductor's name, or its number from 1. A link between two plain meters has no line to choose."""
    if not (cell := report.names["phase"][row] if "phase" in report.names else ""):
        return None
    ends = network.transmitters[pair[0]], network.receivers[pair[1]]
    for port in (port for port in ends if len(port.models[0].signals) > 1):
        wires = [wire for _, wire in port.terminals[:-1]]
        for line, wire in enumerate(wires):
            if cell.casefold() in (wire.casefold(), str(line + 1)):
                return line
        raise file.refuse(f"`{port.path}` has no line `{cell[:40]}`", report.lines[row], f"give {listed(wires)}", cell)
    hint = "make a three-phase concentrator a `delta` modem, or name the column in `ignore`"
    raise file.refuse("this row names a phase, but each of its modems has one line", report.lines[row], hint, cell)
