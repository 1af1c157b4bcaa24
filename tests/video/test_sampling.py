"""The shortcuts give the frames that decoding everything would."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from footage import RATE, every_frame, number_of, remux, write_numbered
from vidcodex.params import Sampling
from vidcodex.video.frames import Clip, read_frames

pytestmark = pytest.mark.slow

FRAMES, SIZE = 700, 64  # More frames than are read before an index is trusted.
X264 = {"preset": "veryfast", "g": "40", "sc_threshold": "0"}
MPEG = {"g": "15", "qmin": "2", "qmax": "2"}
KINDS = {
    "pyramid.mp4": ("libx264", X264),
    "pyramid.mkv": ("libx264", X264),
    "pyramid.ts": ("libx264", X264),
    "pyramid.m2ts": ("libx264", X264),
    "pyramid.flv": ("libx264", X264),
    "pyramid.avi": ("libx264", X264),
    "raw.h264": ("libx264", X264),
    "open-gop.mp4": ("libx264", X264 | {"x264-params": "open-gop=1"}),
    "intra-refresh.mp4": ("libx264", X264 | {"intra-refresh": "1"}),
    "one-keyframe.mp4": ("libx264", X264 | {"g": "9999"}),
    "hevc.mp4": ("libx265", {"preset": "ultrafast", "g": "40"}),
    "vp8.webm": ("libvpx", {"g": "40", "cpu-used": "8"}),
    "vp9.webm": ("libvpx-vp9", {"g": "40", "cpu-used": "8", "deadline": "realtime"}),
    "av1.mp4": ("libsvtav1", {"g": "40", "preset": "11"}),
    "mpeg4.avi": ("mpeg4", MPEG),
    "mpeg2.mpg": ("mpeg2video", MPEG | {"bf": "2"}),
    "mpeg2.ts": ("mpeg2video", MPEG | {"bf": "2"}),
    "wmv2.wmv": ("wmv2", MPEG),
    "mjpeg.mov": ("mjpeg", {"pixels": "yuvj420p"}),
}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kinds")

    @cache
    def make(name):
        codec, options = KINDS[name]
        # As root, SVT-AV1 gives its caller's thread real-time priority, which children inherit.
        with ThreadPoolExecutor(1) as pool:
            path = pool.submit(write_numbered, folder / name, FRAMES, codec, **options).result()
        return path, every_frame(path, SIZE)

    return make


def numbers(clip, count):
    frames = read_frames(clip, Sampling(frames=count, size=SIZE))
    assert frames.damage is None
    return [number_of(image) for image in frames.images[frames.samples]]


@pytest.mark.parametrize("name", KINDS)
@settings(max_examples=12)
@given(first=st.integers(0, FRAMES - 1), length=st.integers(1, FRAMES), count=st.integers(1, 16))
def test_each_sample_is_an_exact_frame_from_the_middle_of_its_span(
    made, name, first, length, count
):
    (path, truth), last = made(name), min(first + length, FRAMES)
    frames = read_frames(Clip(path, first / RATE, last / RATE), Sampling(frames=count, size=SIZE))
    assert frames.damage is None
    span = (last - first) / count
    for place, image in enumerate(frames.images[frames.samples]):
        number, middle = number_of(image), first + (place + 0.5) * span
        assert (image == truth[number]).all()
        if span < 12:
            assert number == int(middle + 0.01)
        else:
            assert abs(number - middle) <= span / 4 + 1


def test_a_long_span_takes_a_keyframe_that_is_near(made):
    # The middles are frames 87.5, 262.5, 437.5 and 612.5, and every 40th is a keyframe.
    assert numbers(Clip(made("pyramid.mp4")[0]), 4) == [80, 280, 440, 600]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("late.mp4", {"shift": 200}),
        ("late.mkv", {"shift": 200}),
        ("no-index.mkv", {"live": "1"}),
        ("fragments.mp4", {"movflags": "frag_keyframe+empty_moov"}),
        ("stream.ts", {}),
    ],
)
def test_the_container_changes_no_sample(made, tmp_path, name, options):
    plain = made("pyramid.mp4")[0]
    other = remux(plain, tmp_path / name, **options)
    for times in [(), (9.0, 12.0), (20.0, None)]:
        assert numbers(Clip(other, *times), 16) == numbers(Clip(plain, *times), 16)


def test_a_trimmed_file_starts_where_a_player_starts_it(made, tmp_path):
    trimmed = remux(made("pyramid.mp4")[0], tmp_path / "a.mp4", shift=-50)
    assert numbers(Clip(trimmed, 0, 0.4), 2) == [52, 57]
    assert read_frames(Clip(trimmed), Sampling(size=SIZE)).duration_s == pytest.approx(26)


def test_streams_that_were_joined_play_one_after_the_other(tmp_path):
    part = write_numbered(tmp_path / "a.ts", 100, **X264).read_bytes()
    assert numbers(Clip(part + part, 3, 5), 5) == [80, 90, 0, 10, 20]


def test_a_recording_that_begins_between_keyframes_starts_at_the_next(tmp_path):
    whole = write_numbered(tmp_path / "a.ts", 100, **X264).read_bytes()
    assert numbers(Clip(whole[len(whole) // 188 // 5 * 188 :], 0, 0.4), 2) == [42, 47]


def test_a_frame_that_is_shrunk_a_lot_hardly_misses_its_deblocking(tmp_path):
    path = write_numbered(tmp_path / "a.mp4", 40, size=(256, 192), **X264)
    frames, truth = read_frames(Clip(path), Sampling(size=SIZE)), every_frame(path, SIZE)
    errors = [np.abs(image.astype(int) - truth[number_of(image)]).mean() for image in frames.images]
    assert 0 < max(errors) < 2
