import sys

import pytest

from helpers import command, processes_in
from vidcodex.project.flow_runner import prefect_settings
from vidcodex.stages.layout import Layout

pytestmark = pytest.mark.slow

PROGRAM = """
import os, httpx
from vidcodex.project.temporary_server import temporary_server

with temporary_server():
    url, password = os.environ["PREFECT_API_URL"], os.environ["PREFECT_API_AUTH_STRING"]
    for auth in (None, tuple(password.split(":"))):
        print(httpx.post(f"{url}/flow_runs/count", auth=auth, timeout=180).status_code)
    print(httpx.URL(url).host)
    raise SystemExit(7)
"""


def test_it_wants_its_password_and_ends_with_a_run_that_fails(tmp_path, monkeypatch):
    for name, value in prefect_settings(Layout(tmp_path)).items():
        monkeypatch.setenv(name, value)
    done = command(sys.executable, "-c", PROGRAM, cwd=tmp_path, status=7)
    assert done.stdout.split() == ["401", "200", "127.0.0.1"]
    assert not processes_in(tmp_path)
