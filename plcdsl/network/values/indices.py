"""The whole numbers and names in indices and ranges. They are worked out before the network is, from known values."""

import math
from contextlib import suppress
from functools import partial

from plcdsl.core import limits
from plcdsl.core.errors import PlcError, refuse
from plcdsl.core.units import NUMBER
from plcdsl.network.names.error_report import Report
from plcdsl.network.names.scopes import Given, Scope, Symbol
from plcdsl.network.values.arithmetic import Arithmetic
from plcdsl.network.values.quantities import Quantity
from plcdsl.syntax import tree

_ROUNDING = 1e-9  # relative: what arithmetic in floating point may leave of a whole number
_LARGEST = 10**15  # below which every whole number is a float


class Indices:
    def __init__(self, report: Report, *, marks: bool = True) -> None:
        """If it `marks`, it notes in each scope the values that were used, which no scenario may then change."""
        self._report, self._marks = report, marks
        self._known: dict[tuple[Scope, str], Quantity] = {}
        self._trail: list[tuple[Scope, str]] = []

    def text(self, index: tree.Expression, scope: Scope) -> str:
        """A name that is no value stands for itself, or for the name that a template was given."""
        meant, home, seen = index, scope, []
        while isinstance(meant, tree.Path) and (found := _value(meant, home)) and found not in seen:
            if (bare := found[1].value.bare) is None:
                break
            self._mark(found[0], meant.text)
            seen.append(found)
            meant, home = bare, found[1].scope
        if not isinstance(meant, tree.Path) or _value(meant, home):
            return str(self.whole(index, scope))
        if len(meant.parts) > 1:
            raise refuse(f"an index is a whole number or a name, not `{meant.text}`", index.span, "number them instead")
        return meant.text

    def whole(self, node: tree.Expression, scope: Scope) -> int:
        number = self._arithmetic(scope).number(node, NUMBER, "an index or the end of a range")
        if abs(number) > _LARGEST or not math.isclose(number, round(number), rel_tol=_ROUNDING):
            raise refuse(f"a whole number of up to 15 digits is needed here, not {number:g}", node.span, "mend it")
        return round(number)

    def span(self, node: tree.Range, scope: Scope) -> range:
        return range(self.whole(node.first, scope), self.whole(node.last, scope) + 1)

    def number_or_none(self, node: tree.Expression | None, scope: Scope) -> complex | None:
        with suppress(PlcError):
            if node and not isinstance(node, tree.Items | tree.String):
                return self._arithmetic(scope).evaluate(node).expr.value
        return None

    def _arithmetic(self, scope: Scope) -> Arithmetic:
        return Arithmetic(self._report, partial(self._lookup, scope))

    def _lookup(self, scope: Scope, path: tree.Path) -> Quantity:
        if (found := _value(path, scope)) is None:
            hint = "use a loop's variable, a template's argument, or a `param` of this block or one around it"
            raise refuse(f"there is no value `{path.text}` to count with", path.span, hint)
        home, given = found
        key = home, path.text
        if key not in self._known:
            if given.value.bare is None:
                hint = "give it a known value"
                raise refuse(f"`{path.text}` is unknown, but a range or an index rests on it", path.span, hint)
            if key in self._trail or len(self._trail) > limits.NESTING:
                raise refuse(f"`{path.text}` depends on itself, or on too long a chain", path.span, "give a number")
            self._trail.append(key)
            try:
                self._known[key] = self._arithmetic(given.scope).evaluate(given.value.bare)
            finally:
                self._trail.pop()
        self._mark(home, path.text)
        return self._known[key]

    def _mark(self, home: Scope, name: str) -> None:
        if self._marks:
            home.counts.add(name)


def _value(path: tree.Path, scope: Scope) -> tuple[Scope, Given] | None:
    """The argument or `param` of this name, with the scope that declares it."""
    for outer in scope.outwards() if len(path.parts) == 1 else ():
        symbol = outer.symbols.get(path.text)
        if symbol and symbol.kind == "argument" and not symbol.node.holds(path):
            if symbol.given is None:  # the template is only being checked
                raise PlcError()
            symbol.refer(path.parts[0])
            return outer, symbol.given
        if symbol and symbol.kind == "param" and symbol.given:
            symbol.refer(path.parts[0])
            return outer, symbol.given
        if path.text in outer.params:
            return outer, outer.params[path.text]
    return None


def check_free(symbol: Symbol, where: tree.Path) -> None:
    """That a scenario or a step may give this `param` or argument another value."""
    if symbol.name.text in symbol.scope.counts:
        message = f"`{where.text}` cannot change here, since a range or an index rests on it"
        raise refuse(message, where.span, "change it in the text, or with `--set`")
