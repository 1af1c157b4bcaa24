import subprocess
import sys

import pytest

from helpers import command, processes_in, wait_for

pytestmark = pytest.mark.slow

PROGRAM = """
import os, pathlib, httpx
from vidcodex.ops.prefect import own_server

with own_server(pathlib.Path("its home").absolute()):
    url, password = os.environ["PREFECT_API_URL"], os.environ["PREFECT_API_AUTH_STRING"]
    for auth in (None, tuple(password.split(":"))):
        print(httpx.post(f"{url}/flow_runs/count", auth=auth, timeout=180).status_code)
    print(httpx.URL(url).host)
    raise SystemExit(7)
"""


def test_it_wants_its_password_and_ends_with_a_run_that_fails(tmp_path):
    done = command(sys.executable, "-c", PROGRAM, cwd=tmp_path, status=7)
    assert done.stdout.split() == ["401", "200", "127.0.0.1"]
    assert not processes_in(tmp_path)


def test_it_ends_with_a_run_that_is_killed(tmp_path):
    program = PROGRAM.replace("url, password =", "os.kill(os.getpid(), 9); url, password =")
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path)
    wait_for(lambda: not processes_in(tmp_path), 10)


def test_a_damaged_database_is_named(tmp_path):
    (tmp_path / "its home").mkdir()
    (tmp_path / "its home/prefect.db").write_text("no database" * 100)
    done = command(sys.executable, "-c", PROGRAM, cwd=tmp_path, status=1)
    assert f"delete {tmp_path}/its home" in done.stderr.splitlines()[-1]
