"""The formats that cameras and recorders write, and what is said of files that cannot be read."""

import av
import numpy as np
import pytest

from footage import number_of, numbered_image, write_dav, write_images, write_numbered
from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.video.frames import Clip, read_frames
from vidcodex.video.sources import videos_in

FOUR = Sampling(frames=4, size=48)
JPEG = {"codec": "mjpeg", "pixels": "yuvj420p"}


def numbers(video):
    frames = read_frames(Clip(video), FOUR)
    return [number_of(image) for image in frames.images[frames.samples]], frames.damage


@pytest.mark.parametrize(
    ("name", "muxer", "size", "options"),
    [
        ("a.MXF", "mxf", (96, 64), {"codec": "mpeg2video"}),
        ("a.MTS", "mpegts", (96, 64), {}),
        ("a.m2t", "mpegts", (96, 64), {"codec": "mpeg2video"}),
        ("a.TOD", "mpegts", (96, 64), {"codec": "mpeg2video"}),
        ("a.MOD", "vob", (96, 64), {"codec": "mpeg2video"}),
        ("a.dif", "dv", (720, 576), {"codec": "dvvideo"}),
        ("a.3g2", "3g2", (128, 96), {"codec": "h263"}),
        ("a.mjpeg", "mjpeg", (96, 64), JPEG),
        ("large.mjpeg", "mjpeg", (640, 480), JPEG),  # FFmpeg's probe sees only its first picture.
        ("multipart.mjpg", "mpjpeg", (96, 64), JPEG),
        ("a.y4m", "yuv4mpegpipe", (96, 64), {"codec": "rawvideo"}),
        ("a.264", "h264", (96, 64), {}),
        ("a.h265", "hevc", (96, 64), {"codec": "libx265"}),
        ("a.LRV", "mp4", (96, 64), {}),
        ("a.insv", "mp4", (96, 64), {}),
    ],
)
def test_a_cameras_file_is_found_and_read(tmp_path, name, muxer, size, options):
    frames = (av.VideoFrame.from_ndarray(numbered_image(n)).reformat(*size) for n in range(8))
    write_images(tmp_path / name, frames, muxer=muxer, **options)
    assert list(map(numbers, videos_in(tmp_path))) == [([1, 3, 5, 7], None)]


def test_a_dahua_recorders_file_is_found_and_read(tmp_path):
    assert write_dav(tmp_path / "a.dav", 40) in videos_in(tmp_path)
    assert numbers(tmp_path / "a.dav") == ([5, 15, 25, 35], None)


def test_only_what_is_not_a_video_is_called_so(tmp_path):
    mp4 = write_numbered(tmp_path / "a.mp4", 8).read_bytes()
    for video, cause in [
        (mp4[: len(mp4) // 2], "^the video is cut off or damaged"),
        (write_numbered(tmp_path / "a.swf", 8, "flv"), "^the file's format is not supported"),
        (write_numbered(tmp_path / "a.mjpeg", 1, **JPEG), "not a video, but a picture"),
        ("<html>Accès refusé</html>".encode(), "not a video, but text"),
        (np.random.default_rng(0).bytes(20_000), "not a video in any format"),
    ]:
        with pytest.raises(VideoError, match=cause):
            numbers(video)
