"""Any of our records as JSON and arrays, and back, whatever its fields are. The same form gives a record's digest.

Records, arrays and expressions become numbered nodes, parts before wholes, so what is shared stays shared. Rebuilding
only fills in the fields of this package's dataclasses: unlike `pickle`, it calls nothing that the data name.

The stored formats cannot serve here, since they round their numbers and lack the state between steps. Serialisers for
dataclasses write trees, which lose the identity of shared expressions and cannot refer to a step's inputs.
"""

import hashlib
import json
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields, is_dataclass
from functools import cached_property
from pkgutil import resolve_name
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from plcdsl.core.expressions import Expr, walk

Json: TypeAlias = Any  # a plain value, or a list that starts with the name of a form

_OUR_CLASS = re.compile(r"plcdsl(\.[a-z]\w*)+:\w+")
_COLLECTIONS = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}


class NotDataError(Exception):
    """Something has no flat form, such as a function."""


class Flat:
    """`stand_in` may give a label for an object, which then takes the place of its content."""

    def __init__(self, value: object, stand_in: Callable[[object], Json | None]) -> None:
        self.nodes: list[Json] = []
        self.objects: list[object] = []  # for each node
        self.numbers: dict[int, int] = {}  # of the nodes, by their objects' identities
        self.arrays: list[NDArray[Any]] = []
        self._stand_in = stand_in
        self._walked: set[Expr] = set()
        self.root = self._form(value)

    @cached_property
    def digest(self) -> str:
        shapes = [(array.dtype.str, array.shape) for array in self.arrays]
        digest = hashlib.sha256(json.dumps([self.root, self.nodes, shapes]).encode())
        for array in self.arrays:
            digest.update(array.tobytes())
        return digest.hexdigest()

    def _form(self, value: Any) -> Json:
        kind = type(value)
        if value is None or kind in (bool, int, float, str):
            return value
        if kind in _COLLECTIONS.values():
            return [kind.__name__, *map(self._form, value)]
        if kind is complex:
            return ["complex", value.real, value.imag]
        if kind is range:
            return ["range", value.start, value.stop, value.step]
        if isinstance(value, np.generic):
            return ["scalar", value.dtype.str, self._form(value.item())]
        if isinstance(value, Mapping):
            return ["dict", *map(self._form, value.items())]
        if id(value) not in self.numbers:
            node = self._node(value)
            self.numbers[id(value)] = len(self.nodes)
            self.nodes.append(node)
            self.objects.append(value)
        return ["node", self.numbers[id(value)]]

    def _node(self, value: Any) -> Json:
        if (label := self._stand_in(value)) is not None:
            return ["label", label]
        if isinstance(value, Expr):
            for operand in walk(value.operands, skip=self._walked):  # too deep for recursion
                self._form(operand)
            self._walked.add(value)
            return ["expression", value.operation, self._form(value.operands), self._form(value.payload)]
        if isinstance(value, np.ndarray) and value.dtype.hasobject:
            return ["objects", self._form(value.shape), *map(self._form, value.flat)]
        if isinstance(value, np.ndarray):  # sums round by the order in memory, so a view's order is kept too
            self.arrays.append(value if value.flags.forc else value.copy("K"))
            return ["array", len(self.arrays) - 1]
        name = f"{type(value).__module__}:{type(value).__qualname__}"
        if not _OUR_CLASS.fullmatch(name) or (names := _field_names(type(value))) is None:
            raise NotDataError(name)
        return ["record", name, *(self._form(getattr(value, each)) for each in names)]


def rebuilt(root: Json, nodes: Sequence[Json], arrays: Sequence[NDArray[Any]], labelled: Callable[[Json], Any]) -> Any:
    """The value that a `Flat` was made from. `labelled` gives the object for a label."""
    objects: list[Any] = []

    def value(form: Json) -> Any:
        match form:
            case ["node", number]:
                return objects[number]
            case ["label", label]:
                return labelled(label)
            case ["array", number]:
                return arrays[number]
            case ["objects", shape, *items]:
                return np.fromiter(map(value, items), object).reshape(value(shape))
            case ["expression", operation, operands, payload]:
                return Expr(operation, value(operands), value(payload))
            case ["record", name, *items]:
                return _record(name, list(map(value, items)))
            case ["dict", *items]:
                return dict(map(value, items))
            case ["scalar", dtype, item]:
                return np.dtype(dtype).type(value(item))
            case ["complex", real, imaginary]:
                return complex(real, imaginary)
            case ["range", *ends]:
                return range(*ends)
            case [collection, *items]:
                return _COLLECTIONS[collection](map(value, items))
        return form

    for node in nodes:
        objects.append(value(node))
    return value(root)


def _field_names(kind: Any) -> Sequence[str] | None:
    """Of a dataclass or a named tuple."""
    return [each.name for each in fields(kind)] if is_dataclass(kind) else getattr(kind, "_fields", None)


def _record(name: str, values: list[Any]) -> object:
    kind: Any = resolve_name(name) if _OUR_CLASS.fullmatch(name) else None
    if not isinstance(kind, type) or not kind.__module__.startswith("plcdsl.") or (names := _field_names(kind)) is None:
        raise NotDataError(name)
    if issubclass(kind, tuple):
        return tuple.__new__(kind, values)
    record: object = object.__new__(kind)
    for each, value in zip(names, values, strict=True):
        object.__setattr__(record, each, value)
    return record
