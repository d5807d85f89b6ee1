"""All that a netlist leaves unknown. Each unknown has a fixed column, so a batch is a pair of arrays (x, types)."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri

from plcdsl.core.arrays import Flags, Floats, Ints
from plcdsl.core.priors import Gaussian, Prior, inside

Role = Literal["network", "fixture", "noise"]
Guard = tuple[int, int]  # a choice and one of its options: what it guards counts only while that option is taken

FARTHEST = 30.0  # standard deviations, beyond which a normal density would underflow
SWITCH = "absent", "present"  # the options of a part that a model may lack


@dataclass(frozen=True)
class Range:
    """The values that have a physical meaning. These may reach beyond the prior."""

    low: float = -math.inf
    high: float = math.inf
    positive: bool = False  # the value may not equal `low`

    def within(self, low: float, high: float, positive: bool) -> "Range":
        low, positive = max((self.low, self.positive), (low, positive))
        return Range(low, min(self.high, high), positive)


@dataclass(frozen=True)
class Unknown:
    name: str
    unit: str  # the SI symbol that tables show, such as `m`, `ohm`, `rad/s`, `dB`; empty for a plain number
    prior: Prior
    nominal: float
    role: Role = "network"
    owner: str = ""  # the path of its element or the name of its measurement; empty for a `param`
    condition: Guard | None = None
    smooth: bool = True  # false if it acts through comparisons alone, so that gradients say nothing about it
    scenario: str | None = None  # the scenario that makes it


@dataclass(frozen=True)
class Choice:
    """A discrete unknown: an element's type, a `choice`, or a switch for a part that a model may lack."""

    name: str  # the path of the element, the `choice` or the switch
    types: tuple[str, ...]
    scenario: str | None = None
    condition: Guard | None = None  # an earlier choice
    presence: float | None = None  # a switch's prior probability; a load's candidates are equally likely
    nominal: int = 0
    # `load` for a load's types, `element` for other candidates or `absent`, else what a `choice` statement picks.
    kind: Literal["load", "element", "node", "conductor", "type"] = "load"

    @property
    def is_wiring(self) -> bool:
        """Whether it is neither a switch nor just the type of one load."""
        return self.kind != "load"

    @property
    def is_switch(self) -> bool:
        return self.presence is not None

    @property
    def probabilities(self) -> Floats:
        if self.presence is None:
            return np.full(len(self.types), 1 / len(self.types))
        return np.array([1 - self.presence, self.presence])

    def option(self, quantile: ArrayLike) -> Ints:
        return np.asarray(np.searchsorted(np.cumsum(self.probabilities)[:-1], quantile, side="right"))


@dataclass(frozen=True)
class Space:
    """In its methods the last axis of `x` and `quantiles` runs over the unknowns, and that of `types` over choices."""

    unknowns: tuple[Unknown, ...]
    choices: tuple[Choice, ...] = ()

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(unknown.name for unknown in self.unknowns)

    def columns_of(self, names: Iterable[str]) -> Ints:
        columns = {name: column for column, name in enumerate(self.names)}
        return np.array([columns[name] for name in names], np.int64)

    @property
    def nominal(self) -> Floats:
        return np.array([unknown.nominal for unknown in self.unknowns], float)

    @property
    def nominal_types(self) -> Ints:
        return np.array([choice.nominal for choice in self.choices], np.int64)

    def with_role(self, role: Role) -> Flags:
        return np.asarray(self._roles == role)

    @cached_property
    def smooth(self) -> Flags:
        return np.array([unknown.smooth for unknown in self.unknowns], bool)

    @cached_property
    def uniform(self) -> Flags:
        """Those whose priors are uniform, in the value or in its logarithm, or piece by piece."""
        return np.array([not isinstance(unknown.prior, Gaussian) for unknown in self.unknowns], bool)

    def others(self, types: Ints, choice: int) -> list[Ints]:
        """The types with each other option of this choice."""
        options = (option for option in range(len(self.choices[choice].types)) if option != types[choice])
        return [np.where(np.arange(len(types)) == choice, option, types) for option in options]

    @property
    def typed(self) -> Flags:
        """Which choices are about a load's type or the wiring, as opposed to switches."""
        return np.array([not choice.is_switch for choice in self.choices], bool)

    @property
    def is_network_known(self) -> bool:
        """Whether the network itself has no unknowns, though the instruments may."""
        return not (self.with_role("network").any() or self.typed.any())

    def active(self, types: Ints) -> Flags:
        """Which unknowns count under these types."""
        return _admitted(self._unknowns_guards, types, len(self.unknowns))

    def active_choices(self, types: Ints) -> Flags:
        return _admitted(self._choices_guards, types, len(self.choices))

    def log_prior(self, types: Ints) -> float:
        """Of one set of types."""
        return float(self._log_probabilities[np.arange(len(types)), types] @ self.active_choices(types))

    def draw(self, rng: np.random.Generator, count: int) -> tuple[Floats, Ints]:
        """Values and types from the prior."""
        x = self.values(rng.random((count, len(self.unknowns))))
        quantiles, types = rng.random((count, len(self.choices))), np.empty((count, len(self.choices)), np.int64)
        for index, choice in enumerate(self.choices):
            types[:, index] = choice.option(quantiles[:, index])
        return x, types

    def values(self, quantiles: Floats) -> Floats:
        maps, quantiles = self._maps, inside(quantiles)
        scaled = quantiles.copy()
        scaled[..., maps.normal] = ndtri(maps.below + maps.mass * quantiles[..., maps.normal])
        x = maps.low + maps.width * scaled
        np.exp(x, out=x, where=maps.logarithmic)
        for prior, columns in maps.others.items():
            x[..., columns] = prior.value(quantiles[..., columns])
        return x

    def slopes(self, x: Floats) -> Floats:
        """d value / d quantile."""
        maps = self._maps
        slopes, normal = np.where(maps.logarithmic, x * maps.width, maps.width), maps.normal
        scaled = np.log(x, out=x.copy(), where=maps.logarithmic & (x > 0))[..., normal]
        scores = np.minimum(abs(scaled - maps.low[normal]) / maps.width[normal], FARTHEST)
        slopes[..., normal] *= maps.mass * np.sqrt(2 * np.pi) * np.exp(scores**2 / 2)
        for prior, columns in maps.others.items():
            slopes[..., columns] = 1 / np.maximum(prior.density(x[..., columns]), 1e-300)
        return slopes

    def quantiles(self, x: Floats) -> Floats:
        quantiles = np.empty(x.shape)
        for column, unknown in enumerate(self.unknowns):
            quantiles[..., column] = unknown.prior.quantile(x[..., column])
        return inside(quantiles)

    @cached_property
    def _roles(self) -> NDArray[np.str_]:
        return np.array([unknown.role for unknown in self.unknowns], str)

    @cached_property
    def _unknowns_guards(self) -> list[Ints]:
        return self._guards([unknown.condition for unknown in self.unknowns])

    @cached_property
    def _choices_guards(self) -> list[Ints]:
        return self._guards([choice.condition for choice in self.choices])

    def _guards(self, conditions: list[Guard | None]) -> list[Ints]:
        """For each depth of nesting: which things have a guard there, its choice, and the option that it needs."""
        depths, rows = [], [(index, *guard) for index, guard in enumerate(conditions) if guard]
        while rows:
            depths.append(np.array(rows, np.int64).T)
            rows = [(index, *guard) for index, choice, _ in rows if (guard := self.choices[choice].condition)]
        return depths

    @cached_property
    def _log_probabilities(self) -> Floats:
        table = np.zeros((len(self.choices), max((len(choice.types) for choice in self.choices), default=0)))
        for index, choice in enumerate(self.choices):
            table[index, : len(choice.types)] = np.log(choice.probabilities)
        return table

    @cached_property
    def _maps(self) -> "_Maps":
        return _Maps([unknown.prior for unknown in self.unknowns])


class _Maps:
    """Fits call `values` at every step, so uniform and normal priors are mapped at once, and the others by groups."""

    def __init__(self, priors: list[Prior]) -> None:
        self.low, self.width = np.zeros((2, len(priors)))  # for a normal prior, its mean and its standard deviation
        self.logarithmic = np.zeros(len(priors), bool)
        cuts: dict[int, tuple[float, float]] = {}
        others: dict[Prior, list[int]] = {}
        for column, prior in enumerate(priors):
            if isinstance(prior, Gaussian):
                self.low[column], self.width[column], cuts[column] = prior.mean, prior.sd, prior.cut
            elif len(prior.edges) == 2:
                start, stop = prior.knots[1]
                self.low[column], self.width[column] = start, stop - start
            else:
                others.setdefault(prior, []).append(column)
                continue
            self.logarithmic[column] = prior.logarithmic
        self.normal = np.array(list(cuts), np.int64)
        self.below, self.mass = np.reshape(list(cuts.values()), (-1, 2)).T
        self.others = {prior: np.array(columns) for prior, columns in others.items()}


def _admitted(guards: list[Ints], types: Ints, count: int) -> Flags:
    flags = np.ones((*types.shape[:-1], count), bool)
    for guarded, choice, wanted in guards:
        flags[..., guarded] &= types[..., choice] == wanted
    return flags
