"""Load a pretrained image model, and export the graph that training and scoring both run."""

import math
from pathlib import Path
from typing import Any

import onnx
import timm
import torch
import torchvision
from torch import Tensor, nn
from torch.nn.functional import batch_norm
from torchvision.models.feature_extraction import create_feature_extractor, get_graph_node_names

from vidcodex.errors import InputError
from vidcodex.features.backbone import APPEARANCE_WIDTH
from vidcodex.params import Pooling, VideoParams
from vidcodex.utils.onnx_export import export_graph
from vidcodex.utils.privacy import from_disk_first

TORCHVISION = "torchvision/"
MAX_BYTES = 2**31  # Of one ONNX file.


class ImageModel(nn.Module):
    """From normalised pixels to a summary [N, width] and a grid [N, channels, rows, columns]."""

    mean: list[float]
    std: list[float]


class TimmModel(ImageModel):
    def __init__(self, name: str, size: int) -> None:
        super().__init__()
        source = f"local-dir:{name}" if Path(name).is_dir() else name
        model: Any = timm.create_model(source, pretrained=True, num_classes=0)
        if model.pretrained_cfg.get("fixed_input_size"):
            model = timm.create_model(source, pretrained=True, num_classes=0, img_size=size)
        self.model: Any = model
        self.mean, self.std = model.pretrained_cfg["mean"], model.pretrained_cfg["std"]

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        encoded = grid = self.model.forward_features(pixels)
        if not isinstance(encoded, Tensor):
            raise ValueError("it gives several feature maps, and not one")
        if encoded.ndim == 3:
            grid = _as_grid(encoded[:, getattr(self.model, "num_prefix_tokens", 0) :])
        elif getattr(self.model, "output_fmt", "NCHW") == "NHWC":
            grid = encoded.permute(0, 3, 1, 2)
        return self.model.forward_head(encoded, pre_logits=True), grid


class TorchvisionModel(ImageModel):
    def __init__(self, name: str, size: int) -> None:
        super().__init__()
        weights = torchvision.models.get_model_weights(name)["DEFAULT"]
        model = torchvision.models.get_model(name, weights=weights).eval()
        self.mean, self.std = weights.transforms().mean, weights.transforms().std
        self.is_transformer = isinstance(model, torchvision.models.VisionTransformer)
        last = "encoder.ln" if self.is_transformer else _last_grid(model, size)
        self.model = create_feature_extractor(model, {last: "encoded"})

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        encoded = self.model(pixels)["encoded"]
        if self.is_transformer:
            return encoded[:, 0], _as_grid(encoded[:, 1:])
        return encoded.mean((2, 3)), encoded


def load_image_model(name: str, *, size: int) -> ImageModel:
    """A name that both libraries know is timm's, unless it starts with `torchvision/`."""
    only_there = name in torchvision.models.list_models(torchvision.models) and not (
        timm.is_model(name) or Path(name).is_dir()
    )
    try:
        if only_there or name.startswith(TORCHVISION):
            return TorchvisionModel(name.removeprefix(TORCHVISION), size)
        return from_disk_first(lambda: TimmModel(name, size))
    except Exception as error:  # Each architecture, and each kind of damaged file, has its own.
        raise InputError(
            f"Cannot load the backbone '{name}': {error}\n"
            "Set video.backbone to the name of a timm or torchvision model, or to a folder that "
            "holds a timm model."
        ) from error


def _as_grid(patches: Tensor) -> Tensor:
    side = math.isqrt(count := int(patches.shape[1]))
    if side**2 != count or not count:
        raise ValueError(f"its {count} tokens are not a square grid of patches")
    return patches.transpose(1, 2).reshape(-1, int(patches.shape[2]), side, side)


@torch.no_grad()
def _last_grid(model: nn.Module, size: int) -> str:
    """Name the last step of the model whose output still has rows and columns."""
    steps = [name for name in get_graph_node_names(model)[1] if not name.startswith("classifier")]
    outputs = create_feature_extractor(model, steps)(torch.zeros(1, 3, size, size))
    grids = (n for n in reversed(steps) if getattr(outputs[n], "ndim", 0) == 4)
    return next(name for name in grids if outputs[name].shape[-1] > 1)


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


@torch.no_grad()
def load_frame_encoder(params: VideoParams) -> FrameEncoder:
    """Load the backbone, and try it. Raise `InputError` for one whose features would be wrong."""
    model = load_image_model(params.backbone, size=params.size).eval()
    if sum(weights.nbytes for weights in model.parameters()) >= MAX_BYTES:
        raise _unusable(params, "its weights are over the 2 GB that an ONNX file holds")
    try:
        summary, grid = model(torch.zeros(1, 3, params.size, params.size))
    except Exception as error:  # Likewise.
        raise _unusable(params, str(error) or "it takes only certain sizes") from error
    if summary.ndim != 2 or grid.ndim != 4 or grid.shape[2] != grid.shape[3]:
        raise _unusable(params, f"its output, {list(grid.shape)}, is not a square grid of channels")
    if grid.shape[2] == 1 and params.pooling == "moments":
        raise _unusable(params, "it gives one vector for a frame, and so loses where things are")
    return FrameEncoder(model, params.pooling).eval()


def _unusable(params: VideoParams, cause: str) -> InputError:
    return InputError(
        f"Cannot use the backbone '{params.backbone}' at video.size {params.size}: "
        f"{cause.rstrip('.')}.\nChoose another video.backbone, or the size that it was trained at."
    )


def export_backbone(params: VideoParams, path: Path) -> None:
    encoder, size = load_frame_encoder(params), params.size
    noise = torch.Generator().manual_seed(0)
    images = torch.randint(256, (2, size, size, 3), dtype=torch.uint8, generator=noise)
    appearance, *moments = encoder.parts(images)
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        export_graph(encoder, path, examples=images, takes="images", gives=["features"])
    except (OSError, MemoryError):
        raise
    except Exception as error:  # The errors of the exporter and the runtime share no other base.
        raise _unusable(params, f"it does not export to ONNX. {error}") from error

    graph = onnx.load(path)
    width = sum(part.shape[1] for part in (appearance, *moments))
    graph.graph.output[0].type.tensor_type.shape.dim[1].dim_value = width
    onnx.helper.set_model_props(graph, {APPEARANCE_WIDTH: str(appearance.shape[1])})
    onnx.save(graph, path)
