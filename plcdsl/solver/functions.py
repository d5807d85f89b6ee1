"""Elementary functions on lanes, good to about 15 digits: range reduction, then a short series."""

import math
from collections.abc import Callable

from numpy.polynomial import Chebyshev, Polynomial

from plcdsl.solver.lanes import BITS, HAS_AVX512, REALS, Lanes, Phasors

ROUNDER = 1.5 * 2**52  # adding it rounds to a whole number, which then stands in the low bits
MANTISSA_BITS, SIGN_BIT, EXPONENT_BIAS = 52, 63, 1023
ONE_BITS, ROOT_HALF_BITS, TWO_TO_52_BITS = 0x3FF0 << 48, 0x3FE6A09E667F3BCD, 0x4330 << 48
TINY = 1e-300  # the least divisor
# Where each series' variable lies after range reduction.
EXP_REACH = -0.35, 0.35  # ±ln 2 / 2
SINE_REACH = 0, 2.47  # (π/2)²
ATANH_REACH = 0, 0.03  # ((√2 − 1) / (√2 + 1))²
ATAN_REACH = 0, 0.172  # tan²(π/8)


def series(x: Lanes, term: Callable[[int], float], reach: tuple[float, float], terms: int) -> Lanes:
    """Σ term(k) xᵏ, cut short in Chebyshev polynomials, which spreads the error over the reach of x."""
    long = Polynomial([term(k) for k in range(2 * terms)]).convert(domain=reach, kind=Chebyshev)
    coefficients = [float(k.real) for k in long.truncate(terms).convert(kind=Polynomial).coef]
    total = x.like(coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def reciprocal(x: Lanes) -> Lanes:
    """1/x for x > 0. AVX-512 has a guess r, and r (1 + e)(1 + e²) with e = 1 − xr is quicker than its divider."""
    if not HAS_AVX512:
        return x.like(1) / x
    result = x.rough_reciprocal()
    error = 1 - x * result
    result = result + result * error
    return result + result * (error * error)


def invert(z: Phasors, numerator: Lanes) -> Phasors:
    scale = reciprocal(z.norm()) * numerator
    return Phasors(z.real * scale, -z.imag * scale)


def exp(z: Phasors) -> Phasors:
    """e^(x + jy) = 2^m (−1)^n e^r (cos t + j sin t), with x = m ln 2 + r and y = nπ + t."""
    r, m = _reduce(z.real, math.log(2))
    t, n = _reduce(z.imag, math.pi)
    scale = m.apply("shl", MANTISSA_BITS).apply("add", ONE_BITS).apply("xor", n.apply("shl", SIGN_BIT)).cast(REALS)
    size = series(r, lambda k: 1 / math.factorial(k), EXP_REACH, 11) * scale
    square = t * t
    cosine = series(square, lambda k: (-1) ** k / math.factorial(2 * k), SINE_REACH, 8)
    sine = series(square, lambda k: (-1) ** k / math.factorial(2 * k + 1), SINE_REACH, 8) * t
    return Phasors(size * cosine, size * sine)


def _reduce(x: Lanes, period: float) -> tuple[Lanes, Lanes]:
    """What is left of x after a whole number of periods, as accurate as x is, and bits that end in that number."""
    rounded = x * (1 / period) + ROUNDER
    return x - (rounded - ROUNDER) * period, rounded.cast(BITS)


def log(x: Lanes) -> Lanes:
    """ln x = n ln 2 + 2 atanh((m − 1)/(m + 1)), with x = 2^n m and m between √½ and √2."""
    moved = x.cast(BITS).apply("add", ONE_BITS - ROOT_HALF_BITS)
    n = moved.apply("lshr", MANTISSA_BITS).apply("or_", TWO_TO_52_BITS).cast(REALS) - (2.0**52 + EXPONENT_BIAS)
    m = moved.apply("and_", 2**MANTISSA_BITS - 1).apply("add", ROOT_HALF_BITS).cast(REALS)
    s = (m - 1) * reciprocal(m + 1)
    return series(s * s, lambda k: 2 / (2 * k + 1), ATANH_REACH, 7) * s + n * math.log(2) + x * 0  # the last keeps NaN


def angle(z: Phasors) -> Lanes:
    x, y = abs(z.real), abs(z.imag)
    steep = y > x
    small, large = x.where(steep, y), y.where(steep, x).at_least(TINY)
    turned = small > large * math.tan(math.pi / 8)
    t = (small - large).where(turned, small) / (small + large).where(turned, large)
    result = series(t * t, lambda k: (-1) ** k / (2 * k + 1), ATAN_REACH, 12) * t
    result = (result + math.pi / 4).where(turned, result)
    result = (math.pi / 2 - result).where(steep, result)
    result = (math.pi - result).where(z.real < 0, result)
    return (-result).where(z.imag < 0, result)


def sqrt(z: Phasors) -> Phasors:
    large = ((z.norm().call("sqrt") + abs(z.real)) * 0.5).call("sqrt")
    small = z.imag * 0.5 * reciprocal(large.at_least(TINY))
    return Phasors(abs(small), (-large).where(z.imag < 0, large)).where(z.real < 0, Phasors(large, small))
