"""The Cholesky factor of a precision matrix.

LAPACK is called through SciPy's table of its functions, since SciPy's own wrappers hold the interpreter's lock and
would make the members of a search take turns.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
from numba.extending import get_cython_function_address

from plcdsl.core.arrays import Floats

ROUNDINGS = 32  # units in the last place by which a sum of products may be off


class Cholesky:
    """Of H + (1 + damping), for the Hessian H of a loss and a standard normal prior. It reads H's lower triangle."""

    def __init__(self, hessian: Floats, damping: float = 0.0, rounding: float = float(np.finfo(float).eps)) -> None:
        """`rounding` is the precision of the products that H is made of."""
        self.lower, self._size = np.array(hessian, order="C"), len(hessian)
        diagonal = np.einsum("ii->i", self.lower)
        diagonal *= 1 + ROUNDINGS * rounding
        diagonal += 1 + damping
        # To LAPACK, which goes by columns, the lower triangle is the upper one.
        if (
            self._size
            and _call(self.lower.dtype.char.replace("f", "s") + "potrf", b"U", self._size, self.lower, self._size)
            and np.isfinite(hessian).all()
        ):
            self.lower = Cholesky(hessian, 10 * damping + 1, rounding).lower

    @property
    def log_determinant(self) -> float:
        return 2 * float(np.log(self.lower.diagonal()).sum())

    def solve(self, right: Floats) -> Floats:
        """For each row of `right`."""
        rows, size = np.array(right, self.lower.dtype, order="C"), self._size
        if rows.size:
            _call(
                self.lower.dtype.char.replace("f", "s") + "potrs",
                b"U",
                size,
                rows.size // size,
                self.lower,
                size,
                rows,
                size,
            )
        return np.asarray(rows, float)

    def whitener(self) -> Floats:
        """L⁻¹. The products of its columns are the covariances."""
        inverse = np.tril(self.lower)
        if self._size:
            _call(self.lower.dtype.char.replace("f", "s") + "trtri", b"U", b"N", self._size, inverse, self._size)
        return inverse


def _call(name: str, *arguments: bytes | int | Floats) -> int:
    """Gives LAPACK's `info`, which is 0 on success."""
    info = ctypes.c_int()
    pointers = (
        each.ctypes.data
        if isinstance(each, np.ndarray)
        else ctypes.byref(ctypes.c_int(each))
        if isinstance(each, int)
        else each
        for each in arguments
    )
    _function(name, len(arguments) + 1)(*pointers, ctypes.byref(info))
    return info.value


@cache
def _function(name: str, arguments: int) -> Callable[..., object]:
    address = get_cython_function_address("scipy.linalg.cython_lapack", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * arguments)(address)
