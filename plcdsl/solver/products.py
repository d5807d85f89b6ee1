"""Forms the sums of a plan's `Products`, on one tile of frequencies in one slot."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from plcdsl.core.arrays import Floats, Ints, Reals
from plcdsl.plan.plan import Products
from plcdsl.solver.compiled import compiled
from plcdsl.solver.kernel import unwrapped
from plcdsl.solver.lanes import LANES, Lanes, Phasors, shifted


@compiled
def add_products(products: Products, factors: Floats, rows: Ints, count: int, points: int, derivatives: Reals) -> None:
    """`factors` is (factors, 2, LANES), of which `count` lanes are used. Each column has one of the `rows`, or −1.

    `derivatives` is (rows, responses, points), flat, from the tile's first point on. The unused lanes add zeros to what
    follows, so it needs `LANES` more at its end.
    """
    _, variables, ends, signals, changes, slopes, direct = products
    drives, responses = ends[:, :2].max() + 1, len(ends)
    voltages, effects = np.empty((2 * drives, 2, LANES)), np.empty((responses, 2, LANES))
    weights = factors[ends[:, 2]]
    weights[:, :, count:] = 0
    for change in range(len(changes.starts) - 1):
        acting, is_needed = slopes.pairs[slopes.starts[change] : slopes.starts[change + 1]], False
        for column, slope in acting:  # the slopes of an option that is not chosen are zero
            is_needed |= rows[column] >= 0 and factors[slope].any()
        if not is_needed:
            continue
        effects.fill(0)
        for pair in changes.pairs[changes.starts[change] : changes.starts[change + 1]]:
            last = int(pair[0] != pair[1])
            voltages[: (last + 1) * drives].fill(0)
            for side in range(last + 1):
                for variable, gain in signals.pairs[signals.starts[pair[side]] : signals.starts[pair[side] + 1]]:
                    for k in range(drives):
                        _add_product(voltages, side * drives + k, factors, k * variables + variable, gain)
            for k in range(responses):
                _add_product(effects, k, voltages, ends[k, 0], last * drives + ends[k, 1])
        for column, slope in acting:
            for k in range(responses if rows[column] >= 0 else 0):
                at = (rows[column] * responses + k) * points
                _add_real_part(derivatives, at, effects, weights, k, factors, slope)
    for column, response, factor in direct:
        for lane in range(count if rows[column] >= 0 else 0):
            derivatives[(rows[column] * responses + response) * points + lane] += factors[factor, 0, lane]


def _place(builder: Any, array: Any, row: Any) -> Any:
    return shifted(builder, array, builder.mul(row, row.type(2 * LANES)))


def _load(builder: Any, array: Any, row: Any) -> Phasors:
    return Phasors.load(builder, _place(builder, array, row))


def _typed_add_product(typing_context: Any, total: Any, k: Any, a: Any, i: Any, j: Any) -> Any:
    """total[k] += a[i] · a[j]."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        total, k, a, i, j = unwrapped(context, builder, signature.args, arguments)
        added = _load(builder, total, k).plus_product(_load(builder, a, i), _load(builder, a, j))
        added.store(_place(builder, total, k))

    return types.void(total, types.intp, a, types.intp, types.intp), generate


def _typed_add_real_part(typing_context: Any, total: Any, at: Any, a: Any, b: Any, k: Any, c: Any, j: Any) -> Any:
    """total[at:] += Re(a[k] · b[k] · c[j]), in either precision."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start, at, a, b, k, c, j = unwrapped(context, builder, signature.args, arguments)
        real = (_load(builder, a, k) * _load(builder, b, k) * _load(builder, c, j)).real
        real, place = real.rounded() if total.dtype == types.float32 else real, shifted(builder, start, at)
        (Lanes.load(builder, place, real.vectors[0].type) + real).store(place)

    return types.void(total, types.intp, a, b, types.intp, c, types.intp), generate


_add_product, _add_real_part = intrinsic(_typed_add_product), intrinsic(_typed_add_real_part)
