"""A Prefect server that lasts for one run.

Prefect would start its own only once the flow had loaded, and then load everything a second time.
"""

import multiprocessing
import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from vidcodex.errors import VidcodexError
from vidcodex.processes import end_with_parent
from vidcodex.relay import GRACE_S

SECONDS_TO_END = 1  # From closing its socket.


@contextmanager
def temporary_server(home: Path) -> Iterator[None]:
    """Enter this before Prefect is imported. Requests wait in the socket until it is ready."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        os.environ["PREFECT_API_URL"] = f"http://127.0.0.1:{listener.getsockname()[1]}/api"
        server = multiprocessing.get_context("fork").Process(
            target=_serve, args=[listener, os.getpid()]
        )
        server.start()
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
        _send_what_is_left()
        server.terminate()
        server.join(GRACE_S)
        server.kill()


def _send_what_is_left() -> None:
    """Prefect queues its logs, and the events that record tasks."""
    from prefect.events.worker import EventsWorker
    from prefect.logging.handlers import APILogWorker

    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=GRACE_S)


def _serve(listener: socket.socket, parent: int) -> None:
    end_with_parent(parent)
    os.environ["PREFECT_UI_ENABLED"] = "false"

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=True, final=True)
    uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on")).run([listener])
