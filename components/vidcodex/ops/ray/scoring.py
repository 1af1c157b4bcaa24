"""Score with a bundle on the Ray cluster. Ray loads only when there is something to score."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from vidcodex.errors import InputError
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.inputs import Job
from vidcodex.scoring.manifest import GRAPHS, MANIFEST
from vidcodex.scoring.records import Score
from vidcodex.utils.onnx_runtime import Device


class ClusterScorer:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._providers: set[str] = set()

    @property
    def provider(self) -> str:
        return " and ".join(sorted(self._providers)) + ", under Ray Data"

    def score_all(self, jobs: Iterable[Job]) -> Iterator[tuple[int, tuple[Job, Score]]]:
        from vidcodex.ops.ray.data import map_clips

        bundle = self._bundle
        files = [bundle.folder / name for name in (MANIFEST, *GRAPHS)]
        for number, job, (score, provider) in map_clips(_load, files, jobs, device=bundle.device):
            if score.model != bundle.hash:
                raise InputError(f"The bundle {bundle.folder} was replaced. Load it again.")
            self._providers.add(provider)
            yield number, (job, score)


def _load(folder: Path, device: Device) -> Callable[[Job], tuple[Score, str]]:
    bundle = Bundle(folder, device=device)
    return lambda job: (bundle.score_job(job), bundle.provider)
