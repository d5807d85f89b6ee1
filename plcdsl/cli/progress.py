"""Shows what a run is doing: as a bar on a terminal, and as a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from plcdsl.core.errors import printable
from plcdsl.inference.belief import Progress

LOG_SECONDS = 20  # between two lines, so that a short run writes none


@contextmanager
def progress_display() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield _Log()
        return
    from rich import progress
    from rich.console import Console

    activity = progress.TextColumn("{task.description}", markup=False)
    columns = progress.SpinnerColumn(), activity, progress.BarColumn(), progress.TimeElapsedColumn()
    console = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as display:
        task = display.add_task("", total=1.001)  # a finished task's clock would stop
        yield lambda text, fraction: display.update(task, description=printable(text), completed=min(fraction, 1))


class _Log:
    def __init__(self) -> None:
        self._start = self._last = time.monotonic()

    def __call__(self, text: str, fraction: float) -> None:
        if (now := time.monotonic()) - self._last >= LOG_SECONDS:
            self._last = now
            print(f"[{now - self._start:.0f} s] {printable(text)}, {min(fraction, 1):.0%}", file=sys.stderr, flush=True)
