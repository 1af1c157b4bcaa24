"""Watch a real Prefect server."""

from contextlib import contextmanager

import httpx

from helpers import start, wait_for


class Prefect:
    def __init__(self, port, password):
        self.url = f"http://127.0.0.1:{port}/api"
        self._client = httpx.Client(base_url=self.url, auth=tuple(password.split(":")), timeout=60)

    def find(self, kind, **query):
        return self._client.post(f"/{kind}/filter", json=query).raise_for_status().json()

    def ended(self, seen=()):
        """Wait for a flow run that is not among those seen. Give it, and its summary."""
        states = {"state": {"type": {"any_": ["COMPLETED", "FAILED", "CRASHED"]}}}

        def next_run():
            runs = self.find("flow_runs", flow_runs=states, sort="START_TIME_ASC")
            return next((r for r in runs if r["deployment_id"] and r["id"] not in seen), None)

        run = wait_for(next_run, 600)
        artifacts = self.find("artifacts", artifacts={"flow_run_id": {"any_": [run["id"]]}})
        return run, "".join(artifact["data"] for artifact in artifacts if artifact["key"])


def is_up(port):
    try:
        return httpx.get(f"http://127.0.0.1:{port}/api/health").is_success
    except httpx.TransportError:
        return False


@contextmanager
def running(*arguments, cwd, env=None):
    process = start(*arguments, cwd=cwd, env=env)
    try:
        yield process
    finally:
        process.kill()
        process.communicate()
