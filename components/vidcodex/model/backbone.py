"""Turn a pretrained image model into the graph that training and scoring both run."""

import math
from pathlib import Path
from typing import Any

import onnx
import timm
import torch
from torch import Tensor, nn

from vidcodex.errors import InputError
from vidcodex.model.onnx_graph import export_graph
from vidcodex.video.backbone import APPEARANCE_WIDTH


class FrameEncoder(nn.Module):
    """From RGB bytes [N, size, size, 3] to features [N, width].

    Pooled features forget where things are, and so which way they move. Each channel's first
    moments, across and down the frame, follow them and keep that.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        config = model.pretrained_cfg
        self.register_buffer("mean", 255 * torch.tensor(config["mean"]).view(3, 1, 1))
        self.register_buffer("deviation", 255 * torch.tensor(config["std"]).view(3, 1, 1))

    def forward(self, images: Tensor) -> Tensor:
        return torch.cat(self.parts(images), dim=1)

    def parts(self, images: Tensor) -> list[Tensor]:
        pixels = (images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation
        encoded = self.model.forward_features(pixels)
        grid = self._as_grid(encoded)
        ramp = torch.linspace(-1, 1, int(grid.shape[-1]))
        across, down = (grid * ramp).mean((2, 3)), (grid * ramp[:, None]).mean((2, 3))
        return [self.model.forward_head(encoded, pre_logits=True), across, down]

    def _as_grid(self, encoded: Tensor) -> Tensor:
        """Give [N, channels, rows, columns], whatever the model's own layout."""
        if encoded.ndim == 3:
            patches = encoded[:, getattr(self.model, "num_prefix_tokens", 0) :]
            side = math.isqrt(int(patches.shape[1]))
            return patches.transpose(1, 2).reshape(-1, int(patches.shape[2]), side, side)
        channels_last = getattr(self.model, "output_fmt", "NCHW") == "NHWC"
        return encoded.permute(0, 3, 1, 2) if channels_last else encoded


def export_backbone(name: str, path: Path, *, size: int) -> None:
    """Export a timm model, given by name or as a folder in the layout of its hub page."""
    encoder = FrameEncoder(_load(name, size)).eval()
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


def _load(name: str, size: int) -> nn.Module:
    source = f"local-dir:{name}" if Path(name).is_dir() else name
    try:
        model = timm.create_model(source, pretrained=True, num_classes=0)
        if model.pretrained_cfg.get("fixed_input_size"):  # type: ignore[union-attr, operator]
            model = timm.create_model(source, pretrained=True, num_classes=0, img_size=size)
    except (OSError, RuntimeError, ValueError) as error:
        raise InputError(
            f"Cannot load the backbone '{name}': {error}\n"
            "Set video.backbone to a timm model on huggingface.co, or to a folder that holds one."
        ) from error
    return model
