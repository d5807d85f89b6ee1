"""A netlist as it is written. Records compare equal if they say the same, wherever and however they are laid out."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

from plcdsl.core.errors import Source, Span


@dataclass(frozen=True, slots=True)
class Node:
    """Lies at `source.text[start:end]`."""

    source: Source = field(compare=False, repr=False)
    start: int = field(compare=False, repr=False)
    end: int = field(compare=False, repr=False)
    passes: str = field(default="", compare=False, repr=False, kw_only=True)  # of the loops that made this copy

    @property
    def span(self) -> Span:
        return self.source.span(self.start, self.end, self.passes)

    @property
    def position(self) -> tuple[str, int, int]:
        """The same for all copies of one piece of text."""
        return self.source.name, self.start, self.end

    @property
    def written(self) -> str:
        return self.source.text[self.start : self.end]

    def holds(self, other: Node) -> bool:
        return self.source is other.source and self.start <= other.start and other.end <= self.end

    def word(self, text: str) -> Word:
        """One that stands in this node's place."""
        return Word(self.source, self.start, self.end, text, passes=self.passes)


@dataclass(frozen=True, slots=True)
class Word(Node):
    """A name, keyword, operator or comment. Names are in Unicode's composed form, and operators in ASCII."""

    text: str


@dataclass(frozen=True, slots=True)
class Indexed(Word):
    """A name such as `socket[k - 1]`. Its text has the indices as they are spelled, and `*` is a `Word`."""

    stem: str
    indices: tuple[Expression | Range | Word, ...]


@dataclass(frozen=True, slots=True)
class Range(Node):
    """`first..last`."""

    first: Expression
    last: Expression


@dataclass(frozen=True, slots=True)
class Path(Node):
    parts: tuple[Word, ...]

    @property
    def text(self) -> str:
        return ".".join(part.text for part in self.parts)


@dataclass(frozen=True, slots=True)
class Number(Node):
    digits: str  # with sign and exponent, in ASCII
    unit: str  # as written; empty for a plain number


@dataclass(frozen=True, slots=True)
class String(Node):
    text: str  # without its quotes; there are no escapes


@dataclass(frozen=True, slots=True)
class Call(Node):
    """A model, prior, function or method with its arguments, or the head of a `model` or `template`."""

    name: Word
    arguments: tuple[Argument, ...]


@dataclass(frozen=True, slots=True)
class Chain(Node):
    """Operands joined by operators of one precedence. `^` has two operands, and nests to the right."""

    operands: tuple[Expression, ...]
    operators: tuple[Word, ...]


@dataclass(frozen=True, slots=True)
class Signed(Node):
    sign: str
    operand: Expression


@dataclass(frozen=True, slots=True)
class Group(Node):
    inner: Expression


@dataclass(frozen=True, slots=True)
class Items(Node):
    values: tuple[Value, ...]


Expression: TypeAlias = Path | Number | String | Call | Chain | Signed | Group | Items


@dataclass(frozen=True, slots=True)
class Value(Node):
    """`nominal`, `nominal +- tolerance`, `nominal ~ prior` or `~ prior`. It starts after any `=`."""

    nominal: Expression | None
    tolerance: Expression | None = None
    prior: Call | None = None

    @property
    def uncertain(self) -> bool:
        return self.tolerance is not None or self.prior is not None

    @property
    def bare(self) -> Expression | None:
        """The expression, if there is nothing else."""
        return None if self.uncertain else self.nominal


@dataclass(frozen=True, slots=True)
class Argument(Node):
    name: Word | None  # None if given by position, and for a parameter without a default
    value: Value


@dataclass(frozen=True, slots=True)
class Ports(Node):
    """`T1, T2 -> X1, X2`. After `of` there may be no receivers."""

    transmitters: tuple[Path, ...]
    receivers: tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class Replaced(Node):
    loads_in: bool  # `loads in` stands before it, and holds for the later targets too
    path: Path


@dataclass(frozen=True, slots=True)
class Statement(Node):
    keyword: str


@dataclass(frozen=True, slots=True)
class Names(Statement):
    """`conductors`, `panel`, `junction` or `outlet`."""

    names: tuple[Word, ...]


@dataclass(frozen=True, slots=True)
class Setting(Statement):
    """`sweep`, `mains`, `likelihood` or `fitted`."""

    call: Call


@dataclass(frozen=True, slots=True)
class Seed(Statement):
    number: Number


@dataclass(frozen=True, slots=True)
class Include(Statement):
    path: String


@dataclass(frozen=True, slots=True)
class Schedule(Statement):
    path: String
    call: Call | None


@dataclass(frozen=True, slots=True)
class Param(Statement):
    name: Word
    value: Value


@dataclass(frozen=True, slots=True)
class Preset(Statement):
    """`type`."""

    name: Word
    models: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class Choice(Statement):
    name: Word
    options: tuple[Path | Call, ...]  # only a type may have arguments


@dataclass(frozen=True, slots=True)
class Along(Statement):
    """`junction NAME along CABLE at DISTANCE`, or another kind of node."""

    name: Word
    cable: Path
    distance: Value


@dataclass(frozen=True, slots=True)
class Definition(Statement):
    """`model` or `template`."""

    signature: Call
    body: tuple[Statement, ...]

    @property
    def name(self) -> Word:
        return self.signature.name


@dataclass(frozen=True, slots=True)
class Equation(Statement):
    """In a model, `let name = ...`, or with an empty keyword `z = ...`."""

    name: Word
    expression: Expression


@dataclass(frozen=True, slots=True)
class Element(Statement):
    """`cable` and `series` have two nodes; loads, ports, modems and sources of noise have one."""

    name: Word
    nodes: tuple[Path, ...]
    conductors: tuple[Word, ...]  # empty without `on`
    models: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class OutletPorts(Statement):
    """`ports`."""

    nodes: tuple[Path, ...]  # after `at`; without any, it serves the outlets
    conductors: tuple[Word, ...]
    models: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class Block(Statement):
    """`circuit` or `scenario`."""

    name: Word
    body: tuple[Statement, ...]
    base: Word | None = None  # the scenario that this one builds on


@dataclass(frozen=True, slots=True)
class Loop(Statement):
    variable: Word
    values: Expression | Range
    body: tuple[Statement, ...]


@dataclass(frozen=True, slots=True)
class Instance(Statement):
    """`circuit NAME : template(...)`."""

    name: Word
    call: Call


@dataclass(frozen=True, slots=True)
class Channel(Statement):
    ports: Ports


@dataclass(frozen=True, slots=True)
class Change(Statement):
    """`replace`, or without models `remove`."""

    targets: tuple[Replaced, ...]
    models: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class Insert(Statement):
    name: Word
    before: Path
    conductors: tuple[Word, ...]
    models: tuple[Call, ...]


@dataclass(frozen=True, slots=True)
class Set(Statement):
    path: Path
    value: Value


@dataclass(frozen=True, slots=True)
class Nominal(Statement):
    """`nominal PATH = value` for an unknown, or `nominal PATH : option`, with a `Word`, for a choice."""

    path: Path
    value: Expression | Word


@dataclass(frozen=True, slots=True)
class Measurement(Statement):
    """`measurement`, or without ports `survey`."""

    name: Word
    ports: Ports | None
    scenario: Word | None
    call: Call


@dataclass(frozen=True, slots=True)
class Swept(Node):
    """`for PARAM in VALUES`, in a step."""

    param: Path
    values: Expression | Range


@dataclass(frozen=True, slots=True)
class Step(Statement):
    name: Word
    ports: Ports | None
    scenarios: tuple[Word, ...]
    relation: Word | None  # `using` or `against`
    measurements: tuple[Word, ...]
    later: tuple[Word, ...]  # after an `against` that follows those
    swept: Swept | None
    call: Call | None


@dataclass(frozen=True, slots=True)
class Broken(Statement):
    """What a syntax error left unread. Only `recover` returns these."""


WithBody: TypeAlias = Block | Definition | Loop


@dataclass(frozen=True, slots=True)
class File:
    statements: tuple[Statement, ...]


def paths_in(root: Value | Expression) -> list[Path]:
    """The names that a value uses, in the order of the text."""
    paths: list[Path] = []
    stack: list[Node | None] = [root]
    while stack:
        match node := stack.pop():
            case Path():
                paths.append(node)
            case Value():
                stack += [node.prior, node.tolerance, node.nominal]
            case Call():
                stack += [argument.value for argument in reversed(node.arguments)]
            case Chain(operands=parts) | Items(values=parts):
                stack += reversed(parts)
            case Signed(operand=inner) | Group(inner=inner):
                stack.append(inner)
    return paths
