"""Serve the retraining flow on a schedule, with a Prefect server of its own if none is named."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import time
from datetime import datetime

from tzlocal import get_localzone_name

from vidcodex.errors import InputError, VidcodexError
from vidcodex.ops.addresses import prefect_url
from vidcodex.project.flow_runner import load_flow, new_password, prefect_settings
from vidcodex.stages.layout import Layout

STARTUP_S = 180

log = logging.getLogger(__name__)


def server_settings(layout: Layout, port: int) -> dict[str, str]:
    """Schedules never fire on Prefect's temporary server, so these are for a lasting one."""
    if prefect_url():
        return {}
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        raise InputError(f"Port {port} is taken. Choose another with --port.") from error
    if not layout.password.exists() or not layout.password.stat().st_size:
        layout.password.parent.mkdir(parents=True, exist_ok=True)
        layout.password.touch(mode=0o600)
        layout.password.write_text(new_password())
    address = f"http://127.0.0.1:{port}"
    return prefect_settings(layout, password=layout.password.read_text().strip()) | {
        "PREFECT_API_URL": f"{address}/api",
        "PREFECT_SERVER_API_HOST": "127.0.0.1",
        "PREFECT_SERVER_API_PORT": str(port),
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": address,
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_UI_STATIC_DIRECTORY": str(layout.prefect / "ui"),  # Or it goes in site-packages.
    }


def serve(layout: Layout, name: str, cron: str, *, own_server: bool) -> None:
    """Run until stopped. The caller ends the server, with all else that this process starts."""
    from prefect.schedules import Cron

    zone = get_localzone_name()
    first = _first_time(cron, zone)
    if own_server:
        _start_server()
        ui = os.environ["PREFECT_API_URL"].removesuffix("/api")
        log.info("Runs are shown at %s. Its password is in %s", ui, layout.password)
    log.info("The next run is at %s. Stop with Ctrl-C.", f"{first:%a %F %H:%M %Z}")
    # Runs get no folder but the current one: those that are overdue may come from a copy's past.
    schedule = Cron(cron, timezone=zone)
    load_flow(layout).serve(name, schedule=schedule, limit=1, print_starting_message=False)


def _first_time(cron: str, zone: str) -> datetime:
    from prefect.server.schemas.schedules import CronSchedule

    try:
        return asyncio.run(CronSchedule(cron=cron, timezone=zone).get_dates(n=1))[0]
    except (ValueError, IndexError):
        raise InputError(
            f"'{cron}' is not a cron schedule that ever fires.\n"
            "Give the minute, hour, day, month and weekday, in quotes: '0 2 * * *' is 2 each night."
        ) from None


def _start_server() -> None:
    server = subprocess.Popen([sys.executable, "-m", "prefect", "server", "start"])
    address = "127.0.0.1", int(os.environ["PREFECT_SERVER_API_PORT"])
    deadline = time.monotonic() + STARTUP_S
    while server.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if not probe.connect_ex(address):
                return
        time.sleep(0.3)
    raise VidcodexError("The Prefect server did not start. logs/vidcodex.log says why.")
