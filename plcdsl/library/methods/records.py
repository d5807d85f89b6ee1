"""A method and its options, as the checker, the editor and the reference see them."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import Literal, Self, get_type_hints

from plcdsl.core.expressions import Expr
from plcdsl.core.priors import Prior


@dataclass(frozen=True)
class Option:
    """An `uncertain` option takes a value or a prior, and a `spectrum` an expression of `f`. Both give an `Expr`."""

    name: str
    form: Literal[
        "number",
        "count",
        "counts",
        "uncertain",
        "spectrum",
        "word",
        "text",
        "texts",
        "path",
        "columns",
        "names",
        "model",
    ]
    meaning: str
    default: float | str | bool | Prior | Expr | None = None
    required: bool = False
    unit: str = ""
    low: float = 0.0
    high: float = math.inf
    positive: bool = False  # the value may not equal `low`
    words: Mapping[str, str | bool | Expr] = field(default_factory=dict)  # what it takes in place of a value
    folder: bool = False  # a path that is not among the netlist's input files
    calls: Mapping[str, "Method"] = field(default_factory=dict)  # the words that may take arguments
    roles: tuple[str, ...] = ()  # that `columns(...)` may name


@dataclass(frozen=True)
class StepOptions:
    """The values that a step's method is given. Each method has a subclass, whose fields are `Annotated` with options.

    A field is None if the netlist leaves it out and it has no default.
    """


@dataclass(frozen=True)
class Method:
    statement: str  # its keyword
    name: str
    summary: str
    options: tuple[Option, ...]
    record: type[StepOptions] = StepOptions

    @classmethod
    def of_step(cls, statement: str, name: str, summary: str, record: type[StepOptions]) -> Self:
        hints = get_type_hints(record, include_extras=True)
        options = tuple(hints[each.name].__metadata__[0] for each in fields(record))
        return cls(statement, name, summary, options, record)

    def filled(self, values: Mapping[str, object]) -> StepOptions:
        return self.record(**{option.name: values.get(option.name) for option in self.options})


def word(name: str, meaning: str, *words: str, optional: bool = False) -> Option:
    """Unless it is optional, the first word is the default."""
    return Option(name, "word", meaning, None if optional else words[0], words={word: word for word in words})


def flag(name: str, meaning: str, default: bool) -> Option:
    return Option(name, "word", meaning, default, words={"true": True, "false": False})


def count(name: str, meaning: str, default: int | None = None, low: int = 1, high: int = 10_000_000) -> Option:
    return Option(name, "count", meaning, default, low=low, high=high)


def hertz(name: str, meaning: str) -> Option:
    return Option(name, "number", meaning, required=True, unit="Hz", high=1e15, positive=True)
