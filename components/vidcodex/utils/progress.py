"""Progress of long steps, as log records, so that the library itself never prints."""

import logging
import time
from collections.abc import Iterable, Iterator

SECONDS_BETWEEN_REPORTS = 0.25

log = logging.getLogger(__name__)


def report(task: str, done: int, total: int) -> None:
    """Log a record whose message is `task`, and whose `progress` attribute is (done, total)."""
    log.info(task, extra={"progress": (done, total)})


def track[T](items: Iterable[T], task: str, *, total: int) -> Iterator[T]:
    """Yield `items`, and report how many of `total` have passed."""
    reported = time.monotonic()
    for done, item in enumerate(items, start=1):
        if done == total or time.monotonic() - reported > SECONDS_BETWEEN_REPORTS:
            report(task, done, total)
            reported = time.monotonic()
        yield item
