"""Find out in seconds what MLflow would say only after minutes of retries, or of training.

Calls in the midst of a run keep MLflow's retries, so that they outlast a restart of its server.
"""

import os
from pathlib import Path
from urllib.parse import urlparse

from mlflow.exceptions import MlflowException
from mlflow.utils.credentials import get_default_host_creds
from mlflow.utils.rest_utils import http_request

from vidcodex.errors import InputError, UnreachableError
from vidcodex.ops.addresses import registry_uri, tracking_uri
from vidcodex.ops.mlflow.tracking import Tracker, require_storage_client, without_password

TIMEOUT, DEFAULT_TIMEOUT_S = "MLFLOW_HTTP_REQUEST_TIMEOUT", 10
NO_UPSTREAM = (502, 503, 504)  # From a proxy whose server is down.


def require_ready_for_runs(project: Path, name: str) -> None:
    """Raise unless the stores answer, let us in, and keep files where this install can write."""
    for uri in (tracking_uri(project), registry_uri(project)):
        if uri.partition(":")[0] in ("databricks", "databricks-uc", "uc"):
            raise InputError(
                "vidcodex cannot register models in Databricks or Unity Catalog. Set "
                "MLFLOW_TRACKING_URI and MLFLOW_REGISTRY_URI to an MLflow server, or unset them."
            )
    require_reachable(project)
    tracker = Tracker(project, name)
    require_storage_client(tracker.client.get_experiment(tracker.experiment()).artifact_location)


def require_reachable(project: Path) -> None:
    """Ask each store that is on a network, once."""
    for uri in dict.fromkeys([tracking_uri(project), registry_uri(project)]):
        ask = ASKERS.get(urlparse(uri).scheme.partition("+")[0])
        if ask and (fault := ask(uri, int(os.environ.get(TIMEOUT) or DEFAULT_TIMEOUT_S))):
            variable = f"MLFLOW_{'TRACKING' if uri == tracking_uri(project) else 'REGISTRY'}_URI"
            raise UnreachableError(
                without_password(f"Cannot reach MLflow at {uri}: {fault}\n")
                + f"Start it, or correct {variable}. If it is only slow, raise {TIMEOUT}."
            )


def _ask_server(uri: str, timeout_s: int) -> str:
    try:
        status = http_request(
            get_default_host_creds(uri),
            "/health",
            "GET",
            max_retries=0,
            timeout=timeout_s,
            raise_on_status=False,
        ).status_code
    except MlflowException as error:
        return _first_cause(error)
    return f"HTTP status {status}" if status in NO_UPSTREAM else ""


def _ask_database(uri: str, timeout_s: int) -> str:
    from sqlalchemy import NullPool, create_engine
    from sqlalchemy.exc import DBAPIError

    try:
        options = {"connect_timeout": timeout_s}
        create_engine(uri, poolclass=NullPool, connect_args=options).connect().close()
    except ModuleNotFoundError as error:
        raise InputError(f"MLflow's database needs the module {error.name}. Install it.") from None
    except DBAPIError as error:
        return str(error.orig).strip()
    return ""


def _first_cause(error: BaseException) -> str:
    """Give "Connection refused", say, without the errors that three libraries wrap round it."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return str(error)


ASKERS = {
    "http": _ask_server,
    "https": _ask_server,
    "postgresql": _ask_database,
    "mysql": _ask_database,
}
