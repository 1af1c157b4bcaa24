"""Against a hub of our own, which counts its requests and has nothing."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from helpers import free_port

LOAD = """
from huggingface_hub import hf_hub_download
from vidcodex.utils.privacy import from_disk_first
print(open(from_disk_first(lambda: hf_hub_download("our/model", "config.json"))).read())
"""


@pytest.fixture
def load(tmp_path):
    """Give a function that loads the model, and returns what was printed and what was asked."""
    requests = []

    class Hub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            requests.append(self.path)
            self.send_error(404)

    def run(port=None):
        endpoint = f"http://127.0.0.1:{port or hub.server_port}"
        env = {"HF_HOME": str(tmp_path), "HF_ENDPOINT": endpoint}
        env = {**os.environ, **env, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "0"}
        done = subprocess.run([sys.executable, "-c", LOAD], env=env, capture_output=True, text=True)
        return done.stdout or done.stderr, requests

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        yield run
        hub.shutdown()


def test_a_downloaded_model_loads_with_no_request(load, tmp_path):
    model, commit = tmp_path / "models--our--model", "a" * 40
    for name, text in {"refs/main": commit, f"snapshots/{commit}/config.json": "{}"}.items():
        (model / name).parent.mkdir(parents=True)
        (model / name).write_text(text)
    assert load() == ("{}\n", [])


def test_a_missing_model_is_asked_for(load):
    assert load()[1] == ["/", "/our/model/resolve/main/config.json"]


def test_a_missing_model_fails_at_once_if_the_hub_cannot_be_reached(load):
    said, _ = load(port=free_port())
    assert "LocalEntryNotFoundError" in said
    assert "Retrying" not in said
