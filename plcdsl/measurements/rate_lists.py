"""The rates between HomePlug adapters, as `plcrate` and `plcstat -t` of open-plc-utils print them."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from plcdsl.measurements.datafile import DataFile
from plcdsl.measurements.reports import ModemReport

_MAC = r"((?:[0-9a-f]{2}:){5}[0-9a-f]{2})"
# The interface, the adapter that was asked, the other one, and the first one's rate of sending or of receiving.
_PLCRATE = re.compile(rf"\W*\S+ {_MAC} {_MAC} (TX|RX) (\d{{1,5}}) mbps\b.*", re.IGNORECASE)
# Each local adapter, and then the remote ones with its rates to and from them. The second address is a bridged host's.
_PLCSTAT = re.compile(rf"\W*(LOC|REM) \w+ \d+ {_MAC} \S+ (\d{{1,5}}|n/a) (\d{{1,5}}|n/a)(?: .*)?", re.IGNORECASE)
_EITHER = re.compile(rf"\W*(LOC|REM) |.*{_MAC} {_MAC} [TR]", re.IGNORECASE)


def is_rate_list(lines: Iterable[str]) -> bool:
    return any(_PLCRATE.fullmatch(line) or _PLCSTAT.fullmatch(line) for line in map(_plain, lines))


def _plain(line: str) -> str:
    return " ".join(line[:300].split())


def read_rate_list(file: DataFile) -> ModemReport | None:
    """None for another kind of file."""
    lines = [(number, _plain(line)) for number, line in file.lines() if ":" in line]
    if not is_rate_list(line for _, line in lines):
        return None
    if not (rows := list(_rates(file, lines))):
        raise file.refuse_use("lists no remote adapter", "pair the adapters, and save the list again")
    numbers, transmitters, receivers, megabits = zip(*rows, strict=True)
    names = {"transmitter": list(transmitters), "receiver": list(receivers)}
    return ModemReport("rate", 1e6 * np.array(megabits), np.zeros(len(rows), np.int64), np.array(numbers), names)


def _rates(file: DataFile, lines: list[tuple[int, str]]) -> Iterator[tuple[int, str, str, float]]:
    local = None
    for number, line in lines:
        if found := _PLCRATE.fullmatch(line):
            ends = (found[1], found[2]) if found[3].upper() == "TX" else (found[2], found[1])
            yield number, *ends, float(found[4])
        elif (found := _PLCSTAT.fullmatch(line)) and found[1].upper() == "LOC":
            local = found[2]
        elif found and local and found[3].isdigit() and found[4].isdigit():
            yield number, local, found[2], float(found[3])
            yield number, found[2], local, float(found[4])
        elif _EITHER.match(line):
            raise file.refuse("this line is cut off, or lacks its local adapter", number, "save the list again")
