"""What a step's outcome depends on, as named inputs with digests.

The inputs are the checked records and not the text, so comments and layout do not count. Of the netlist's scenarios
and measurements, only those count that the step looks up as it runs.
"""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from llvmlite.binding import get_host_cpu_name

import plcdsl
from plcdsl.core.errors import Span
from plcdsl.network.additions import taken_numbers
from plcdsl.network.records import Step
from plcdsl.prediction.state import State
from plcdsl.runner.flattening import Flat, Json
from plcdsl.storage.manifest import sha256
from plcdsl.storage.posterior import POSTERIOR
from plcdsl.storage.version_1 import with_companions

# Fields of the state and the netlist that do not affect any result, or that enter the digests in another way.
_NOT_INPUTS = "netlist", "directory", "path", "steps", "seed", "inputs", "origins", "notes"
_NUMERICAL_LIBRARIES = "llvmlite", "networkx", "numba", "numpy", "pyro-ppl", "scipy", "torch"


class Inputs:
    """Of one step. `flats` is shared by a run's steps, so that each record is flattened once."""

    def __init__(self, step: Step, state: State, seed: int, flats: dict[int, tuple[object, Flat]]) -> None:
        self._flats = flats
        self._values: dict[str, object] = {"code": _code(), "seed": seed, "step": step}
        self._values |= _fields_of(state)
        if step.kind == "discover":  # it names its findings
            self._values["taken names"] = taken_numbers(state.netlist)
        tables = {}
        for name, value in _fields_of(state.netlist).items():
            if isinstance(value, Mapping):
                tables[name] = value
            else:
                self._values[f"netlist {name}"] = value
        self.read = set(self._values)  # grows while the step runs on `watched`
        for name, table in tables.items():
            self._values[name] = tuple(table)
            self._values |= {_entry(name, key): value for key, value in table.items()}
        watched: dict[str, Any] = {name: _Watched(name, table, self.read) for name, table in tables.items()}
        self.watched = replace(state, netlist=replace(state.netlist, **watched))

    def read_scenario(self, name: str | None) -> None:
        self.read.add(_entry("networks", name))

    def flat(self, name: str) -> Flat:
        """Raises a `KeyError` for an input that this netlist lacks."""
        value = self._values[name]
        if id(value) not in self._flats:
            self._flats[id(value)] = value, Flat(value, _without_place)
        return self._flats[id(value)][1]


class _Watched(Mapping[Any, Any]):
    """Notes each entry that is looked up. The table's own name stands for its list of keys."""

    def __init__(self, name: str, table: Mapping[Any, Any], read: set[str]) -> None:
        self._name, self._table, self._read = name, table, read

    def __getitem__(self, key: Any) -> Any:
        self._read.add(_entry(self._name, key) if key in self._table else self._name)
        return self._table[key]

    def __iter__(self) -> Iterator[Any]:
        self._read.add(self._name)
        return iter(self._table)

    def __len__(self) -> int:
        self._read.add(self._name)
        return len(self._table)


def _entry(table: str, key: object) -> str:
    return f"{table}[{key!r}]"


def _fields_of(record: Any) -> dict[str, object]:
    return {each.name: getattr(record, each.name) for each in fields(record) if each.name not in _NOT_INPUTS}


def _without_place(value: object) -> Json | None:
    """A file counts by its content, and a folder by the posterior in it."""
    if isinstance(value, Path):
        file = value / POSTERIOR if value.is_dir() else value
        if not file.is_file():
            return "no file"
        return " ".join(map(sha256, with_companions(file) if file.name == POSTERIOR else [file]))
    return "span" if isinstance(value, Span) else None


@cache
def _code() -> str:
    """Our own source, and all else that decides how numbers round."""
    digest = hashlib.sha256(get_host_cpu_name().encode())
    for path in sorted(Path(plcdsl.__file__).parent.rglob("*.py")):
        digest.update(path.read_bytes())
    for library in _NUMERICAL_LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            digest.update(f"{library} {metadata.version(library)}".encode())
    return digest.hexdigest()
