"""Spreads a batch over the processor's cores.

Threads are started for each call, so nothing is left that a `fork` could break. Results never depend on their number.
"""

import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

import numba

Item = TypeVar("Item")
Result = TypeVar("Result")

_local = threading.local()


def cores() -> int:
    """All that this process may use, or `NUMBA_NUM_THREADS`, unless `using_cores` says otherwise."""
    return int(getattr(_local, "cores", numba.config.NUMBA_NUM_THREADS))


@contextmanager
def using_cores(count: int) -> Iterator[None]:
    before = cores()
    _local.cores = count
    try:
        yield
    finally:
        _local.cores = before


def in_parallel(job: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """`map` on all cores. Each job has one core to itself.

    After an interrupt, a long job ends when it next comes here, as it does for each call of the solver.
    """
    if hasattr(_local, "is_over") and _local.is_over.is_set():
        raise CancelledError
    if len(items) < 2 or cores() < 2:
        return [job(item) for item in items]
    is_over = threading.Event()
    pool = ThreadPoolExecutor(cores(), initializer=lambda: vars(_local).update(cores=1, is_over=is_over))
    try:
        return list(pool.map(job, items))
    finally:
        is_over.set()
        pool.shutdown(cancel_futures=True)


def chunks(count: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
