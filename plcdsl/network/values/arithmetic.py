"""Turns written arithmetic into expressions, and checks its units. An exact open is an infinite constant."""

import cmath
import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import reduce
from operator import or_

from plcdsl.core.errors import refuse
from plcdsl.core.expressions import FREQUENCY, ONE, ZERO, Expr, apply, constant, invert, less, select, sqrt, walk
from plcdsl.core.spelling import did_you_mean, listed
from plcdsl.core.units import CONDITION, NUMBER, Unit
from plcdsl.network.names.arguments import exactly, plain
from plcdsl.network.names.error_report import Report
from plcdsl.network.values.quantities import Quantity, expect, known_real, read_number
from plcdsl.syntax import tree

FUNCTIONS = {
    "if": ("condition", "a", "b"),
    "mod": ("a", "b"),
    **dict.fromkeys(("sqrt", "abs", "sin", "cos", "exp", "ln", "log10"), ("x",)),
    **dict.fromkeys(("min", "max"), ("a", "b")),
}
PRIORS = {
    "uniform": ("low", "high"),
    "loguniform": ("low", "high"),
    "normal": ("mean", "sd"),
    "lognormal": ("median", "factor"),
    "histogram": ("edges", "weights"),
}
_OPEN = constant(math.inf)
_MOST_FACTORS = 8  # a higher power is not multiplied out


def _is_open(a: Expr) -> bool:
    return a.value is not None and cmath.isinf(a.value)


def _add(a: Expr, b: Expr) -> Expr:
    return _OPEN if _is_open(a) or _is_open(b) else a + b


def _multiply(a: Expr, b: Expr) -> Expr:
    return _OPEN if (_is_open(a) or _is_open(b)) and 0 not in (a.value, b.value) else a * b


def _divide(a: Expr, b: Expr) -> Expr:
    if a.value == b.value == 0:
        raise ZeroDivisionError
    return a / b if a.value is not None and b.value else _multiply(a, invert(b))


_SUMS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "+": _add,
    "-": lambda a, b: _add(a, -b),
    "||": lambda a, b: invert(_add(invert(a), invert(b))),
}
_EXTREMES: dict[str, Callable[[Expr, Expr], Expr]] = {
    "min": lambda a, b: select(less(b, a), b, a),
    "max": lambda a, b: select(less(a, b), b, a),
}
_COMPARISONS: dict[str, Callable[[Expr, Expr], Expr]] = {
    "<": less,
    ">": lambda a, b: less(b, a),
    "<=": lambda a, b: 1 - less(b, a),
    ">=": lambda a, b: 1 - less(a, b),
    "!=": lambda a, b: less(a, b) + less(b, a),
    "==": lambda a, b: 1 - less(a, b) - less(b, a),
}


@dataclass(frozen=True)
class Arithmetic:
    report: Report
    lookup: Callable[[tree.Path], Quantity]

    def evaluate(self, node: tree.Expression, wanted: Unit | None = None) -> Quantity:
        """With `wanted`, the value must have that unit."""
        try:
            quantity = self._evaluate(node, wanted)
            if quantity.expr.value is not None and cmath.isnan(quantity.expr.value):
                raise ValueError
        except (ArithmeticError, ValueError):
            hint = "look for 0/0, the logarithm of 0, or a number that is too large"
            raise refuse("this has no value", node.span, hint) from None
        if wanted is not None:
            expect(quantity, wanted, node)
        return quantity

    def number(self, node: tree.Expression, wanted: Unit, what: str) -> float:
        return known_real(self.evaluate(node, wanted), node, what)

    def _evaluate(self, node: tree.Expression, wanted: Unit | None) -> Quantity:
        match node:
            case tree.Number():
                return read_number(node, wanted)
            case tree.Path():
                return self.lookup(node)
            case tree.Group():
                return self._evaluate(node.inner, wanted)
            case tree.Signed():
                quantity = self.evaluate(node.operand)
                return replace(quantity, expr=-quantity.expr) if node.sign == "-" else quantity
            case tree.Chain():
                operands = self.report.each(self.evaluate, node.operands)
                return Quantity(*_chain(node, operands), _traits(operands))
            case tree.Call():
                return self._call(node)
            case tree.Items():
                raise refuse("a list cannot stand here", node.span, "give a single value")
        raise refuse("text cannot stand here", node.span, "give a value, without quotes")

    def _call(self, call: tree.Call) -> Quantity:
        name = call.name.text
        if name in PRIORS:
            raise refuse(f"`{name}` is a prior, not a value", call.name.span, f"write `~ {name}(...)`, not `= ...`")
        if name not in FUNCTIONS:
            hint = did_you_mean(name, FUNCTIONS) or f"the functions are {listed(FUNCTIONS, 'and')}"
            raise refuse(
                f"there is no function `{name}`", call.name.span, "write `ln` or `log10`" if name == "log" else hint
            )
        names = FUNCTIONS[name]
        if name in _EXTREMES:  # they take any number from two
            names += tuple(map(str, range(len(names), len(call.arguments))))
        nodes = exactly(self.report, call, names)
        operands = self.report.each(self.evaluate, nodes)
        exprs, unit = [operand.expr for operand in operands], operands[-1].unit
        if name == "if":
            _condition(operands[0], nodes[0])
            return Quantity(select(*exprs), _shared(operands[1:], nodes[1:]), _traits(operands))
        if name in _EXTREMES:
            return Quantity(reduce(_EXTREMES[name], exprs), _shared(operands, nodes), _traits(operands))
        if name == "log10":
            expect(operands[0], NUMBER, nodes[0])
            return Quantity(apply("ln", *exprs) / math.log(10), NUMBER, _traits(operands))
        if name in ("mod", "abs"):
            unit = _alike(operands, nodes)
        elif name == "sqrt":
            unit = unit**0.5
        else:
            expect(operands[0], unit := NUMBER, nodes[0])
        return Quantity(apply(name, *exprs), unit, _traits(operands))

    def items(self, node: tree.Expression) -> list[tree.Expression]:
        if not isinstance(node, tree.Items):
            raise refuse("a list is needed here", node.span, "write `[a, b, ...]`")
        return [plain(value) for value in node.values]


def _traits(operands: list[Quantity]) -> int:
    return reduce(or_, [operand.traits for operand in operands])


def _alike(operands: list[Quantity], nodes: list[tree.Expression] | tuple[tree.Expression, ...]) -> Unit:
    """The dimension that all must have. A number without a unit is the likelier mistake."""
    unit = next((operand.unit for operand in operands if operand.unit.sense != "plain"), NUMBER)
    for operand, node in zip(operands, nodes, strict=True):
        if operand.unit.powers != unit.powers:
            expect(operand, unit, node)
    return unit.bare


def _shared(operands: list[Quantity], nodes: list[tree.Expression]) -> Unit:
    """The unit of a value that is one of these."""
    _alike(operands, nodes)
    unit = operands[-1].unit
    return unit if all(operand.unit == unit for operand in operands) else unit.bare


def _condition(quantity: Quantity, node: tree.Node) -> None:
    if quantity.unit != CONDITION:
        raise refuse("a condition is needed here", node.span, "compare two values, as in `f < 1 MHz`")


def _chain(chain: tree.Chain, operands: list[Quantity]) -> tuple[Expr, Unit]:
    operators = [operator.text for operator in chain.operators]
    exprs = [operand.expr for operand in operands]
    result = exprs[0]
    if operators[0] in "*/":
        unit = operands[0].unit
        for operator, operand in zip(operators, operands[1:], strict=True):
            result = (_multiply if operator == "*" else _divide)(result, operand.expr)
            unit *= operand.unit if operator == "*" else operand.unit**-1
        return result, unit
    if operators[0] == "^":
        return _power(chain, *operands)
    if operators[0] in ("and", "or"):
        for operand, node in zip(operands, chain.operands, strict=True):
            _condition(operand, node)
        return reduce(_multiply if operators[0] == "and" else lambda a, b: a + b - a * b, exprs), CONDITION
    if "||" in operators and len(set(operators)) > 1:
        hint = "bracket one of them: `(a + b) || c` or `a + (b || c)`"
        raise refuse("`||` stands beside `+` or `-`", chain.operators[operators.index("||")].span, hint)
    unit = _alike(operands, chain.operands)
    if operators[0] in _COMPARISONS:
        tests = [_COMPARISONS[operator](a, b) for operator, a, b in zip(operators, exprs, exprs[1:], strict=False)]
        return reduce(_multiply, tests), CONDITION
    for operator, expr in zip(operators, exprs[1:], strict=True):
        result = _SUMS[operator](result, expr)
    return result, unit


def _power(chain: tree.Chain, base: Quantity, exponent: Quantity) -> tuple[Expr, Unit]:
    left, right = chain.operands
    if isinstance(left, tree.Number) and left.unit:
        symbol, power = left.unit, right.written[:20]
        other = f"`{left.digits} {symbol}{power}`, or " if power in ("2", "3") and symbol[-1:] == "m" else ""
        hint = f"write {other}`({left.digits} {symbol})^{power}` to raise the number too"
        raise refuse("a unit takes no `^`", chain.span, hint)
    expect(exponent, NUMBER, right)
    unit = base.unit.bare
    if unit != NUMBER:
        unit **= known_real(exponent, right, "the power of a value with a unit")
    value = exponent.expr.value
    if value == 0.5:
        return sqrt(base.expr), unit
    stays_a_formula = value == 0 and FREQUENCY in walk([base.expr])  # a cable takes those as they stand
    if value is not None and value in range(-_MOST_FACTORS, _MOST_FACTORS + 1) and not stays_a_formula:
        product = reduce(_multiply, [base.expr] * abs(int(value.real)), ONE)
        return invert(product) if value.real < 0 else product, unit
    return ZERO if base.expr.value == 0 and value and value.real > 0 else base.expr**exponent.expr, unit
