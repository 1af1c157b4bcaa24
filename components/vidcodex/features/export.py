"""Turn a pretrained image model into the graph that training and scoring both run."""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm

from vidcodex.errors import InputError
from vidcodex.features.backbone import APPEARANCE_WIDTH
from vidcodex.features.pretrained import ImageModel, load_image_model
from vidcodex.params import Pooling, VideoParams
from vidcodex.utils.onnx_export import export_graph


class FrameEncoder(nn.Module):
    """From RGB bytes [N, size, size, 3] to features [N, width].

    Pooled features forget where things are, and so which way they move. Each channel's first
    moments, across and down the frame, follow them and keep that. The paper takes each channel's
    maximum alone.
    """

    mean: Tensor
    variance: Tensor

    def __init__(self, model: ImageModel, pooling: Pooling) -> None:
        super().__init__()
        self.model, self.pooling = model, pooling
        self.register_buffer("mean", 255 * torch.tensor(model.mean))
        self.register_buffer("variance", (255 * torch.tensor(model.std)).square())

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat(self.parts(images), dim=1)

    def parts(self, images: Tensor) -> list[Tensor]:
        # Written as a batch norm and a matrix product, each of these is one pass in ONNX Runtime.
        pixels = batch_norm(images.permute(0, 3, 1, 2).float(), self.mean, self.variance)
        summary, grid = self.model(pixels)
        if self.pooling == "max":
            return [grid.amax((2, 3))]
        side = int(grid.shape[-1])
        ramp = torch.linspace(-1, 1, side) / side**2
        ramps = torch.stack([ramp.repeat(side), ramp[:, None].expand(side, side).flatten()], dim=1)
        return [summary, *(grid.flatten(2) @ ramps).unbind(2)]


def export_backbone(params: VideoParams, path: Path) -> None:
    name, size = params.backbone, params.size
    encoder = FrameEncoder(load_image_model(name, size=size), params.pooling).eval()
    noise = torch.Generator().manual_seed(0)
    images = torch.randint(256, (2, size, size, 3), dtype=torch.uint8, generator=noise)
    try:
        appearance, *moments = encoder.parts(images)
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"The backbone '{name}' cannot take video.size {size}: {error}") from error
    path.parent.mkdir(parents=True, exist_ok=True)
    export_graph(encoder, path, examples=images, takes="images", gives=["features"])

    graph = onnx.load(path)
    width = sum(part.shape[1] for part in (appearance, *moments))
    graph.graph.output[0].type.tensor_type.shape.dim[1].dim_value = width
    onnx.helper.set_model_props(graph, {APPEARANCE_WIDTH: str(appearance.shape[1])})
    onnx.save(graph, path)
