"""What a careful user would write: torchcodec, and the backbone in eager torch, a clip per core.

It stops at the features, so it is spared the rest of the model and the writing of records.
"""

import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import timm
import torch
from clock import ConceptLocalizer
from torchcodec.decoders import VideoDecoder
from torchcodec.transforms import Resize

from vidcodex.utils.parallel import core_count

BATCHES = (2, 4, 8, 16)
TRIES = 3


@dataclass(frozen=True)
class Settings:
    backbone: str
    size: int
    frames: int | None  # None takes every frame.
    device: str
    seek_mode: str = "exact"
    batch: int = 4
    channels_last: bool = True


class Peer(ProcessPoolExecutor):
    def __init__(self, localizer: ConceptLocalizer) -> None:
        self._timer = localizer
        super().__init__(core_count(), get_context("spawn"), torch.set_num_threads, (1,))

    def seconds(self, clips: list[Path], settings: Settings) -> float:
        return self._timer(lambda: list(self.map(partial(_features, settings=settings), clips)))

    def tune_model(self, settings: Settings) -> Settings:
        """Load the model in every process, and find its fastest batch and memory layout."""
        choices = [
            replace(settings, batch=b, channels_last=c) for b in BATCHES for c in (True, False)
        ]
        best = self.map(_fastest, [choices] * core_count())
        return min(best, key=lambda found: found[0])[1]

    def tune_seeking(self, clips: list[Path], settings: Settings) -> Settings:
        times = {}
        for mode in ("exact", "approximate"):
            with suppress(RuntimeError, ValueError):  # Some files open in only one mode.
                times[mode] = self.seconds(clips, replace(settings, seek_mode=mode))
        return replace(settings, seek_mode=min(times, key=times.__getitem__))


def _features(clip: Path, settings: Settings) -> torch.Tensor:
    resize = Resize((settings.size, settings.size))
    decoder = VideoDecoder(clip, seek_mode=settings.seek_mode, transforms=[resize])
    count = settings.frames or len(decoder)
    numbers = [int((span + 0.5) * len(decoder) / count) for span in range(count)]
    return _encode(decoder.get_frames_at(numbers).data, settings)


@torch.inference_mode()
def _encode(frames: torch.Tensor, settings: Settings) -> torch.Tensor:
    layout = torch.channels_last if settings.channels_last else torch.contiguous_format
    model, mean, deviation = _model(settings.backbone, settings.device, layout)
    parts = frames.to(settings.device).split(settings.batch)
    pixels = (
        part.to(torch.float32, memory_format=layout).sub_(mean).div_(deviation) for part in parts
    )
    return torch.cat([model(batch) for batch in pixels]).cpu()


@cache
def _model(
    name: str, device: str, layout: torch.memory_format
) -> tuple[torch.nn.Module, torch.Tensor, torch.Tensor]:
    model: Any = timm.create_model(name, pretrained=True, num_classes=0).eval()
    config = model.pretrained_cfg
    mean, deviation = (
        255 * torch.tensor(config[k]).view(3, 1, 1).to(device) for k in ("mean", "std")
    )
    return model.to(device, memory_format=layout), mean, deviation


def _fastest(choices: list[Settings]) -> tuple[float, Settings]:
    timed = []
    for settings in choices * TRIES:
        frames = torch.randint(256, (16, settings.size, settings.size, 3), dtype=torch.uint8)
        clock = time.process_time if settings.device == "cpu" else time.perf_counter
        started = clock()
        _encode(frames.permute(0, 3, 1, 2), settings)
        timed.append((clock() - started, settings))
    return min(timed, key=lambda found: found[0])
