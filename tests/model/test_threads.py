"""A second thread may save time, but no answer depends on having one."""

import os
import subprocess
import sys
import threading
from functools import partial

import pytest

from dpcourse.model import threads
from dpcourse.model.threads import side_by_side


def meeting(then=lambda: None):
    """A job that ends only when two threads are doing it at once."""
    barrier = threading.Barrier(2, timeout=30)
    return lambda: (barrier.wait(), then())


def test_an_error_in_the_other_thread_is_raised_here():
    job = meeting(lambda: 1 / (threading.current_thread() is threading.main_thread()))
    with pytest.raises(ZeroDivisionError):
        side_by_side(job, job)


def test_with_no_thread_each_job_is_still_done_just_once(monkeypatch):
    def refuse(thread):
        raise RuntimeError("can't start new thread")

    done = []
    threads._helper.cache_clear()
    with monkeypatch.context() as patch:
        patch.setattr(threading.Thread, "start", refuse)
        side_by_side(partial(done.append, 1), partial(done.append, 2))
    assert done == [1, 2]
    side_by_side(*[meeting()] * 2)  # a thread has now been through what was left in its queue
    assert done == [1, 2]


def test_a_busy_helper_is_not_waited_for():
    done, free = [], threading.Event()
    busy = threads._helper(os.getpid()).submit(free.wait, 30)
    side_by_side(partial(done.append, 1), partial(done.append, 2))
    assert done == [1, 2] and not busy.done()
    free.set()


START = """
import multiprocessing, threading
import numpy as np
import dpcourse as dp

grid = dp.gridworld(200, slip=0.2, gamma=0.9)

def work():
    plan = dp.backward_induction(grid, 2)
    exact = dp.policy_evaluation(grid, dp.uniform_policy(grid), exact=True)
    print(plan.values.min().round(6), exact.values.min().round(6), flush=True)

work()
"""
LATE = "threading.Thread(target=lambda: (threading.main_thread().join(), work())).start()"
FORKED = "multiprocessing.get_context('fork').Process(target=work).start()"
forks = pytest.mark.skipif(sys.platform != "linux", reason="forking is safe only on Linux")


@pytest.mark.parametrize("again", [LATE, pytest.param(FORKED, marks=forks)], ids=["late", "forked"])
def test_a_large_model_is_solved_after_the_script_ends_and_in_a_fork(again):
    command = [sys.executable, "-c", START + again]
    run = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert run.stdout.split() == ["-1.9", "-10.0"] * 2, run.stderr  # -1 - 0.9, and -1 / (1 - 0.9)
