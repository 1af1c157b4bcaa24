"""Prefect: run a flow once or on a schedule, on a server of our own unless one is named.

Prefect reads its settings as it is imported. So only a process of vidcodex's own calls these, and
they import it late.
"""

import asyncio
import importlib
import logging
import multiprocessing
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime
from pathlib import Path
from typing import Any

from tzlocal import get_localzone_name

from vidcodex.errors import InputError, VidcodexError
from vidcodex.ops.addresses import prefect_url
from vidcodex.utils.processes import end_with_parent

GRACE_S = 5
SECONDS_TO_END = 1  # From closing its socket.

log = logging.getLogger(__name__)


def run_flow(entrypoint: str, home: Path, *arguments: object) -> Any:
    with nullcontext() if prefect_url() else own_server(home):
        from prefect.events.worker import EventsWorker
        from prefect.logging.handlers import APILogWorker

        try:
            return _load_flow(entrypoint)(*arguments)
        finally:
            for worker in (EventsWorker, APILogWorker):  # These queue logs, and tasks' records.
                worker.drain_all(timeout=GRACE_S)


def serve_flow(entrypoint: str, home: Path, name: str, cron: str, port: int) -> None:
    """Run the flow on a schedule, until stopped."""
    is_own, zone = not prefect_url(), get_localzone_name()
    with own_server(home, port=port) if is_own else nullcontext():
        from prefect.schedules import Cron

        first = _first_time(cron, zone)
        if is_own:
            ui = f"http://127.0.0.1:{port}"
            log.info("Runs are shown at %s. Its password is in %s", ui, home / "password")
        log.info("The next run is at %s. Stop with Ctrl-C.", f"{first:%a %F %H:%M %Z}")
        # Runs get no folder but the current one: those that are overdue may be from a copy's past.
        # A pause at the end would delete the runs that fall due meanwhile.
        options = {"limit": 1, "print_starting_message": False, "pause_on_shutdown": False}
        _load_flow(entrypoint).serve(name, schedule=Cron(cron, timezone=zone), **options)


@contextmanager
def own_server(home: Path, *, port: int = 0) -> Iterator[None]:
    """Fork a server, in whose socket requests wait. Only with a `port` has it a UI and a scheduler.

    Prefect's own ephemeral server would import everything again, and outlive a run that is killed.
    """
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"Port {port} is taken. Choose another with --port.") from error
    with listener:
        _configure(home, f"http://127.0.0.1:{listener.getsockname()[1]}", lasting=bool(port))
        importlib.import_module("prefect.flows")  # Once, for both processes.
        forks = multiprocessing.get_context("fork")
        (server := forks.Process(target=_serve, args=[listener, os.getpid(), not port])).start()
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
        server.terminate()
        server.join(GRACE_S)
        server.kill()


def _serve(listener: socket.socket, parent: int, ephemeral: bool) -> None:
    os.setpgrp()  # Out of reach of Ctrl-C, after which the flow has yet to report how it ended.
    end_with_parent(parent)

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=ephemeral, final=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])


def _configure(home: Path, address: str, *, lasting: bool) -> None:
    """Without a password, any user or web page on this machine could call the server."""
    home.mkdir(parents=True, exist_ok=True)  # Prefect makes no parent folders.
    password, file = f"vidcodex:{secrets.token_hex(16)}", home / "password"
    if lasting:
        file.touch(mode=0o600)
        file.write_text(password := file.read_text().strip() or password)
    os.environ.update(
        PREFECT_HOME=str(home),
        PREFECT_API_URL=f"{address}/api",
        PREFECT_API_AUTH_STRING=password,
        PREFECT_API_REQUEST_TIMEOUT="180",  # The first waits for the server to start.
        PREFECT_SERVER_API_AUTH_STRING=password,
        PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS=address,
        PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT="false",
        PREFECT_UI_ENABLED=str(lasting),
        PREFECT_UI_STATIC_DIRECTORY=str(home / "ui"),  # Or it goes in site-packages.
    )


def _first_time(cron: str, zone: str) -> datetime:
    from prefect.server.schemas.schedules import CronSchedule

    try:
        return asyncio.run(CronSchedule(cron=cron, timezone=zone).get_dates(n=1))[0]
    except ValueError, IndexError:
        raise InputError(
            f"'{cron}' is not a cron schedule that ever fires.\n"
            "Give the minute, hour, day, month and weekday, in quotes: '0 2 * * *' is 2 each night."
        ) from None


def _load_flow(entrypoint: str) -> Any:
    from prefect.flows import load_flow_from_entrypoint

    return load_flow_from_entrypoint(entrypoint, use_placeholder_flow=False)
