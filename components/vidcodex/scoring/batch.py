"""Score many clips into one file, in a way that survives being killed, and sum them up."""

import heapq
import logging
import pickle
import posixpath
import shutil
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from vidcodex.errors import InputError
from vidcodex.scoring.explanation import UNFAMILIAR, is_dead_camera
from vidcodex.scoring.inputs import Job, Windows
from vidcodex.scoring.journal import IS_UPDATED, UNCHECKED, WRITTEN, Journal
from vidcodex.scoring.records import Score, has_added_columns, is_file, write_scores
from vidcodex.utils.cache import cache_folder
from vidcodex.utils.files import atomic_write, file_hash, value_hash
from vidcodex.utils.progress import track
from vidcodex.video.frames import Clip
from vidcodex.video.sources import Remote, reaching

MAX_DOUBTFUL, MAX_FAILURES = 24, 10
MIN_UNFAMILIAR_SHARE = 0.25  # About one in a hundred validation clips is flagged.
ABSENT = "absent"  # The journal's note of `Summary.absent`.

log = logging.getLogger(__name__)


@dataclass
class Summary:
    """The counts are of the whole file. `scored` and `seconds` are of this run alone."""

    model: str
    statuses: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    scored: int = 0
    unfamiliar: int = 0  # Of those scored.
    dead_cameras: int = 0  # Likewise.
    absent: int = 0  # Records of clips that are not there, or were not named this time.
    seconds: float = 0.0
    provider: str = ""
    failures: list[Score] = field(default_factory=list)  # The first few.
    _doubtful: list[tuple[float, int, Clip, Score]] = field(default_factory=list, repr=False)

    @property
    def has_drifted(self) -> bool:
        return self.unfamiliar >= max(MIN_UNFAMILIAR_SHARE * self.scored, 1)

    @property
    def doubtful(self) -> list[tuple[Clip, Score]]:
        """Give the least certain clips, the very least first."""
        return [(clip, score) for *_, clip, score in sorted(self._doubtful, reverse=True)]

    def count_scored(self, score: Score) -> None:
        self.scored += 1
        self.dead_cameras += (is_dead := is_dead_camera(score))
        self.unfamiliar += UNFAMILIAR in score.warnings and not is_dead

    def count_written(self, score: Score, clip: Clip | None) -> None:
        """`clip` is None for the record of a file that has gone."""
        self.absent += clip is None
        self.statuses[score.status] += 1
        self.labels.update([score.label] if score.label is not None else [])
        if clip and score.error and len(self.failures) < MAX_FAILURES:
            self.failures.append(score)
        if clip and score.confidence is not None:
            keep = heapq.heappushpop if len(self._doubtful) == MAX_DOUBTFUL else heapq.heappush
            keep(self._doubtful, (-score.confidence, -self.statuses.total(), clip, score))


class Spool[T](ExitStack):
    """A list on disk. Its file has no name, so no one else can write it, and a kill leaves none."""

    def __init__(self, items: Iterable[T]) -> None:
        super().__init__()
        self._file, self._count = self.enter_context(tempfile.TemporaryFile()), 0  # noqa: SIM115
        for item in items:
            pickle.dump(item, self._file)
            self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        """Start again from the first item. One pass runs at a time."""
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))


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
    with ExitStack() as stack:
        named = stack.enter_context(Spool(jobs))
        finds_none = not any(job.version for job in named)
        if update and finds_none:
            raise _nothing_there(next(iter(named), None), out)
        journal = Journal(_journal_of(path), model=model, windows=windows, update=update)
        stack.enter_context(journal)
        if journal.note(WRITTEN) and not path.exists():  # Deleting the scores starts them afresh.
            journal.clear()
        listed = stack.enter_context(Spool(journal.enlist(named)))
        with Spool(job for job in listed if not journal.has(job)) as left:
            for _, (job, score) in track(scorer.score_all(left), "Scoring", total=len(left)):
                journal.put(job, score)
                summary.count_scored(score)
        if is_file(out) and (finds_none or _would_lose_something(out, journal, update=update)):
            _set_aside(out)
        labels = list(dict.fromkeys([*labels, *journal.labels()])) if update else labels
        write_scores(_records(journal, listed, summary, update=update), path, labels)
        if isinstance(out, Remote):
            with reaching(out) as storage:
                storage.put_file(str(path), out.path)
            path.unlink()
        if update:
            journal.set_note(WRITTEN, file_hash(path))
            journal.set_note(IS_UPDATED, "yes")
            journal.set_note(UNCHECKED, "")
            if (more := summary.absent - int(journal.note(ABSENT) or 0)) > 0:
                log.warning("Earlier clips that were not found: %d. Their records are kept.", more)
            journal.set_note(ABSENT, str(summary.absent))
        else:
            journal.delete()
    summary.seconds, summary.provider = time.perf_counter() - started, scorer.provider
    _warn(summary)
    return summary


def _nothing_there(job: Job | None, out: Path | Remote) -> InputError:
    if job and job.problem and not job.is_empty_folder:
        cause = f"No clip can be read ({job.problem})"
    else:
        cause = f"No video is at {job.clip.video!s}" if job else "No clip is named"
    return InputError(
        f"{cause}, so {out} is left as it was. If the clips are on a share, mount it."
    )


def _journal_of[Place: (Path, Remote)](out: Place) -> Place:
    return _beside(out, f".{Path(str(out)).name}.journal")


def _beside[Place: (Path, Remote)](out: Place, name: str) -> Place:
    if isinstance(out, Path):
        return out.with_name(name)
    return Remote(out.protocol, posixpath.join(posixpath.dirname(out.path), name))


def _stand_in(out: Remote) -> Path:
    return cache_folder("scores") / (value_hash(str(out))[:32] + Path(out.path).suffix)


def _records(
    journal: Journal, jobs: Spool[Job], summary: Summary, *, update: bool
) -> Iterator[Score]:
    for score in journal.others() if update else ():
        summary.count_written(score, None)
        yield score
    for job in jobs:
        score = journal.get(job)
        summary.count_written(score, job.clip if job.version or score.status == "error" else None)
        yield score


def _would_lose_something(out: Path | Remote, journal: Journal, *, update: bool) -> bool:
    if isinstance(out, Remote):  # It may be updated where its storage is mounted.
        return is_file(_journal_of(out)) or has_added_columns(out)
    if update:  # Another model's records, or someone's edits.
        return file_hash(out) != journal.note(WRITTEN)
    return bool(journal.note(IS_UPDATED)) or has_added_columns(out)


def _set_aside(out: Path | Remote) -> None:
    kept: Path | Remote
    if isinstance(out, Remote):
        with tempfile.TemporaryDirectory() as folder, reaching(out) as storage:
            storage.get_file(out.path, str(copy := Path(folder, posixpath.basename(out.path))))
            storage.put_file(str(copy), (kept := _beside(out, _dated_name(copy))).path)
    else:
        with atomic_write(kept := _beside(out, _dated_name(out))) as draft:
            shutil.copyfile(out, draft)
    log.warning("%s held what this job would not write again, so it is kept as %s.", out, kept)


def _dated_name(path: Path) -> str:
    day = time.strftime("%Y-%m-%d", time.localtime(path.stat().st_mtime))
    return f"{path.stem}.{day}.{file_hash(path)[:8]}{path.suffix}"


def _warn(summary: Summary) -> None:
    for score in summary.failures:
        log.warning("%s: %s", score.video, score.error)
    if summary.dead_cameras:
        log.warning(
            "%d of the %d clips just scored are blank or frozen, as from a dead camera. Their "
            "labels are only guesses, and have no reasons.",
            summary.dead_cameras,
            summary.scored,
        )
    if summary.has_drifted:
        log.warning(
            "%d of the %d clips just scored look unlike those of training, so their labels may be "
            "wrong. Annotate some of them, and retrain.",
            summary.unfamiliar,
            summary.scored,
        )
