"""The sweeps in a survey's folder, whose files are named after their ports."""

import datetime
import re
from dataclasses import dataclass
from pathlib import Path

from plcdsl.core.errors import Span, refuse
from plcdsl.core.spelling import listed
from plcdsl.network.data.readings import port_named
from plcdsl.network.records import Network
from plcdsl.network.values.options import Chosen

# How many ports the name of each kind of file may have. Other files, such as notes and photographs, are no sweeps.
_PORTS = {".s1p": (1,), ".s2p": (2,), ".ts": (1, 2), ".cti": (1, 2), ".csv": (1, 2)}


@dataclass(frozen=True)
class SweepFile:
    path: Path
    transmitter: str
    receiver: str | None

    @property
    def name(self) -> str:
        """It can be written in a netlist, where nothing but a dot may follow an index."""
        joint = "." if self.transmitter.endswith("]") else "_"
        return joint.join(filter(None, (self.transmitter, self.receiver)))


def files_in(chosen: Chosen) -> list[Path]:
    folder, span = chosen.options["path"], chosen.places["path"].span
    try:
        paths = sorted(path for path in folder.iterdir() if path.suffix.lower() in _PORTS and path.name[0] != ".")
    except OSError as error:
        hint = "name a folder, relative to the netlist"
        raise refuse(f"cannot read the folder `{folder}`: {error.strerror}", span, hint) from None
    if not paths:
        raise refuse(f"`{folder}` holds no sweep", span, "save each as `A_B.s2p`, from port `A` to port `B`")
    return paths


def sweep_in(path: Path, network: Network, span: Span) -> SweepFile:
    stem, counts, found = path.stem.strip(), _PORTS[path.suffix.lower()], []
    if 1 in counts and (alone := port_named(stem, network.transmitters)):
        found.append(SweepFile(path, alone, None))
    for mark in re.finditer("[-_]", stem) if 2 in counts else ():
        source = port_named(stem[: mark.start()].strip(), network.transmitters)
        sink = port_named(stem[mark.end() :].strip(), network.receivers)
        found += [SweepFile(path, source, sink)] if source and sink else []
    if not found:
        ports = listed(dict.fromkeys([*network.transmitters, *network.receivers]), "and")
        hint = f"call it `A_B.s2p` from port `A` to port `B`, or `A.s1p` at `A`; the ports are {ports}"
        raise refuse(f"the name of `{path}` has no ports of this netlist", span, hint)
    if len(found) > 1:
        channels = listed(" -> ".join(filter(None, (each.transmitter, each.receiver))) for each in found)
        raise refuse(f"`{path}` could be of {channels}", span, "put a `-` between its two ports")
    return found[0]


def date_of(chosen: Chosen) -> str:
    try:
        return datetime.date.fromisoformat(chosen.options["date"]).isoformat() if "date" in chosen.options else ""
    except ValueError:
        hint = 'write the year, the month and the day, as in "2027-03-01"'
        raise refuse("this is not a date", chosen.places["date"].span, hint) from None
