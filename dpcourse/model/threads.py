"""A second core for long compiled loops, which do not hold Python's lock while they run."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache


def side_by_side(*jobs: Callable[[], object]) -> None:
    """Do each job once: two at a time if another core is free, and otherwise in turn."""
    waiting = iter(jobs)

    def work() -> None:
        for job in waiting:
            job()

    try:
        helping = _helper(os.getpid()).submit(work)
    except RuntimeError:  # no thread is to be had, as when Python is about to exit
        return work()
    work()
    if not helping.cancel():
        helping.result()


@cache
def _helper(process: int) -> ThreadPoolExecutor:
    """One for each process: a forked one does not inherit its parent's threads."""
    return ThreadPoolExecutor(1)
