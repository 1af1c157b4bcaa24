import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.ndimage import zoom

from helpers import write_video
from runs import in_test, run, splits, table
from vidcodex.data.near_duplicates import near_duplicates
from vidcodex.registry.compare import unseen
from vidcodex.video.fingerprint import Fingerprint

pytestmark = pytest.mark.slow

CLIPS = [f"{n}.mp4" for n in range(20)]


def moment(seed, *, quiet=False):
    """Film a figure that wanders before one fixed camera, or else the empty scene."""
    rng = np.random.default_rng(seed)
    scene = zoom(np.random.default_rng(0).uniform(60, 160, (6, 8)), 16, order=1)
    images = scene + rng.normal(0, 2, (16, *scene.shape))
    path = rng.uniform(15, 65, 2) + np.cumsum(rng.normal(0, 3, (16, 2)), axis=0)
    for image, (y, x) in zip(images, path.clip(0, 75).astype(int), strict=True):
        image[y : y + 18, x : x + 10] += 0 if quiet else 80
    return list(images[..., None].repeat(3, axis=3).astype(np.uint8))


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera")
    for seed, name in enumerate(CLIPS):
        write_video(folder / name, images := moment(seed))
        copy = [images, [image[::2, ::2].copy() for image in images], images[5:]][seed % 3]
        write_video(folder / f"copy{seed}.avi", copy, codec="mpeg4")
    return folder


def copies_of(names):
    return [f"copy{name.removesuffix('.mp4')}.avi" for name in names]


def test_encodes_resizes_and_trims_stay_with_their_original_and_other_moments_do_not(
    camera, tmp_path
):
    clips = run(tmp_path, table(CLIPS + copies_of(CLIPS)), videos=camera).clips().set_index("video")
    assert clips["unit"][CLIPS].nunique() == 20
    for column in ("unit", "split", "fold"):
        assert clips[column][CLIPS].tolist() == clips[column][copies_of(CLIPS)].tolist()
    assert (clips["split"] == "test").sum() == 8


def test_a_short_trim_of_a_long_clip_is_its_copy(camera, tmp_path):
    long = [image for seed in range(50, 55) for image in moment(seed)]
    videos = [
        write_video(tmp_path / "long.mp4", long),
        write_video(tmp_path / "cut.mp4", long[9:40]),
    ]
    rows = table([*CLIPS, *map(str, videos)])
    units = run(tmp_path, rows, videos=camera).clips()["unit"]
    assert units.value_counts().tolist() == [2, *[1] * 20]
    assert units[0] == units[1]


def test_a_copy_takes_the_split_of_an_original_that_has_gone(camera, tmp_path):
    before = in_test(run(tmp_path, table(CLIPS), videos=camera))
    after = in_test(run(tmp_path, table(copies_of(CLIPS)), videos=camera))
    assert after == set(copies_of(before))
    (other := tmp_path / "other").mkdir()
    assert after != in_test(run(other, table(copies_of(CLIPS)), videos=camera))


def test_a_dozen_copies_of_a_clip_are_copies_all_the_same(camera, tmp_path):
    images = moment(0)
    many = [
        write_video(tmp_path / f"{n}.mp4", [image + n // 4 for image in images[n % 4 :]])
        for n in range(12)
    ]
    units = run(tmp_path, table([*CLIPS, *map(str, many)]), videos=camera).clips()["unit"]
    assert units.value_counts().tolist() == [13, *[1] * 19]


def test_a_new_cameras_clips_do_not_take_the_splits_of_others_with_their_names(camera, tmp_path):
    run(tmp_path, table(CLIPS), videos=camera)
    (new := tmp_path / "cam2").mkdir()
    for number, name in enumerate(CLIPS[10:]):
        write_video(new / name, moment(100 + number))
    batch = table([str(new / name) for name in CLIPS[10:]], group="cam2")
    after = run(tmp_path, pd.concat([table(CLIPS[:10]), batch]), videos=camera)
    assert (after.dropped, {splits(after)[video] for video in batch["video"]}) == ((), {"train"})


def test_content_decides_when_files_swap_names(camera, tmp_path):
    before = splits(run(tmp_path, table(CLIPS), videos=camera))
    for name, swapped in zip(CLIPS, CLIPS[::-1], strict=True):
        shutil.copy(camera / name, tmp_path / swapped)
    after = splits(run(tmp_path, table(CLIPS[::-1]), videos=tmp_path))
    assert list(after.values()) == list(before.values())


def test_a_marked_copy_cannot_bring_a_test_clip_into_training_nor_its_words(camera, tmp_path):
    before = run(tmp_path, table(CLIPS), videos=camera)
    rows = pd.concat([table(CLIPS), table(copies_of(CLIPS), split=["train"] * 19 + ["val"])])
    after = run(tmp_path, rows, videos=camera)
    assert in_test(after) == in_test(before)
    assert {drop.video for drop in after.dropped} == set(copies_of(in_test(before)))
    assert set(after.ledger().query("left_out != ''")["explanation"]) == {""}


def test_copies_that_an_old_assignment_parted_keep_the_test_clip_which_the_gates_then_skip(
    camera, tmp_path
):
    rows = table(CLIPS + copies_of(CLIPS[:10]))
    run(tmp_path, rows.assign(split=["test"] * 2 + ["train"] * 16 + ["test"] * 2 + ["train"] * 10))
    data = run(tmp_path, rows, videos=camera)
    assert in_test(data) == {"0.mp4", "1.mp4", "18.mp4", "19.mp4"}
    assert [(drop.video, drop.intended) for drop in data.dropped] == [
        ("copy0.avi", True),
        ("copy1.avi", True),
    ]
    assert splits(run(tmp_path, rows)) == splits(data)  # With no video opened.
    (other := tmp_path / "champion").mkdir()
    then = run(other, table(copies_of(CLIPS[:10]), split="val"), videos=camera)
    today, then = (found.clips(also=["sha256"]) for found in (data, then))
    assert set(today["video"][unseen(today, then, data.copies)]) == {"18.mp4", "19.mp4"}


def test_an_empty_scene_that_repeats_and_blank_frames_are_no_copies():
    def fingerprint(images):
        return np.stack(images)[..., 0].reshape(-1, 16, 6, 16, 8).mean(axis=(2, 4)).reshape(-1, 256)

    clips = [fingerprint(moment(seed, quiet=seed > 0)) for seed in (0, *range(20))]
    clips = [
        Fingerprint(clip.round().astype(np.uint8), 10) for clip in (*clips, *np.zeros((2, 9, 256)))
    ]
    assert near_duplicates(clips, list(map(str, range(len(clips))))) == [(0, 1)]
