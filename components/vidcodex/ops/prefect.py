"""Prefect: run a flow once or on a schedule, on a server of our own unless one is named.

Prefect reads its settings as it is imported. So only a process of vidcodex's own calls these, and
they import it late.
"""

import asyncio
import logging
import multiprocessing
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any

from tzlocal import get_localzone_name

from vidcodex.errors import InputError, VidcodexError
from vidcodex.ops.addresses import prefect_url
from vidcodex.utils.processes import end_with_parent

STARTUP_S, GRACE_S = 180, 5
SECONDS_TO_END = 1  # From closing its socket.

log = logging.getLogger(__name__)


def run_flow(entrypoint: str, home: Path, *arguments: object) -> Any:
    with nullcontext() if prefect_url() else temporary_server(home):
        return _load_flow(entrypoint)(*arguments)


def serve_flow(entrypoint: str, home: Path, name: str, cron: str, port: int) -> None:
    """Run until stopped. The caller ends the server, with all else that this process starts."""
    if is_own := not prefect_url():
        _configure_lasting_server(home, port)

    from prefect.schedules import Cron

    zone = get_localzone_name()
    first = _first_time(cron, zone)
    if is_own:
        _start_lasting_server(port)
        log.info(
            "Runs are shown at http://127.0.0.1:%d. Its password is in %s/password", port, home
        )
    log.info("The next run is at %s. Stop with Ctrl-C.", f"{first:%a %F %H:%M %Z}")
    # Runs get no folder but the current one: those that are overdue may come from a copy's past.
    _load_flow(entrypoint).serve(
        name,
        schedule=Cron(cron, timezone=zone),
        limit=1,
        print_starting_message=False,
        pause_on_shutdown=False,  # A pause would delete the runs that fall due meanwhile.
    )


@contextmanager
def temporary_server(home: Path) -> Iterator[None]:
    """Fork a server for one run. Requests wait in its socket until it is ready.

    Prefect's own ephemeral server would import everything again, and outlive a run that is killed.
    """
    with socket.create_server(("127.0.0.1", 0)) as listener:
        _configure(home, listener.getsockname()[1], _new_password(), UI_ENABLED="false")

        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        forks = multiprocessing.get_context("fork")
        (server := forks.Process(target=_serve, args=[listener, os.getpid()])).start()
    try:
        yield
    except Exception as error:
        server.join(SECONDS_TO_END)
        if server.is_alive():
            raise
        raise VidcodexError(
            f"Prefect's server stopped, and the log says why. If its database is damaged, delete "
            f"{home}, which holds only the history of flows."
        ) from error
    finally:
        for worker in (EventsWorker, APILogWorker):  # These queue logs, and the records of tasks.
            worker.drain_all(timeout=GRACE_S)
        server.terminate()
        server.join(GRACE_S)
        server.kill()


def _serve(listener: socket.socket, parent: int) -> None:
    end_with_parent(parent)

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=True, final=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])


def _configure(home: Path, port: int, password: str, **others: str) -> None:
    home.mkdir(parents=True, exist_ok=True)  # Prefect makes no parent folders.
    settings = {
        "HOME": str(home),
        "API_URL": f"http://127.0.0.1:{port}/api",
        "API_AUTH_STRING": password,  # Or any user or web page here could call it.
        "SERVER_API_AUTH_STRING": password,
        "API_REQUEST_TIMEOUT": str(STARTUP_S),  # The first waits for the server to start.
    }
    os.environ.update({f"PREFECT_{name}": value for name, value in (settings | others).items()})


def _configure_lasting_server(home: Path, port: int) -> None:
    """Schedules never fire on a temporary server."""
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(f"Port {port} is taken. Choose another with --port.") from error
    if not (password := home / "password").exists() or not password.stat().st_size:
        home.mkdir(parents=True, exist_ok=True)
        password.touch(mode=0o600)
        password.write_text(_new_password())
    _configure(
        home,
        port,
        password.read_text().strip(),
        SERVER_API_HOST="127.0.0.1",
        SERVER_API_PORT=str(port),
        SERVER_API_CORS_ALLOWED_ORIGINS=f"http://127.0.0.1:{port}",
        SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        UI_STATIC_DIRECTORY=str(home / "ui"),  # Or it goes in site-packages.
    )


def _start_lasting_server(port: int) -> None:
    server = subprocess.Popen([sys.executable, "-m", "prefect", "server", "start"])
    deadline = time.monotonic() + STARTUP_S
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if not probe.connect_ex(("127.0.0.1", port)):
                return
        time.sleep(0.3)
    raise VidcodexError("The Prefect server did not start. logs/vidcodex.log says why.")


def _first_time(cron: str, zone: str) -> datetime:
    from prefect.server.schemas.schedules import CronSchedule

    try:
        return asyncio.run(CronSchedule(cron=cron, timezone=zone).get_dates(n=1))[0]
    except (ValueError, IndexError):
        raise InputError(
            f"'{cron}' is not a cron schedule that ever fires.\n"
            "Give the minute, hour, day, month and weekday, in quotes: '0 2 * * *' is 2 each night."
        ) from None


def _new_password() -> str:
    return f"vidcodex:{secrets.token_hex(16)}"


def _load_flow(entrypoint: str) -> Any:
    from prefect.flows import load_flow_from_entrypoint

    return load_flow_from_entrypoint(entrypoint, use_placeholder_flow=False)
