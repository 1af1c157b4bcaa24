"""Turn MLflow's errors into ours. Its own can hold the password in a server's address."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from mlflow.exceptions import MlflowException

from vidcodex.errors import InputError, NotInMlflowError, VidcodexError

NOT_FOUND = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")  # The second, for an alias.
REFUSED = ("UNAUTHENTICATED", "PERMISSION_DENIED")


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except MlflowException as error:
        text = "MLflow: " + re.sub(r"//[^/\s]*@", "//", error.message)
        if error.error_code in REFUSED:
            remedy = "Check MLFLOW_TRACKING_USERNAME and MLFLOW_TRACKING_PASSWORD."
            raise InputError(f"{text}\n{remedy}") from None
        raise (NotInMlflowError if error.error_code in NOT_FOUND else VidcodexError)(text) from None


class Explained:
    """Stands in for a client, each of whose methods then raises our errors."""

    def __init__(self, client: object) -> None:
        self._client = client

    def __getattr__(self, name: str) -> Any:
        return explained()(getattr(self._client, name))
