"""The feature cache holds only what was read whole from the file that has the key's hash."""

from dataclasses import replace

import numpy as np
import onnx
import pandas as pd
import pytest

from helpers import write_video
from vidcodex.features import cache
from vidcodex.features.shards import EXTRACTION, FeatureShards
from vidcodex.params import Sampling
from vidcodex.pipeline.features import write_features
from vidcodex.utils.files import file_hash, read_json
from vidcodex.video.frames import read_frames

MEAN_COLOUR = """
<ir_version: 8, opset_import: ["": 17], metadata_props: ["appearance_width": "3"]>
mean (uint8[N, 32, 32, 3] images) => (float[N, 3] features) {
    pixels = Cast<to = 1>(images)
    features = ReduceMean<axes = [1, 2], keepdims = 0>(pixels)
}
"""
LEVELS = [40, 80, 120, 160]


def write_grey(path, level):
    write_video(path, [np.full((48, 64, 3), level, np.uint8)] * 20, codec="mpeg4")


@pytest.fixture
def levels(tmp_path, monkeypatch):
    """Hash four grey clips, and give a function that tells their features. 0 is left out."""
    monkeypatch.setenv("VIDCODEX_CACHE", str(tmp_path / "cache"))
    onnx.save(onnx.parser.parse_model(MEAN_COLOUR), graph := tmp_path / "backbone.onnx")
    names = [f"{level}.avi" for level in LEVELS]
    for name, level in zip(names, LEVELS, strict=True):
        write_grey(tmp_path / name, level)
    footage = pd.DataFrame({"video": names, "clip_start_s": None, "clip_end_s": None})
    footage["sha256"] = [file_hash(tmp_path / name) for name in names]

    def levels():
        write_features(tmp_path / "out", footage, tmp_path, graph, Sampling(size=32))
        shards = FeatureShards(tmp_path / "out")
        found = shards.mean_appearance(np.arange(4))[:, 1] * shards.readable
        return pytest.approx(found.tolist(), abs=4)

    return levels


@pytest.mark.parametrize("change", ["replaced", "half copied", "removed"])
def test_a_file_that_changed_since_it_was_hashed_is_left_out_until_it_is_back(
    levels, tmp_path, caplog, change
):
    good = (video := tmp_path / "40.avi").read_bytes()
    video.unlink()
    if change == "replaced":
        write_grey(video, 220)
    elif change == "half copied":
        video.write_bytes(good[:-500])
    assert levels() == [0, *LEVELS[1:]]
    assert "40.avi: the file was changed or removed after it was checked" in caplog.text
    video.write_bytes(good)
    assert levels() == LEVELS


def test_a_file_that_is_another_only_while_it_is_read_is_not_cached(levels, tmp_path, monkeypatch):
    def read_another(clip, sampling):
        if clip.video.name != "40.avi":
            return read_frames(clip, sampling)
        good = clip.video.read_bytes()
        write_grey(clip.video, 220)
        frames = read_frames(clip, sampling)
        clip.video.write_bytes(good)
        return frames

    with monkeypatch.context() as patch:
        patch.setattr(cache, "read_frames", read_another)
        assert levels() == [0, *LEVELS[1:]]
    assert levels() == LEVELS


def test_damage_that_passes_is_not_cached_and_a_dead_feed_is(levels, tmp_path, monkeypatch):
    def read_badly(clip, sampling):
        damage = "the video is damaged near 1.0 s" if clip.video.name == "40.avi" else None
        return replace(read_frames(clip, sampling), damage=damage)

    with monkeypatch.context() as patch:
        patch.setattr(cache, "read_frames", read_badly)
        assert levels() == [0, *LEVELS[1:]]
    assert levels() == LEVELS
    assert read_json(tmp_path / "out" / EXTRACTION)["dead_feeds"] == ["blank"] * 4
