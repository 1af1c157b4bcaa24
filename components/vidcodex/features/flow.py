"""Optical flow between a clip's samples, by pyramidal Lucas-Kanade, in operations that ONNX has.

A backbone's pooled features say little about small or brief motion, or about its direction. Flow
says just that, for about a fiftieth of their cost.

Shapes: N pairs of frames. Flow is [N, 2, rows, columns], across and down, in half-frames.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import adaptive_avg_pool1d, grid_sample

SIDE = 56
CAMERA_STEPS, LOCAL_STEPS = (14, 14, 28, 28, 56), (14, 28, 56)  # The side at each refinement.
WINDOW = 1.5  # The Gaussian's deviation, in pixels of that side.
# Added to the squared gradients, so that flow is 0 where there is no texture.
CAMERA_DAMPING, LOCAL_DAMPING = 1e-6, 2e-4
OUTLIER = 0.05  # Of white. A pixel that changes by this much has half a say in the camera's motion.


class OpticalFlow(nn.Module):
    """From RGB bytes [clips, frames, size, size, 3] to each frame's motion until the next."""

    down: Tensor
    across: Tensor

    def __init__(self, size: int, frames: int) -> None:
        super().__init__()
        # The last frame has no next, and repeats the motion that led to it.
        self.before = [min(frame, max(frames - 2, 0)) for frame in range(frames)]
        self.after = [min(frame + 1, frames - 1) for frame in self.before]
        self.levels = nn.ModuleDict({str(side): _Level(side) for side in LOCAL_STEPS})
        self.register_buffer("down", adaptive_avg_pool1d(torch.eye(size), SIDE).T.contiguous())
        # It takes a row of RGB bytes to a shorter row of greys, from 0 to 1.
        self.register_buffer("across", self.down.T.repeat_interleave(3, dim=0) / (3 * 255))
        self.enlarge = nn.ModuleList(
            map(Resample, (1, *LOCAL_STEPS[:-1]), LOCAL_STEPS, strict=True)
        )

    def forward(self, clips: Tensor) -> tuple[Tensor, Tensor]:
        """Give the flow within the scene [N, 2, SIDE, SIDE], and the camera's [N, 2, 1, 1]."""
        grey = self.down @ (clips.float().flatten(3) @ self.across)
        ends = (grey[:, frames].reshape(-1, 1, SIDE, SIDE) for frames in (self.before, self.after))
        pairs = torch.cat(list(ends), dim=1)
        levels: dict[str, Any] = dict(self.levels.items())
        pyramid = {side: level.shrink(pairs) for side, level in levels.items()}
        camera = scene = torch.zeros_like(pairs[:, :, :1, :1])
        for side in map(str, CAMERA_STEPS):
            camera = camera + levels[side].refine_camera(pyramid[side], camera)
        for side, enlarge in zip(map(str, LOCAL_STEPS), self.enlarge, strict=True):
            scene = enlarge(scene)
            scene = scene + levels[side].refine_scene(pyramid[side], scene + camera)
        return scene, camera


class Resample(nn.Module):
    """Resize the last two axes, which are square, by averaging over areas."""

    matrix: Tensor

    def __init__(self, side: int, new_side: int) -> None:
        super().__init__()
        self.register_buffer("matrix", adaptive_avg_pool1d(torch.eye(side), new_side))

    def forward(self, images: Tensor) -> Tensor:
        return self.matrix.T @ (images @ self.matrix)


class _Level(nn.Module):
    """One Gauss-Newton step at one size. Filters are matrices, which ONNX Runtime runs fastest."""

    places: Tensor
    slope: Tensor
    window: Tensor

    def __init__(self, side: int) -> None:
        super().__init__()
        self.pixel, self.shrink = 2 / side, Resample(SIDE, side)
        steps = torch.arange(side)
        centres = (steps + 0.5) * self.pixel - 1
        window = (-0.5 * ((steps[:, None] - steps) / WINDOW).square()).exp()
        # Its far tails would be denormal numbers, which are slow.
        window = window * (window > 1e-4)
        places = torch.stack(torch.meshgrid(centres, centres, indexing="xy"))
        self.register_buffer("places", places)
        self.register_buffer("slope", torch.gradient(torch.eye(side), dim=0)[0])
        self.register_buffer("window", window / window.sum(dim=1, keepdim=True))

    def refine_camera(self, pairs: Tensor, flow: Tensor) -> Tensor:
        products, difference = self._products(pairs, flow)
        weighted = products / (1 + (difference / OUTLIER).square())
        return self._solve(weighted.mean(dim=(2, 3), keepdim=True), CAMERA_DAMPING)

    def refine_scene(self, pairs: Tensor, flow: Tensor) -> Tensor:
        products, _ = self._products(pairs, flow)
        return self._solve(self.window @ (products @ self.window.T), LOCAL_DAMPING)

    def _products(self, pairs: Tensor, flow: Tensor) -> tuple[Tensor, Tensor]:
        """Move both frames halfway, so that a reversed clip gets the opposite flow."""
        before, after = (
            grid_sample(frame, places.permute(0, 2, 3, 1), "bilinear", "border", False)
            for frame, places in zip(
                pairs.split(1, dim=1), (self.places - flow / 2, self.places + flow / 2), strict=True
            )
        )
        middle, t = (before + after) / 2, after - before
        x, y = middle @ self.slope.T, self.slope @ middle
        return torch.cat([x * x, x * y, y * y, x * t, y * t], dim=1), t

    def _solve(self, products: Tensor, damping: float) -> Tensor:
        xx, xy, yy, xt, yt = products.split(1, dim=1)
        xx, yy = xx + damping, yy + damping
        step = torch.cat([xy * yt - yy * xt, xy * xt - xx * yt], dim=1) / (xx * yy - xy * xy)
        return self.pixel * step.clamp(-1, 1)  # Gradients say nothing beyond a pixel.
