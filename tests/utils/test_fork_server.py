import logging
import os
import subprocess
import sys

import pytest

from helpers import processes_in, wait_for
from vidcodex.errors import InputError, TransientError, VidcodexError, is_transient
from vidcodex.utils.fork_server import ForkServer


@pytest.fixture
def server(tmp_path):
    with ForkServer(tmp_path, tmp_path / "log") as server:
        yield server
    assert not processes_in(tmp_path)


def run(server, program):
    return server.call("builtins:exec", program, {})


def test_each_call_is_a_new_fork_with_what_the_server_has_imported(server, tmp_path):
    assert server.call("os:getcwd") == str(tmp_path)
    assert len({server.call("os:getpid") for _ in range(2)} - {os.getpid()}) == 2
    server.preload("no_such_module", "colorsys")
    wait_for(lambda: server.call("builtins:eval", "'colorsys' in __import__('sys').modules"), 10)


def test_its_records_are_ours_and_what_it_prints_is_in_the_log(server, tmp_path, caplog):
    caplog.set_level(logging.INFO, "vidcodex")
    run(server, "from vidcodex.utils import progress; progress.report('Work', 1, 2); print('hm')")
    assert [(record.message, record.progress) for record in caplog.records] == [("Work", (1, 2))]
    assert "\nhm\n" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("program", "kind", "message"),
    [
        ("from vidcodex import InputError; raise InputError('a slip')", InputError, "^a slip$"),
        ("1 / 0", VidcodexError, "ZeroDivisionError.*\nThe traceback is in"),
        ("open('absent')", VidcodexError, "FileNotFoundError"),
        ("raise ConnectionResetError", TransientError, "ConnectionResetError"),
        ("raise MemoryError", TransientError, "MemoryError"),
        ("raise SystemExit(7)", VidcodexError, "exited with 7"),
        ("raise SystemExit", VidcodexError, "exited with 0"),
        ("import os; os.kill(os.getpid(), 9)", TransientError, "killed by signal 9"),
        ("import os, time; os.kill(os.getppid(), 9); time.sleep(99)", TransientError, "signal 9"),
    ],
)
def test_a_failure_says_whether_it_may_pass_and_the_next_call_works(server, program, kind, message):
    with pytest.raises(VidcodexError, match=message) as failure:
        run(server, program)
    assert (failure.type, is_transient(failure.value)) == (kind, kind is TransientError)
    assert server.call("builtins:abs", -1) == 1


def test_killing_the_caller_ends_even_orphans(tmp_path):
    program = """
from pathlib import Path
from vidcodex.utils.fork_server import ForkServer
ForkServer(Path.cwd(), Path("log")).call("os:system", "(sleep 600 &) ; touch begun; sleep 600")
"""
    with subprocess.Popen([sys.executable, "-c", program], cwd=tmp_path) as caller:
        wait_for((tmp_path / "begun").exists, 60)
        caller.kill()
    wait_for(lambda: not processes_in(tmp_path), 10)
