"""The warning that clips which share a recording need a group."""

import numpy as np
import pandas as pd
import pytest

import vidcodex
from helpers import write_video
from vidcodex.data.validate import usable_annotations
from vidcodex.params import DataParams

LABELS = ["cat", "dog"] * 15


def warned(found):
    return any("share a recording" in note.text for note in found)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("match{source}_{n:02}", True),
        ("v_{label}_g{source:02}_c{n:02}", True),
        ("{word}-Scene-{n:03}", True),
        ("{word}{source}_{n:06}_{n:05}9", True),
        ("{label}_{n:03}", False),
        ("{label}_clip_{n:03}", False),
        ("IMG_{n:04}", False),
        ("VID_2024010{source}_{n:06}", False),
        ("match{n}_01", False),
    ],
)
def test_names_show_the_pieces_of_one_recording(name, expected):
    videos = [
        name.format(n=n, source=n // 6, word="abcde"[n // 6], label=label) + ".mp4"
        for n, label in enumerate(LABELS)
    ]
    frame = pd.DataFrame({"video": videos, "label": LABELS})
    assert warned(vidcodex.check(frame, text_only=True).warnings) == expected
    grouped = frame.assign(group=np.arange(30) // 6)
    assert not warned(vidcodex.check(grouped, text_only=True).warnings)


@pytest.mark.parametrize(("cameras", "expected"), [(5, True), (30, False)])
def test_pictures_show_one_camera_whatever_moves_before_it(tmp_path, cameras, expected):
    for n, label in enumerate(LABELS):
        scene = np.random.default_rng(n % cameras).integers(0, 200, (16, 16, 1), np.uint8)
        images = np.tile(scene.repeat(4, axis=0).repeat(4, axis=1), (8, 1, 1, 3))
        images[:, :8] = images[:, -8:] = 0  # Black bars, which all share.
        for image, (y, x) in zip(
            images, np.random.default_rng(n).integers(8, 44, (8, 2)), strict=True
        ):
            image[y : y + 12, x : x + 12] = 255
        (tmp_path / label).mkdir(exist_ok=True)
        write_video(tmp_path / label / f"{n}.mp4", list(images))
    assert warned(usable_annotations(tmp_path, tmp_path, DataParams()).notes) == expected
