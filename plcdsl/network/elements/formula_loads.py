"""Loads that are written in the language: from a `model` and its arguments to impedances."""

import re
from collections.abc import Mapping
from itertools import combinations

from plcdsl.core.errors import refuse
from plcdsl.core.units import si
from plcdsl.library.equivalent import Equivalent
from plcdsl.library.loads import load_equivalent
from plcdsl.library.signature import Site, pairs_among
from plcdsl.network.names.scopes import Scope, Symbol
from plcdsl.network.values.evaluation import Values
from plcdsl.network.values.quantities import Quantity, expect
from plcdsl.network.values.ranges import Slot, confine
from plcdsl.syntax import tree

_IMPEDANCE = re.compile(r"z(12|13|14|23|24|34)?|zg[1-4]?")


def pair_count(site: Site) -> int:
    return pairs_among(site.live)


def read_impedances(values: Values, body: Scope) -> dict[str, Quantity]:
    """Checks all that the body declares."""

    def read(symbol: Symbol) -> tuple[str, Quantity] | None:
        if not isinstance(equation := symbol.node, tree.Equation) or equation.keyword:
            values.named(symbol)
            return None
        name = symbol.name.text
        if not _IMPEDANCE.fullmatch(name):
            hint = f"write `let {name} = ...`, or set `z`, `zg`, or one such as `z12` or `zg1`"
            raise refuse(f"`{name}` is not one of a load's impedances", symbol.name.span, hint)
        quantity = values.named(symbol)
        expect(quantity, si("ohm"), equation.expression)
        if quantity.expr.value is not None:
            confine(values.unknowns, quantity, Slot(name, si("ohm"), low=0), equation.expression)
        return name, quantity

    assert body.definition is not None
    if all(getattr(symbol.node, "keyword", None) != "" for symbol in body.declared):
        body.report.lack("this model sets no impedance", body.definition.name, "add `z = ...`")
    return dict(filter(None, body.report.each(read, body.declared)))


def connect(impedances: Mapping[str, Quantity], site: Site) -> Equivalent:
    live = range(1, site.live + 1)
    pairs = combinations(live, 2) if len(live) > 1 else [(1, 2)]
    between = [impedances.get(f"z{first}{second}") or impedances.get("z") for first, second in pairs]
    grounds = [impedances.get(f"zg{wire}") or impedances.get("zg") for wire in live]
    return load_equivalent(site, *([z.expr if z else None for z in group] for group in (between, grounds)))
