"""What a check remembers of a video, and which file a name without its ending means."""

from dataclasses import replace

import numpy as np
import pytest

from helpers import write_video
from runs import run, table
from vidcodex.data import footage
from vidcodex.video.timeline import survey

NAMES = [f"{n}.mp4" for n in range(8)]


@pytest.fixture
def folder(tmp_path):
    for seed, name in enumerate(NAMES):
        noise = np.random.default_rng(seed).integers(256, size=(2, 32, 32, 3), dtype=np.uint8)
        write_video(tmp_path / name, list(noise))
    return tmp_path


@pytest.mark.parametrize("fault", ["is damaged", "is still being written"])
def test_a_fault_that_passes_keeps_a_clip_out_of_one_run_only(folder, monkeypatch, fault):
    def survey_badly(path):
        found = survey(path)
        if path.name == "0.mp4" and fault == "is damaged":
            return replace(found, damage="the file is damaged")
        if path.name == "0.mp4":
            path.write_bytes(path.read_bytes())
        return found

    with monkeypatch.context() as patch:
        patch.setattr(footage, "survey", survey_badly)
        (dropped,) = run(folder, table(NAMES), videos=folder).dropped
    assert dropped.reason == f"0.mp4: the file {fault}"
    assert not run(folder, table(NAMES), videos=folder).dropped


def test_a_cameras_preview_gives_way_to_the_video_of_the_same_name(folder):
    (folder / "0.LRV").write_bytes((folder / "0.mp4").read_bytes())
    (folder / "1.mp4").rename(folder / "1.insv")
    found = run(folder, table([name.removesuffix(".mp4") for name in NAMES]), videos=folder)
    assert list(found.rows["video"]) == ["0.mp4", "1.insv", *NAMES[2:]]
