import wave

import numpy as np
import pytest

from helpers import counting_images, write_video
from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.video.frames import Clip, read_frames

FOUR = Sampling(frames=4, size=32)


def numbers(clip, sampling=FOUR):
    frames = read_frames(clip, sampling)
    return [round(image.mean() / 6) for image in frames.images[frames.samples]]


@pytest.mark.parametrize(
    ("name", "codec", "first"),
    [
        ("a.mp4", "h264", 0),
        ("a.mp4", "h264", 80),
        ("a.mkv", "h264", 0),
        ("a.mkv", "h264", 80),
        ("a.ts", "h264", 0),
        ("a.h264", "h264", 0),
        ("a.avi", "h264", 0),
        ("a.avi", "mpeg4", 0),
        ("a.webm", "vp9", 0),
    ],
)
def test_every_format_gives_the_frame_in_the_middle_of_each_span(tmp_path, name, codec, first):
    times = list(range(first, first + 40))
    video = write_video(tmp_path / name, counting_images(40), codec=codec, times=times)
    assert numbers(Clip(video)) == [5, 15, 25, 35]
    assert numbers(Clip(video, 2.2, 3.0)) == [23, 25, 27, 29]
    assert read_frames(Clip(video), FOUR).damage is None


def test_samples_are_even_in_time_and_not_in_frames(tmp_path):
    times = [*range(20), 30, 39]
    video = write_video(tmp_path / "a.mkv", counting_images(22), times=times)
    assert numbers(Clip(video)) == [5, 15, 19, 20]


def test_a_short_clip_repeats_frames_but_holds_each_once(tmp_path):
    video = write_video(tmp_path / "a.mp4", counting_images(2))
    assert numbers(Clip(video)) == [0, 0, 1, 1]
    assert len(read_frames(Clip(video), FOUR).images) == 2


def test_bytes_read_as_their_file_does(tmp_path):
    video = write_video(tmp_path / "a.mp4", counting_images(40))
    assert numbers(Clip(video.read_bytes())) == [5, 15, 25, 35]


@pytest.mark.parametrize(
    ("rotation", "crop"),
    [(0, (0, 0, 0.5, 0.5)), (90, (0, 0.5, 0.5, 1)), (-90, (0.5, 0, 1, 0.5))],
)
def test_frames_are_turned_upright_and_then_cropped(tmp_path, rotation, crop):
    image = np.zeros((48, 64, 3), np.uint8)
    image[:24, :32] = 240  # The top left, until a player turns it anticlockwise by `rotation`.
    video = write_video(tmp_path / "a.mp4", [image], rotation=rotation)
    assert read_frames(Clip(video), Sampling(size=32, crop=crop)).images.mean() > 220


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.avi"])
def test_a_file_that_lacks_its_second_half_says_so(tmp_path, name):
    images = list(np.random.default_rng(0).integers(256, size=(40, 48, 64, 3), dtype=np.uint8))
    video = write_video(tmp_path / name, images, options={"movflags": "faststart"})
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    assert "of 4.0 s" in read_frames(Clip(video), FOUR).damage
    assert read_frames(Clip(video, 0, 1), FOUR).damage is None


def test_unreadable_files_name_their_cause(tmp_path):
    real = write_video(tmp_path / "real.mp4", counting_images(10))
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "list.mp4").write_text("ffconcat version 1.0\nfile real.mp4\n")
    with wave.open(str(tmp_path / "sound.wav"), "w") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(1600))
    for clip, cause in [
        (Clip(tmp_path / "empty.mp4"), "is empty"),
        (Clip(tmp_path / "absent.mp4"), "No such file"),
        (Clip(tmp_path / "list.mp4"), "not a video"),
        (Clip(tmp_path / "sound.wav"), "not a video"),
        (Clip(real, 5, 6), "the video ends at 1 s"),
    ]:
        with pytest.raises(VideoError, match=cause):
            read_frames(clip, FOUR)
