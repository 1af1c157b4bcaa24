"""Backbones from timm and torchvision."""

from pathlib import Path
from typing import Any

import timm
import torch
import torchvision
from torch import Tensor, nn
from torchvision.models.feature_extraction import create_feature_extractor, get_graph_node_names

from vidcodex.features.vision_model import Encoded, VisionModel, as_grid
from vidcodex.utils.privacy import from_disk_first

TORCHVISION = "torchvision/"


def load_image_model(name: str, *, size: int) -> VisionModel:
    """A name that both libraries know is timm's, unless it starts with `torchvision/`."""
    only_there = name in torchvision.models.list_models(torchvision.models) and not (
        timm.is_model(name) or Path(name).is_dir()
    )
    if only_there or name.startswith(TORCHVISION):
        return TorchvisionModel(name.removeprefix(TORCHVISION), size)
    return from_disk_first(lambda: TimmModel(name, size))


class TimmModel(VisionModel):
    def __init__(self, name: str, size: int) -> None:
        super().__init__()
        source = f"local-dir:{name}" if Path(name).is_dir() else name
        model: Any = timm.create_model(source, pretrained=True, num_classes=0)
        if model.pretrained_cfg.get("fixed_input_size"):
            model = timm.create_model(source, pretrained=True, num_classes=0, img_size=size)
        self.model: Any = model
        self.mean, self.std = model.pretrained_cfg["mean"], model.pretrained_cfg["std"]

    def forward(self, pixels: Tensor) -> Encoded:
        encoded = grid = self.model.forward_features(pixels)
        if not isinstance(encoded, Tensor):
            raise ValueError("it gives several feature maps, and not one")
        if encoded.ndim == 3:
            grid = as_grid(encoded[:, getattr(self.model, "num_prefix_tokens", 0) :])
        elif getattr(self.model, "output_fmt", "NCHW") == "NHWC":
            grid = encoded.permute(0, 3, 1, 2)
        return Encoded(self.model.forward_head(encoded, pre_logits=True), grid)


class TorchvisionModel(VisionModel):
    def __init__(self, name: str, size: int) -> None:
        super().__init__()
        weights = torchvision.models.get_model_weights(name)["DEFAULT"]
        model = torchvision.models.get_model(name, weights=weights).eval()
        self.mean, self.std = weights.transforms().mean, weights.transforms().std
        self.is_transformer = isinstance(model, torchvision.models.VisionTransformer)
        last = "encoder.ln" if self.is_transformer else _last_grid(model, size)
        self.model = create_feature_extractor(model, {last: "encoded"})

    def forward(self, pixels: Tensor) -> Encoded:
        encoded = self.model(pixels)["encoded"]
        if self.is_transformer:
            return Encoded(encoded[:, 0], as_grid(encoded[:, 1:]))
        return Encoded(encoded.mean((2, 3)), encoded)


@torch.no_grad()
def _last_grid(model: nn.Module, size: int) -> str:
    """Name the last step of the model whose output still has rows and columns."""
    steps = [name for name in get_graph_node_names(model)[1] if not name.startswith("classifier")]
    outputs = create_feature_extractor(model, steps)(torch.zeros(1, 3, size, size))
    grids = (n for n in reversed(steps) if getattr(outputs[n], "ndim", 0) == 4)
    return next(name for name in grids if outputs[name].shape[-1] > 1)
