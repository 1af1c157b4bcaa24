"""Backbones from transformers: video-language, image-language and video models."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel, AutoTokenizer, PreTrainedTokenizerFast
from transformers.image_processing_base import ImageProcessingMixin
from transformers.utils import logging

from vidcodex.features.vision_model import Encoded, VisionModel, as_grid
from vidcodex.utils.privacy import from_disk_first
from vidcodex.utils.tokenizer import load_tokenizer


class XClip(VisionModel):
    """Its frames attend to each other in every layer, and then in a small temporal transformer."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.tower, self.projection = model.vision_model, model.visual_projection
        self.integration, self.window = model.mit, model.config.vision_config.num_frames

    def forward(self, pixels: Tensor) -> Encoded:
        seen = _run_at_any_size(self.tower, pixels)
        frames = self.projection(seen.pooler_output)
        embedding = self.integration(frames.reshape(-1, self.window, int(frames.shape[1])))[0]
        grid = as_grid(seen.last_hidden_state[:, 1:])
        return Encoded(seen.pooler_output, grid, embedding.flatten(0, 1))


class DualEncoder(VisionModel):
    """CLIP, or SigLIP, which has neither a class token nor a projection."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.tower, self.prefix = model.vision_model, int(model.config.model_type == "clip")
        self.projection = model.visual_projection if self.prefix else nn.Identity()

    def forward(self, pixels: Tensor) -> Encoded:
        seen = _run_at_any_size(self.tower, pixels)
        grid = as_grid(seen.last_hidden_state[:, self.prefix :])
        return Encoded(seen.pooler_output, grid, self.projection(seen.pooler_output))


class VideoMae(VisionModel):
    """Each of its patches is a tubelet: it spans a few frames, which share their features."""

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model, self.window = model, model.config.num_frames

    def forward(self, pixels: Tensor) -> Encoded:
        tokens = self.model(pixels.reshape(-1, self.window, *pixels.shape[1:])).last_hidden_state
        tubelet, (count, width) = self.model.config.tubelet_size, map(int, tokens.shape[1:])
        patches = tokens.reshape(-1, count * tubelet // self.window, width)
        grid = as_grid(torch.stack([patches] * tubelet, dim=1).flatten(0, 1))
        return Encoded(grid.mean((2, 3)), grid)


KINDS = {"xclip": XClip, "clip": DualEncoder, "siglip": DualEncoder, "videomae": VideoMae}


class Int8Linear(nn.Module):
    """Stores its weights in 8 bits, for a bundle of a quarter the size. It computes in floats."""

    steps: Tensor
    scales: Tensor

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__()
        weights, self.bias = layer.weight.detach().T, layer.bias
        self.register_buffer("scales", weights.abs().amax(dim=0).clamp(min=1e-12) / 127)
        self.register_buffer("steps", (weights / self.scales).round().to(torch.int8).contiguous())

    def forward(self, inputs: Tensor) -> Tensor:
        # The exporter cannot fold `clamp`, so they stay packed until ONNX Runtime opens the graph.
        outputs = inputs @ (self.steps.clamp(-127, 127).float() * self.scales)
        return outputs if self.bias is None else outputs + self.bias


def load_pretrained(name: str) -> tuple[Any, Any]:
    """Load a whole model of one of KINDS, and its tokenizer if it has a text tower."""
    logging.disable_progress_bar()
    logging.set_verbosity_error()
    kind = from_disk_first(lambda: AutoConfig.from_pretrained(name, trust_remote_code=False))
    if kind.model_type not in KINDS:
        raise ValueError(f"it is a {kind.model_type} model, and not one of {', '.join(KINDS)}.")
    model, found = from_disk_first(
        lambda: AutoModel.from_pretrained(
            name, dtype=torch.float32, attn_implementation="eager", output_loading_info=True
        )
    )
    if missing := found["missing_keys"]:  # They would be random.
        raise ValueError(f"its file lacks {len(missing)} weights, such as {min(missing)}.")
    # SigLIP's own class needs SentencePiece, and its tokenizer.json does not.
    loader = PreTrainedTokenizerFast if kind.model_type == "siglip" else AutoTokenizer
    return model.eval(), load_tokenizer(name, loader) if hasattr(kind, "text_config") else None


def load_transformers_model(name: str) -> VisionModel:
    pretrained, _ = load_pretrained(name)
    model: VisionModel = KINDS[pretrained.config.model_type](pretrained)
    settings, _ = from_disk_first(lambda: ImageProcessingMixin.get_image_processor_dict(name))
    model.mean, model.std = settings["image_mean"], settings["image_std"]
    for parent in list(model.modules()):
        for key, layer in parent.named_children():
            if type(layer) is nn.Linear:
                setattr(parent, key, Int8Linear(layer))
    return model


def _run_at_any_size(tower: Any, pixels: Tensor) -> Any:
    return tower(pixels, interpolate_pos_encoding=int(pixels.shape[2]) != tower.config.image_size)
