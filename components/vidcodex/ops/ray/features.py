"""Run a backbone over clips on the Ray cluster."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from vidcodex.ops.ray.clips import map_clips
from vidcodex.params import Sampling
from vidcodex.scoring.inputs import Job
from vidcodex.video.backbone import Backbone
from vidcodex.video.cache import Extract, extract
from vidcodex.video.frames import Clip
from vidcodex.video.runtime import Device


def extract_on_cluster(
    clips: Iterable[Clip], graph: Path, sampling: Sampling
) -> Iterator[tuple[int, Extract]]:
    """Yield each clip's number and features as they come. All are in single precision."""
    load, jobs = partial(_load, graph.name, sampling), (Job("", clip) for clip in clips)
    return ((number, found) for number, _, found in map_clips(load, [graph], jobs, device="auto"))


def _load(graph: str, sampling: Sampling, folder: Path, device: Device) -> Callable[[Job], Extract]:
    backbone = Backbone(folder / graph, device=device)
    return lambda job: (
        Extract(None, problem=job.problem) if job.problem else extract(job.clip, backbone, sampling)
    )
