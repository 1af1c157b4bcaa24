"""From RGB bytes to rows of features: a pretrained model, and what is pooled from its outputs."""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import batch_norm, layer_norm

from vidcodex.errors import InputError
from vidcodex.features.flow import SIDE, OpticalFlow, Resample
from vidcodex.features.vision_model import Encoded, VisionModel
from vidcodex.params import Pooling, VideoParams

MAX_BYTES = 2**31  # Of one ONNX file.
SAMPLES_A_FRAME = 2  # Flow needs samples close together, and a video backbone does not.
SECOND_FRAMES = 2  # The second backbone is for the scene, which changes little.
FLOW_CELLS = 7
FLOW_SCALE = 100.0  # It brings flow to about the size of a backbone's features.


class Encoder(nn.Module):
    """Its `parts` gives the streams by name, in the order of `Streams`."""

    mean: Tensor
    variance: Tensor

    def __init__(self, model: VisionModel, pooling: Pooling) -> None:
        super().__init__()
        self.model, self.pooling = model, pooling
        self.register_buffer("mean", 255 * torch.tensor(model.mean))
        self.register_buffer("variance", (255 * torch.tensor(model.std)).square())

    def forward(self, images: Tensor) -> Tensor:
        parts = list(self.parts(images).values())
        return torch.cat(parts, dim=parts[0].ndim - 1)

    def parts(self, images: Tensor) -> dict[str, Tensor]:
        raise NotImplementedError

    def normalise(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean[:, None, None]) / self.variance.sqrt()[:, None, None]

    def encode(self, images: Tensor) -> tuple[dict[str, Tensor], Tensor]:
        """From [frames, size, size, 3], give the streams of the frames' look, and their grids."""
        seen: Encoded = self.model(self.normalise(images.permute(0, 3, 1, 2).float()))
        look = {"appearance": seen.grid.amax((2, 3)) if self.pooling == "max" else seen.summary}
        return look | ({} if seen.embedding is None else {"embedding": seen.embedding}), seen.grid


class FrameEncoder(Encoder):
    """For an image backbone: from [frames, size, size, 3] to [frames, width].

    Pooled features forget where things are, and so which way they move. Each channel's first
    moments, across and down the frame, follow them and keep that. The paper takes each channel's
    maximum alone.
    """

    def normalise(self, pixels: Tensor) -> Tensor:
        # This is one pass in ONNX Runtime, which a small backbone notices.
        return batch_norm(pixels, self.mean, self.variance)

    def parts(self, images: Tensor) -> dict[str, Tensor]:
        look, grid = self.encode(images)
        if self.pooling == "max":
            return look
        side = int(grid.shape[-1])
        ramp = torch.linspace(-1, 1, side) / side**2
        ramps = torch.stack([ramp.repeat(side), ramp[:, None].expand(side, side).flatten()], dim=1)
        across, down = (grid.flatten(2) @ ramps).unbind(2)
        return {**look, "across": across, "down": down}


class ClipEncoder(Encoder):
    """For a video backbone: from [clips, frames, size, size, 3] to [clips, frames, width].

    The backbone sees every second sample, in as many interleaved windows as that fills, and each
    sample takes the features of the nearest that it saw. Its moments are taken along the optical
    flow: they say what moves, and which way.
    """

    def __init__(
        self, model: VisionModel, params: VideoParams, grid_side: int, second: Encoder | None
    ) -> None:
        super().__init__(model, params.pooling)
        self.second, self.frames = second, params.frames
        self.windows = max(params.frames // (SAMPLES_A_FRAME * model.window), 1)
        self.flow = OpticalFlow(params.size, params.frames)
        self.to_cells, self.to_patches = Resample(SIDE, FLOW_CELLS), Resample(SIDE, grid_side)

    def parts(self, images: Tensor) -> dict[str, Tensor]:
        seen = _Selection(self.frames, self.windows, self.model.window)
        look, grid = self.encode(seen.take(images))
        parts = {name: seen.spread(rows) for name, rows in look.items()}
        if self.second:
            few = _Selection(self.frames, 1, SECOND_FRAMES)
            parts["second"] = few.spread(self.second.encode(few.take(images))[0]["appearance"])
        if self.pooling == "max":
            return parts
        patches = layer_norm(grid.flatten(2).transpose(1, 2), [int(grid.shape[1])])
        return parts | self._motion(images, seen.spread(patches))

    def _motion(self, images: Tensor, patches: Tensor) -> dict[str, Tensor]:
        def each_way(flow: Tensor) -> Tensor:
            """Give [clips, frames, 4, rows, columns]: right, down, left and up."""
            ways = torch.cat([flow, -flow], dim=1).relu() * FLOW_SCALE
            return ways.reshape(-1, self.frames, *map(int, ways.shape[1:]))

        scene, camera = map(each_way, self.flow(images))
        amounts = torch.cat([self.to_cells(scene).flatten(2), camera.flatten(2)], dim=2)
        weights = self.to_patches(scene).flatten(3)
        usual = weights.mean(dim=(1, 2, 3), keepdim=True) + 1e-4
        right, down, left, up = ((weights / usual) @ patches / int(weights.shape[3])).unbind(2)
        return {
            "flow": (amounts + 1e-4).sqrt(),
            "moving": (right + down + left + up) / 4,
            "direction": torch.cat([right - left, down - up], dim=2),
        }


class _Selection:
    """Evenly spaced frames among a clip's samples, dealt in turn to windows of equal length."""

    def __init__(self, samples: int, windows: int, length: int) -> None:
        self._count = count = windows * length
        dealt = [at for window in range(windows) for at in range(window, count, windows)]
        self._taken = [(2 * at + 1) * samples // (2 * count) for at in dealt]
        self._nearest = [dealt.index((2 * s + 1) * count // (2 * samples)) for s in range(samples)]

    def take(self, clips: Tensor) -> Tensor:
        """From [clips, samples, ...], give the frames one after another."""
        return clips[:, self._taken].flatten(0, 1)

    def spread(self, rows: Tensor) -> Tensor:
        """From those frames' rows, give [clips, samples, ...]."""
        return rows.reshape(-1, self._count, *map(int, rows.shape[1:]))[:, self._nearest]


def load_backbone(params: VideoParams) -> Encoder:
    """Load the backbone, and try it. Raise `InputError` for one whose features would be wrong."""
    model, grid_side = _load_and_try(params.backbone, params)
    second = params.second_backbone and _load_and_try(params.second_backbone, params)[0]
    if second and (model.window == 1 or second.window > 1):
        raise InputError(
            f"Cannot use '{params.second_backbone}' beside '{params.backbone}': a second backbone "
            "must be an image model beside a video model.\nSet video.second_backbone to null."
        )
    encoder: Encoder = FrameEncoder(model, params.pooling)
    if model.window > 1:
        beside = Encoder(second, params.pooling) if second else None
        encoder = ClipEncoder(model, params, grid_side, beside)
    if sum(weights.nbytes for weights in encoder.state_dict().values()) >= MAX_BYTES:
        raise unusable(params, "its weights are over the 2 GB that an ONNX file holds")
    return encoder.eval()


def unusable(params: VideoParams, cause: str) -> InputError:
    return InputError(
        f"Cannot use the backbone '{params.backbone}' at video.size {params.size}: "
        f"{cause.rstrip('.')}.\nChoose another video.backbone, or the size that it was trained at."
    )


def load_vision_model(name: str, *, size: int) -> VisionModel:
    try:
        if _is_for_transformers(name):
            from vidcodex.features.transformers_models import load_transformers_model

            return load_transformers_model(name).eval()

        from vidcodex.features.image_models import load_image_model

        return load_image_model(name, size=size).eval()
    except Exception as error:  # Each architecture, and each kind of damaged file, has its own.
        raise InputError(
            f"Cannot load the backbone '{name}': {error}\n"
            "Set video.backbone, or video.second_backbone, to a transformers, timm or torchvision "
            "model, or to a folder that holds one of the first two."
        ) from error


def _is_for_transformers(name: str) -> bool:
    if Path(name).is_dir():
        return b'"model_type"' in Path(name, "config.json").read_bytes()
    return "/" in name and ":" not in name and not name.startswith("torchvision/")


@torch.no_grad()
def _load_and_try(name: str, params: VideoParams) -> tuple[VisionModel, int]:
    """Give a model, and the side of its grid."""
    model, params = load_vision_model(name, size=params.size), params.with_backbone(name)
    try:
        summary, grid, _ = model(torch.zeros(model.window, 3, params.size, params.size))
    except Exception as error:  # Likewise.
        raise unusable(params, str(error) or "it takes only certain sizes") from error
    if summary.ndim != 2 or grid.ndim != 4 or grid.shape[2] != grid.shape[3]:
        raise unusable(params, f"its output, {list(grid.shape)}, is not a square grid of channels")
    if grid.shape[2] == 1 and params.pooling == "moments":
        raise unusable(params, "it gives one vector for a frame, and so loses where things are")
    return model, grid.shape[2]
