"""Score many clips into one file, in a way that survives being killed."""

import logging
import shutil
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Protocol

from vidcodex.errors import InputError
from vidcodex.scoring.inputs import Job, Windows
from vidcodex.scoring.journal import IS_UPDATED, Journal
from vidcodex.scoring.output import has_added_columns, write_scores
from vidcodex.scoring.records import Score
from vidcodex.scoring.summary import Summary
from vidcodex.utils.cache import cache_folder
from vidcodex.utils.files import atomic_write, file_hash, value_hash
from vidcodex.utils.progress import track
from vidcodex.utils.spool import Spool
from vidcodex.video.sources import Remote, reaching

WRITTEN = "written"  # The journal's note of the output file's hash.

log = logging.getLogger(__name__)


class Scorer(Protocol):
    @property
    def provider(self) -> str:
        """Say what ran the backbone."""

    def score_all(self, jobs: Iterable[Job]) -> Iterator[tuple[int, tuple[Job, Score]]]:
        """Yield each job's number, the job and its record, in any order."""


def score_batch(
    scorer: Scorer,
    jobs: Iterable[Job],
    out: Path | Remote,
    *,
    model: str,
    labels: list[str],
    windows: Windows | None,
    update: bool,
) -> Summary:
    """Score what `out`'s journal lacks, and write `out`. With `update`, the journal stays."""
    if update and isinstance(out, Remote):
        raise InputError(f"Only a local file can be updated, and {out} is in object storage.")
    started, summary = time.perf_counter(), Summary(model)
    path = out if isinstance(out, Path) else _stand_in(out)
    with Spool(jobs) as listed, Journal(_journal_of(path), model=model, windows=windows) as journal:
        if journal.note(WRITTEN) and not path.exists():  # Deleting the scores starts them afresh.
            journal.clear()
        with Spool(job for job in listed if not journal.has(job)) as left:
            for _, (job, score) in track(scorer.score_all(left), "Scoring", total=len(left)):
                journal.put(job, score)
                summary.count_scored(score)
        if path.exists() and _would_lose_something(path, journal, update=update):
            _set_aside(path)
        write_scores(_records(journal, listed, summary, update=update), path, labels)
        if isinstance(out, Remote):
            with reaching(out) as storage:
                storage.put_file(str(path), out.path)
            path.unlink()
        if update:
            journal.set_note(WRITTEN, file_hash(path))
            journal.set_note(IS_UPDATED, "yes")
        else:
            journal.delete()
    summary.seconds, summary.provider = time.perf_counter() - started, scorer.provider
    _warn(summary)
    return summary


def _journal_of(out: Path) -> Path:
    return out.with_name(f".{out.name}.journal")


def _stand_in(out: Remote) -> Path:
    return cache_folder("scores") / (value_hash(str(out))[:32] + Path(out.path).suffix)


def _records(
    journal: Journal, jobs: Spool[Job], summary: Summary, *, update: bool
) -> Iterator[Score]:
    for score in journal.others(jobs) if update else ():
        summary.count_written(score, None)
        yield score
    for job in jobs:
        summary.count_written(score := journal.get(job), job.clip)
        yield score


def _would_lose_something(path: Path, journal: Journal, *, update: bool) -> bool:
    if update:  # Another model's records, or someone's edits.
        return file_hash(path) != journal.note(WRITTEN)
    return bool(journal.note(IS_UPDATED)) or has_added_columns(path)


def _set_aside(path: Path) -> None:
    day = time.strftime("%Y-%m-%d", time.localtime(path.stat().st_mtime))
    kept = path.with_stem(f"{path.stem}.{day}.{file_hash(path)[:8]}")
    with atomic_write(kept) as draft:
        shutil.copyfile(path, draft)
    log.warning("%s held what this job would not write again, so it is kept as %s.", path, kept)


def _warn(summary: Summary) -> None:
    for score in summary.failures:
        log.warning("%s: %s", score.video, score.error)
    if summary.has_drifted:
        log.warning(
            "%d of the %d clips just scored look unlike those of training, so their labels may be "
            "wrong. Annotate some of them, and retrain.",
            summary.unfamiliar,
            summary.scored,
        )
