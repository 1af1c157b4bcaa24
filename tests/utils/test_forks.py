import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from helpers import processes_in, wait_for
from vidcodex import InputError, VidcodexError
from vidcodex.utils import processes
from vidcodex.utils.parallel import map_in_forks


@pytest.fixture(autouse=True)
def in_our_process(monkeypatch):
    monkeypatch.setattr(processes, "is_our_process", True)


def test_forks_see_what_is_loaded_here_and_give_their_results_in_order():
    unpicklable = threading.Lock()

    def work(number):
        time.sleep(0.02 * (number % 2))
        return number, unpicklable.locked(), os.getpid()

    numbers, locked, processes = zip(*map_in_forks(work, range(6), at_once=2), strict=True)
    assert (numbers, set(locked)) == (tuple(range(6)), {False})
    assert os.getpid() not in processes


def test_a_forks_error_reaches_the_caller_as_it_is_and_ends_the_others():
    def work(number):
        time.sleep(3600 * number)
        raise InputError(f"item {number} is bad")

    with pytest.raises(InputError, match="item 0 is bad"):
        list(map_in_forks(work, range(3), at_once=2))


def test_forks_end_when_their_parent_is_killed(tmp_path):
    program = """
import time
from vidcodex.utils.parallel import map_in_forks
list(map_in_forks(lambda name: (open(name, "w"), time.sleep(600)), "ab", at_once=2))
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as parent:
        wait_for(lambda: len(list(tmp_path.iterdir())) == 2, 30)
        parent.kill()
    wait_for(lambda: not processes_in(tmp_path), 10)


def test_a_fork_that_is_killed_is_named():
    with pytest.raises(VidcodexError, match="lack of memory"):
        list(map_in_forks(lambda _: os.kill(os.getpid(), signal.SIGKILL), "ab", at_once=2))


def works_in_place():
    return set(map_in_forks(lambda _: os.getpid(), "ab", at_once=2)) == {os.getpid()}


def test_a_users_process_is_not_forked_beside_threads_or_as_a_daemon(monkeypatch):
    monkeypatch.setattr(processes, "is_our_process", False)
    daemon = multiprocessing.get_context("fork").Process(
        target=lambda: os._exit(0 if works_in_place() else 1), daemon=True
    )
    daemon.start()
    daemon.join()
    assert daemon.exitcode == 0
    (thread := threading.Timer(60, int)).start()
    assert works_in_place()
    thread.cancel()
