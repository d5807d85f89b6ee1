"""Collects the unknowns while a netlist is checked, and then gives a column to each one that is used."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import get_args

from plcdsl.core import limits
from plcdsl.core.expressions import Expr, columns, unknown
from plcdsl.core.limits import too_many_unknowns
from plcdsl.core.priors import Gaussian, Prior
from plcdsl.core.space import Choice, Range, Role, Space, Unknown
from plcdsl.core.units import Unit
from plcdsl.network.names.error_report import Report
from plcdsl.network.names.labels import Label
from plcdsl.network.values.priors import Uncertain
from plcdsl.syntax import tree

_ROLES: tuple[Role, ...] = get_args(Role)


@dataclass(eq=False)
class Draft:
    label: Label
    unit: Unit
    prior: Prior
    stated: float | None
    origin: tree.Value | None  # None for a default of a model in code
    leaf: Expr  # until the space is made, its payload is the draft's index
    physical: Range = field(default_factory=Range)  # what all the arguments that it stands for can take

    @property
    def nominal(self) -> float:
        return float(self.prior.value(0.5)) if self.stated is None else self.stated

    def cut(self, low: float, high: float) -> None:
        """Keeps a normal prior between these values."""
        if isinstance(prior := self.prior, Gaussian):
            if prior.logarithmic:
                low, high = (math.log(end) if end > 0 else -math.inf for end in (low, high))
            self.prior = replace(prior, low=max(prior.low, low), high=min(prior.high, high))


class Unknowns:
    def __init__(self, report: Report) -> None:
        self._report = report
        self.drafts: list[Draft] = []
        self.choices: dict[Choice, tuple[int, tuple[tree.Node, ...]]] = {}  # each with its index and its text
        self.swept: set[Draft] = set()  # the stand-ins for swept `param`s, which are no unknowns of the space
        self._named: dict[tuple[str, Uncertain], Draft] = {}
        self._names: set[str] = set()
        self._uses: dict[tuple[Role, str | None], list[Expr]] = {}
        self._formulas: list[Expr] = []

    def add(self, label: Label, belief: Uncertain, origin: tree.Value | None, scenarios: Sequence[str] = ()) -> Expr:
        """A scenario that works an element out anew finds the same unknowns, except where it changes their priors.

        `scenarios` are those that it builds on, and then itself.
        """
        for scenario in scenarios if label.name in self._names else ():
            if (label.name, belief) not in self._named:
                label = replace(label, scenario=scenario)
        if (label.name, belief) not in self._named:
            draft = Draft(label, belief.unit, belief.prior, belief.nominal, origin, unknown(len(self.drafts)))
            self.drafts.append(draft)
            self._named[label.name, belief] = draft
            self._names.add(label.name)
            if len(self.drafts) > 2 * limits.UNKNOWNS and origin:  # some are only for checking
                raise self._report.stop(too_many_unknowns(origin.span))
        return self._named[label.name, belief].leaf

    def choose(self, choice: Choice, calls: tuple[tree.Node, ...]) -> int:
        return self.choices.setdefault(choice, (len(self.choices), calls))[0]

    def use(self, role: Role, scenario: str | None, arguments: Iterable[Expr], formulas: Iterable[Expr] = ()) -> None:
        """Marks these expressions' unknowns as used. `formulas` are what the solver computes from the arguments."""
        formulas = list(formulas)
        self._uses.setdefault((role, scenario), []).extend([*arguments, *formulas])
        self._formulas += formulas

    def counted(self) -> dict[Draft, tuple[Role, str | None]]:
        """The unknowns that something uses, in the order of their columns, each with its role and scenario."""
        users: dict[int, list[tuple[Role, str | None]]] = {}
        for user in sorted(self._uses, key=lambda user: (_ROLES.index(user[0]), user[1] is not None)):
            for index in (index for index in columns(self._uses[user]) if self.drafts[index] not in self.swept):
                users.setdefault(index, []).append(user)
        found = {}
        for index, ((role, scenario), *others) in users.items():
            alone = role == "network" and all(other != role for other, _ in others)
            found[self.drafts[index]] = role, self.drafts[index].label.scenario or (scenario if alone else None)

        names: dict[str, Draft] = {}
        for draft in found if self._report.clean else ():  # a repeated declaration has its own error
            first = names.setdefault(draft.label.name, draft)
            if first is not draft and (at := draft.origin or first.origin):
                self._report.error(f"two unknowns are called `{draft.label.name}`", at, "rename what holds this one")

        def column(draft: Draft) -> tuple[int, bool, str, tuple[int, ...]]:
            role, scenario = found[draft]
            return _ROLES.index(role), scenario is not None, scenario or "", draft.label.order

        return {draft: found[draft] for draft in sorted(found, key=column)}

    def space(self, counted: Mapping[Draft, tuple[Role, str | None]]) -> Space:
        """Also gives the leaves their final columns."""
        stepped = columns(self._formulas) - _smooth_columns(self._formulas)
        unknowns = []
        for column, (draft, (role, scenario)) in enumerate(counted.items()):
            label, smooth = draft.label, draft.leaf.payload not in stepped
            belief = draft.unit.symbol, draft.prior, draft.nominal
            unknowns.append(Unknown(label.name, *belief, role, label.owner, label.condition, smooth, scenario))
            draft.leaf.payload = column
        for draft in self.swept:
            draft.leaf.payload = len(unknowns)
        return Space(tuple(unknowns), tuple(self.choices))


def _smooth_columns(roots: list[Expr]) -> set[int]:
    """The unknowns that reach a root other than through a comparison."""
    seen, stack = set(roots), list(roots)
    while stack:
        node = stack.pop()
        if node.operation != "less":
            stack += [operand for operand in node.operands if operand not in seen]
            seen.update(node.operands)
    return {node.payload for node in seen if node.operation == "unknown"}
