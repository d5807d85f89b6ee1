"""Forms the sums of a plan's `Products`, for a tile of points at a time."""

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
def add_products(products: Products, factors: Floats, points: int, rows: Ints, derivatives: Reals) -> None:
    """`factors` is (factors, 2, points) and `derivatives` (rows, responses, points). Each column has a row, or −1.

    Both are flat, and end in `LANES` spare zeros: the last tile runs on into what follows, with weights of zero.
    """
    _, variables, ends, signals, changes, slopes, direct = products
    drives, responses, size = ends[:, :2].max() + 1, len(ends), 2 * LANES
    voltages, effects = np.empty(2 * drives * size), np.empty(responses * size)
    for first in range(0, points, LANES):
        count, tile, weights = min(LANES, points - first), factors[first:], np.zeros((responses, 2, LANES))
        for response, part in np.ndindex(responses, 2):
            weights[response, part, :count] = tile[(2 * ends[response, 2] + part) * points :][:count]
        for change in range(len(changes.starts) - 1):
            acting, is_needed = slopes.pairs[slopes.starts[change] : slopes.starts[change + 1]], False
            for column, slope in acting:  # the slopes of an option that is not chosen are zero
                is_needed |= rows[column] >= 0 and factors[2 * slope * points : 2 * (slope + 1) * points].any()
            if not is_needed:
                continue
            effects[:] = 0
            for pair in changes.pairs[changes.starts[change] : changes.starts[change + 1]]:
                last = int(pair[0] != pair[1])
                voltages[: (last + 1) * drives * size] = 0
                for side in range(last + 1):
                    for variable, gain in signals.pairs[signals.starts[pair[side]] : signals.starts[pair[side] + 1]]:
                        for k in range(drives):
                            at = side * drives + k
                            _add_product(voltages, at, tile, k * variables + variable, tile, gain, points)
                for k in range(responses):
                    _add_product(effects, k, voltages, ends[k, 0], voltages, last * drives + ends[k, 1], LANES)
            for column, slope in acting:
                for k in range(responses if rows[column] >= 0 else 0):
                    at = (rows[column] * responses + k) * points + first
                    _add_real_part(derivatives, at, effects, weights, k, tile, slope, points)
    for column, response, factor in direct:
        for point in range(points if rows[column] >= 0 else 0):
            derivatives[(rows[column] * responses + response) * points + point] += factors[2 * factor * points + point]


def _row(builder: Any, array: Any, row: Any, length: Any) -> Any:
    return shifted(builder, array, builder.mul(row, builder.add(length, length)))


def _load(builder: Any, array: Any, row: Any, length: Any) -> Phasors:
    """A row holds so many real parts, and then as many imaginary ones."""
    start = _row(builder, array, row, length)
    return Phasors(Lanes.load(builder, start), Lanes.load(builder, shifted(builder, start, length)))


def _typed_add_product(_: Any, total: Any, k: Any, left: Any, i: Any, right: Any, j: Any, length: Any) -> Any:
    """total[k] += left[i] · right[j]. The rows of `total` are one tile long."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        total, k, left, i, right, j, length = unwrapped(context, builder, signature.args, arguments)
        place = _row(builder, total, k, k.type(LANES))
        factors = _load(builder, left, i, length), _load(builder, right, j, length)
        Phasors.load(builder, place).plus_product(*factors).store(place)

    return types.void(total, types.intp, left, types.intp, right, types.intp, types.intp), generate


def _typed_add_real_part(_: Any, total: Any, at: Any, a: Any, b: Any, k: Any, c: Any, j: Any, length: Any) -> Any:
    """total[at:] += Re(a[k] · b[k] · c[j]), in either precision. The rows of `a` and `b` are one tile long."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        start, at, a, b, k, c, j, length = unwrapped(context, builder, signature.args, arguments)
        first, second = (_load(builder, array, k, k.type(LANES)) for array in (a, b))
        real = (first * second * _load(builder, c, j, length)).real
        real, place = real.rounded() if total.dtype == types.float32 else real, shifted(builder, start, at)
        (Lanes.load(builder, place, real.vectors[0].type) + real).store(place)

    return types.void(total, types.intp, a, b, types.intp, c, types.intp, types.intp), generate


_add_product, _add_real_part = intrinsic(_typed_add_product), intrinsic(_typed_add_real_part)
