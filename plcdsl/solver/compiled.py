"""Compiles kernels with Numba once, for all netlists, and keeps them in its disk cache."""

import hashlib
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from plcdsl.core import decibels, expressions
from plcdsl.plan import tape

Kernel = TypeVar("Kernel", bound=Callable[..., Any])


def compiled(function: Kernel) -> Kernel:
    """The kernel releases the interpreter's lock, so threads run it side by side."""
    function.__qualname__ += f"_{_revision()}"
    kernel = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    with suppress(RuntimeError):  # neither the package nor the user's home can be written, so each run compiles
        kernel.enable_caching()
    return cast(Kernel, kernel)


@cache
def _revision() -> str:
    """Numba's cache notices edits to a kernel's own file only. This puts the others in the kernel's name."""
    files = [
        *sorted(Path(__file__).parent.glob("*.py")),
        *(Path(str(m.__file__)) for m in (tape, expressions, decibels)),
    ]
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()[:8]


class _Notice(event.Listener):  # type: ignore[misc]
    """Tells the user why the first run is slow."""

    given = False

    def on_start(self, compilation: Any) -> None:
        if not self.given and compilation.data["dispatcher"].py_func.__module__.startswith("plcdsl."):
            self.given = True
            print("Compiling the solver for this processor. Each part of it is compiled once.", file=sys.stderr)

    def on_end(self, compilation: Any) -> None:
        pass


event.register("numba:compile", _Notice())
