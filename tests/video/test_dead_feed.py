import numpy as np
import pytest

from footage import numbered_image, write_images
from vidcodex.params import Sampling
from vidcodex.video.frames import Clip, read_frames

STILL = numbered_image(5, 160, 120) // 2 + 60


def verdicts(video, *times):
    """What a model's sampling is should not matter."""
    samplings = Sampling(), Sampling(frames=4, size=64)
    return {read_frames(Clip(video, *times), sampling).dead_feed for sampling in samplings}


def noisy(image, sigma):
    noise = np.random.default_rng(0).normal(0, sigma, (30, *image.shape[:2], 1))
    return (image + noise).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("colour", [(0, 0, 0), (20, 20, 20), (0, 0, 255), (255, 255, 255)])
def test_a_blank_feed_is_blank_in_any_colour_and_with_noise(tmp_path, colour):
    images = noisy(np.full_like(STILL, colour), 2)
    assert verdicts(write_images(tmp_path / "a.mp4", images)) == {"blank"}


@pytest.mark.parametrize(
    ("codec", "options"),
    [("ffv1", {}), ("libx264", {"g": "8"}), ("libx264", {"g": "12", "crf": "28"}), ("mpeg4", {})],
)
def test_a_frozen_feed_is_frozen_after_lossy_encoding(tmp_path, codec, options):
    assert verdicts(write_images(tmp_path / "a.mkv", [STILL] * 30, codec, **options)) == {"frozen"}


def test_a_window_is_judged_by_itself(tmp_path):
    video = write_images(tmp_path / "a.mp4", [*noisy(STILL, 6), *[STILL] * 30], g="30")
    assert (verdicts(video, 0, 1.2), verdicts(video, 1.2, 2.4)) == ({None}, {"frozen"})


def with_a_dot(places):
    images = np.stack([STILL] * len(places))
    for image, x in zip(images, places, strict=True):
        image[20:23, x : x + 3] = 255
    return images


@pytest.mark.parametrize(
    "images",
    [
        pytest.param([STILL], id="one frame"),
        pytest.param(noisy(STILL, 4), id="only the sensor's noise"),
        pytest.param(with_a_dot(range(30)), id="a dot moves"),
        pytest.param(with_a_dot([10] * 24 + [20] * 6), id="a dot moves once"),
        pytest.param([STILL + n for n in range(30)], id="it grows lighter"),
        pytest.param([STILL] * 15 + [STILL[::-1]] * 15, id="two stills"),
        pytest.param([numbered_image(n) // 10 for n in range(30)], id="it is dark"),
    ],
)
def test_a_quiet_scene_is_alive(tmp_path, images):
    assert verdicts(write_images(tmp_path / "a.mp4", images)) == {None}
