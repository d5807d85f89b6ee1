"""Spreads independent work over local processes or a Dask cluster. One item's failure loses no other's result."""

import multiprocessing
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar, cast

from plcdsl.api.cluster import check_workers, connected
from plcdsl.core.errors import PlcError, refuse
from plcdsl.solver.threads import cores, using_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

_GIVEN_UP = object()
MOST_JOBS_ON_WINDOWS = 61  # it waits on at most 63 handles at once, and Python keeps two for itself


def spread(
    function: Callable[[Item], Result], items: Iterable[Item], *, jobs: int | None = None, scheduler: str | None = None
) -> list[Result | Exception]:
    """`function` of each item, in order, with the exception in the place of one that failed.

    It runs in `jobs` processes, by default one for each core, or on the Dask cluster at `scheduler`. Function and items
    must be picklable, so a script calls this under `if __name__ == "__main__":`.
    """
    results = dict(as_finished(function, list(items), jobs=jobs, scheduler=scheduler))
    return [results[index] for index in range(len(results))]


def as_finished(
    function: Callable[[Item], Result], items: Sequence[Item], *, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[tuple[int, Result | Exception]]:
    """As `spread`, but each item's index and result come as soon as it is done."""
    if scheduler is not None:
        return _on_cluster(function, items, scheduler)
    if jobs is not None and jobs < 1:
        raise ValueError(f"jobs must be at least 1, but it is {jobs}")
    jobs = jobs or cores()
    return _in_processes(function, items, min(jobs, MOST_JOBS_ON_WINDOWS) if sys.platform == "win32" else jobs)


def attempt(function: Callable[[Item], Result], item: Item) -> Result | Exception:
    try:
        return function(item)
    except Exception as error:
        return error


def _in_processes(function: Callable[[Item], Result], items: Sequence[Item], jobs: int) -> Iterator[tuple[int, Any]]:
    """The standard pools give up all their work when one process dies, so each process here has a pipe of its own."""
    context, waiting = multiprocessing.get_context("spawn"), deque(enumerate(items))
    threads = max(1, min(jobs, cores()) // max(1, min(jobs, len(items))))
    workers: dict[Any, BaseProcess] = {}
    busy: dict[Any, int] = {}
    try:
        while waiting or busy:
            while waiting and len(busy) < jobs:
                pipe = next((pipe for pipe in workers if pipe not in busy and workers[pipe].is_alive()), None)
                if pipe is None:
                    pipe, theirs = context.Pipe()
                    process = context.Process(target=_serve, args=(function, theirs, threads), daemon=True)
                    process.start()
                    workers[pipe] = process
                    theirs.close()
                busy[pipe], item = waiting.popleft()
                with suppress(OSError):  # a process that has died shows when its answer is due
                    pipe.send(item)
            for pipe in cast(list[Any], wait(list(busy))):
                try:
                    result = pipe.recv()
                except (EOFError, OSError):
                    workers.pop(pipe).join()
                    result = _killed()
                yield busy.pop(pipe), result
    finally:
        for process_left in workers.values():
            process_left.terminate()
            process_left.join()


def _serve(function: Callable[[Item], Result], pipe: Connection, threads: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(1))  # which lets them tidy up
    with using_cores(threads), suppress(EOFError, ConnectionError):
        while True:
            pipe.send(attempt(function, pipe.recv()))


def _on_cluster(function: Callable[[Item], Result], items: Sequence[Item], address: str) -> Iterator[tuple[int, Any]]:
    """Dask hands a lost worker's items to another. If workers keep dying, it gives up all the items that they held."""
    with connected(address) as client:
        if items:
            check_workers(client)
        suspects = []
        for index, result in _gathered(client, {k: partial(attempt, function, item) for k, item in enumerate(items)}):
            if result is _GIVEN_UP:
                suspects.append(index)
            else:
                yield index, result
        for index in suspects:  # one at a time, so that only the one at fault is lost
            ((_, result),) = _gathered(client, {index: partial(attempt, function, items[index])})
            yield index, _killed() if result is _GIVEN_UP else result


def _gathered(client: Any, tasks: Mapping[int, Callable[[], Any]]) -> Iterator[tuple[int, Any]]:
    from distributed import KilledWorker, as_completed

    futures = {client.submit(task, pure=False): index for index, task in tasks.items()}
    for future in as_completed(futures, loop=client.loop):
        try:
            result = future.result()
        except KilledWorker:
            result = _GIVEN_UP
        except Exception as error:
            result = refuse(f"the cluster gave no result: {error!r}", hint="look at its logs, and run this again")
        future.release()
        yield futures[future], result


def _killed() -> PlcError:
    return refuse("the process that ran this was killed", hint="it may have run out of memory; try fewer `--jobs`")
