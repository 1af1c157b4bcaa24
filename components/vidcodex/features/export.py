"""Export the backbone's graph, which training and scoring both run."""

from pathlib import Path

import onnx
import torch
from torch.nn.functional import interpolate

from vidcodex.features.encoders import ClipEncoder, Encoder, load_backbone, unusable
from vidcodex.features.streams import Streams
from vidcodex.params import VideoParams
from vidcodex.utils.onnx_export import export_graph


@torch.no_grad()
def export_backbone(params: VideoParams, path: Path) -> None:
    """Write a graph that takes frames or, for a video backbone, whole clips."""
    encoder = load_backbone(params)
    images = _examples(encoder, params)
    streams, width = _measure(encoder, images)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        export_graph(encoder, path, examples=images, takes="images", gives=["features"])
    except OSError, MemoryError:
        raise
    except Exception as error:  # The errors of the exporter and the runtime share no other base.
        raise unusable(params, f"it does not export to ONNX. {error}") from error

    graph = onnx.load(path)
    graph.graph.output[0].type.tensor_type.shape.dim[-1].dim_value = width
    onnx.helper.set_model_props(graph, streams.as_metadata())
    onnx.save(graph, path)


@torch.no_grad()
def streams_of(params: VideoParams) -> Streams:
    """Give the widths of a backbone's streams, without exporting it."""
    encoder = load_backbone(params)
    return _measure(encoder, _examples(encoder, params))[0]


def _measure(encoder: Encoder, images: torch.Tensor) -> tuple[Streams, int]:
    """Give the streams, and the width of all features, whose moments belong to no stream."""
    widths = {name: part.shape[-1] for name, part in encoder.parts(images[:1]).items()}
    return Streams(*(widths.get(name, 0) for name in Streams._fields)), sum(widths.values())


def _examples(encoder: Encoder, params: VideoParams) -> torch.Tensor:
    """Give two frames of noise or, for a video backbone, two clips in which a pattern drifts."""
    frames, size, noise = params.frames, params.size, torch.Generator().manual_seed(0)
    if not isinstance(encoder, ClipEncoder):
        return torch.randint(256, (2, size, size, 3), dtype=torch.uint8, generator=noise)
    cells = 255 * torch.rand((2, 3, 16, 16), generator=noise)
    pattern = interpolate(cells, size, mode="bilinear").permute(0, 2, 3, 1).to(torch.uint8)
    return torch.stack([pattern.roll((step, step), (1, 2)) for step in range(frames)], dim=1)
