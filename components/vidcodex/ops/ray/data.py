"""Run a model over clips under Ray Data.

The clips go in rounds, each a dataset of its own, so that the driver and the object store hold
only one round's jobs and files.
"""

import logging
import math
import pickle
import tempfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain, islice
from pathlib import Path
from threading import Lock
from typing import Any

import ray
import ray.data

from vidcodex.errors import InputError, VidcodexError, VideoError
from vidcodex.features.backbone import CLIPS_ON_GPU, Backbone
from vidcodex.features.cache import Extract, extract
from vidcodex.ops.ray import cluster
from vidcodex.ops.ray.object_store import SharedStore, StoredFile, Unpacked, seen_by_all_workers
from vidcodex.params import Sampling
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.inputs import Job
from vidcodex.scoring.manifest import GRAPHS, MANIFEST
from vidcodex.scoring.records import Score
from vidcodex.utils.onnx_runtime import Device
from vidcodex.utils.parallel import as_done
from vidcodex.video.frames import Clip

# On a worker, this gets a folder of the model's files, which lasts only until it returns.
type Load[R] = Callable[[Path, Device], Callable[[Job], R]]

# For each CPU. Every round starts its actors anew, which takes a few seconds.
CLIPS_A_ROUND, BYTES_A_ROUND = 1000, 256 << 20
MAX_CLIPS_A_ROUND = 50_000
CLIPS_A_THREAD = 4  # In a block, whose results come back together.


def map_clips[R](
    load: Load[R], model: Iterable[Path], jobs: Iterable[Job], *, device: Device
) -> Iterator[tuple[int, Job, R]]:
    """Yield each job's number, the job and its result, as they finish. No job, no Ray."""
    numbered = enumerate(jobs)
    if not (first := list(islice(numbered, 1))):
        return
    with cluster.ray_session():
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        logging.getLogger("ray.data").setLevel(logging.ERROR)
        pool, store = _ActorPool.for_device(device), SharedStore()
        files = {path.name: StoredFile.of(path) for path in model}
        for tasks, videos in _rounds(chain(first, numbered), cpus=pool.actors * pool.cpus):
            yield from pool.run(_Round(load, files, tasks, videos), store)


@dataclass(frozen=True)
class _Round[R]:
    load: Load[R]
    model: dict[str, StoredFile]
    jobs: dict[int, Job]
    videos: dict[
        Path, StoredFile | str | None
    ]  # Text says why it is unreadable. None: it is shared.


def _rounds(
    numbered: Iterator[tuple[int, Job]], *, cpus: int
) -> Iterator[tuple[dict[int, Job], dict[Path, StoredFile | str | None]]]:
    while listed := list(islice(numbered, min(CLIPS_A_ROUND * cpus, MAX_CLIPS_A_ROUND))):
        shared = seen_by_all_workers({path for _, job in listed if (path := _local_path(job))})
        jobs: dict[int, Job] = {}
        videos: dict[Path, StoredFile | str | None] = {}
        size = 0
        for number, job in listed:
            if (path := _local_path(job)) and path not in videos:
                if size > BYTES_A_ROUND * cpus:
                    yield jobs, videos
                    jobs, videos, size = {}, {}, 0
                videos[path] = stored = None if path in shared else _packed(path)
                size += stored.size if isinstance(stored, StoredFile) else 0
            jobs[number] = job
        yield jobs, videos


def _local_path(job: Job) -> Path | None:
    video = job.clip.video
    return video.absolute() if isinstance(video, Path) and not job.problem else None


def _packed(path: Path) -> StoredFile | str:
    try:
        return StoredFile.of(path)
    except VideoError as error:
        return str(error)


@dataclass(frozen=True)
class _ActorPool:
    """An actor for each CPU, or for each GPU with the CPUs that decode for it."""

    actors: int
    cpus: int
    on_gpu: bool
    device: Device

    @classmethod
    def for_device(cls, device: Device) -> _ActorPool:
        on_gpu = device == "cuda" or (device == "auto" and cluster.gpu_count("onnxruntime") > 0)
        cluster.require(cpus=1, gpus=int(on_gpu), reason="Reading clips")
        if not on_gpu:
            return cls(cluster.cpu_count(), 1, on_gpu, "cpu")
        machines = (node["Resources"] for node in ray.nodes() if node["Alive"])
        shares = [has.get("CPU", 0) // has["GPU"] for has in machines if has.get("GPU")]
        # Each actor probes its own GPU, and so names the cause if "cuda" cannot be had.
        actors = max(cluster.gpu_count("onnxruntime"), 1)
        return cls(actors, max(int(min(shares, default=1)), 1), on_gpu, device)

    def run[R](self, work: _Round[R], store: SharedStore) -> Iterator[tuple[int, Job, R]]:
        threads = self.cpus + CLIPS_ON_GPU if self.on_gpu else self.cpus
        blocks = math.ceil(len(work.jobs) / (CLIPS_A_THREAD * threads))
        # A worker's folder is not the driver's.
        located = {n: _with_video(job, _local_path(job)) for n, job in work.jobs.items()}
        # Ray Data never lets go of its actors' arguments, so stored files among them would pile up.
        store.put("round", [ray.put(replace(work, jobs=located))])  # A list keeps it a reference.
        done = ray.data.from_items(list(work.jobs), override_num_blocks=blocks).map_batches(
            _Actor,
            fn_constructor_args=(store, self.device, threads),
            batch_size=None,
            compute=ray.data.ActorPoolStrategy(size=min(self.actors, blocks)),
            num_cpus=self.cpus,
            num_gpus=int(self.on_gpu),
        )
        for block in done.iter_batches(batch_size=None, prefetch_batches=0):
            for packed in block["results"]:
                if isinstance(results := pickle.loads(packed), VidcodexError):
                    raise results
                yield from ((number, work.jobs[number], result) for number, result in results)


def _with_video(job: Job, path: Path | None) -> Job:
    return replace(job, clip=replace(job.clip, video=path)) if path else job


class _Actor:
    def __init__(self, store: SharedStore, device: Device, threads: int) -> None:
        self._round: _Round[object] = ray.get(store.get("round")[0])
        self._device, self._threads, self._unpacking = device, threads, Lock()
        self._work: Callable[[Job], object] | None = None
        # The segments of one video come one after another.
        self._unpacked = lru_cache(1)(lambda path: Unpacked(self._round.videos[path]))  # type: ignore[arg-type]

    def __call__(self, block: dict[str, Any]) -> dict[str, list[bytes]]:
        try:
            self._work = self._work or self._load()
        except VidcodexError as error:  # As a result, it reaches the user with no traceback.
            return {"results": [pickle.dumps(error)]}
        done = as_done(self._do, block["item"].tolist(), at_once=self._threads)
        return {"results": [pickle.dumps([result for _, result in done])]}

    def _load(self) -> Callable[[Job], object]:
        with tempfile.TemporaryDirectory() as folder:
            for name, stored in self._round.model.items():
                stored.write(Path(folder, name))
            return self._round.load(Path(folder), self._device)

    def _do(self, number: int) -> tuple[int, object]:
        assert self._work
        job = self._round.jobs[number]
        sent = self._round.videos[path] if (path := _local_path(job)) else None
        if isinstance(sent, StoredFile):
            with self._unpacking:
                file = self._unpacked(path)
            return number, self._work(_with_video(job, file.path))
        return number, self._work(replace(job, problem=sent) if sent else job)


def extract_on_cluster(
    clips: Iterable[Clip], graph: Path, sampling: Sampling
) -> Iterator[tuple[int, Extract]]:
    """Yield each clip's number and features as they come. All are in single precision."""
    load, jobs = partial(_load_backbone, graph.name, sampling), (Job("", clip) for clip in clips)
    return ((number, found) for number, _, found in map_clips(load, [graph], jobs, device="auto"))


def _load_backbone(
    graph: str, sampling: Sampling, folder: Path, device: Device
) -> Callable[[Job], Extract]:
    backbone = Backbone(folder / graph, device=device)
    return lambda job: (
        Extract(None, problem=job.problem) if job.problem else extract(job.clip, backbone, sampling)
    )


class ClusterScorer:
    def __init__(self, bundle: Bundle) -> None:
        self._bundle = bundle
        self._providers: set[str] = set()

    @property
    def provider(self) -> str:
        return " and ".join(sorted(self._providers)) + ", under Ray Data"

    def score_all(self, jobs: Iterable[Job]) -> Iterator[tuple[int, tuple[Job, Score]]]:

        bundle = self._bundle
        files = [bundle.folder / name for name in (MANIFEST, *GRAPHS)]
        for number, job, (score, provider) in map_clips(
            _load_bundle, files, jobs, device=bundle.device
        ):
            if score.model != bundle.hash:
                raise InputError(f"The bundle {bundle.folder} was replaced. Load it again.")
            self._providers.add(provider)
            yield number, (job, score)


def _load_bundle(folder: Path, device: Device) -> Callable[[Job], tuple[Score, str]]:
    bundle = Bundle(folder, device=device)
    return lambda job: (bundle.score_job(job), bundle.provider)
