import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.ndimage import gaussian_filter

from vidcodex.features.flow import OpticalFlow

pytestmark = pytest.mark.slow

SIZE = 224
FLOW = OpticalFlow(SIZE, frames=2)
STEPS = st.tuples(st.integers(-6, 6), st.integers(-6, 6))  # Pixels, across and down.


def texture(seed):
    blurred = gaussian_filter(np.random.default_rng(seed).normal(size=(SIZE, SIZE)), 8, mode="wrap")
    return (128 + 45 * blurred / blurred.std()).clip(0, 255)


def flow_in_pixels(*frames):
    clip = torch.tensor(np.stack(frames).astype(np.uint8))[None, ..., None].expand(
        -1, -1, -1, -1, 3
    )
    return [part[0].numpy() * SIZE / 2 for part in FLOW(clip)]


@settings(max_examples=10)
@given(STEPS, STEPS)
def test_it_tells_a_things_motion_from_the_cameras(thing, camera):
    frames = [texture(0), texture(0)]
    for frame, (x, y) in zip(frames, [(0, 0), thing], strict=True):
        frame[80 + y : 144 + y, 80 + x : 144 + x] = texture(1)[:64, :64]
    frames[1] = np.roll(frames[1], camera, axis=(1, 0))
    scene, whole = flow_in_pixels(*frames)
    assert whole[:, 0, 0] == pytest.approx(camera, abs=0.7)
    assert scene[:, 25:31, 25:31].mean(axis=(1, 2)) == pytest.approx(thing, abs=1.2)
    assert np.abs(scene[:, 5:11, 5:11]).mean() < 0.7
    assert flow_in_pixels(*frames[::-1])[0] == pytest.approx(-scene, abs=1e-2)


@pytest.mark.parametrize("frame", [texture(0), np.zeros((SIZE, SIZE))], ids=["frozen", "blank"])
def test_nothing_moves_in_a_picture(frame):
    assert not any(part.any() for part in flow_in_pixels(frame, frame))
