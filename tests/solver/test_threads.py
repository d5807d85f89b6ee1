"""Work on several cores."""

import threading
from concurrent.futures import CancelledError

import pytest

from plcdsl.solver.threads import in_parallel, using_cores


def test_an_interrupt_ends_the_jobs_that_are_under_way():
    started, ends = threading.Event(), []

    def job(is_interrupted):
        if is_interrupted:
            started.wait()
            raise KeyboardInterrupt
        started.set()
        with pytest.raises(CancelledError):
            for _ in range(10**8):
                in_parallel(abs, [1])
        ends.append("cancelled")

    with using_cores(2), pytest.raises(KeyboardInterrupt):
        in_parallel(job, [True, False])
    assert ends == ["cancelled"]
