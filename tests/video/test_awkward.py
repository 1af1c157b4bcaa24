"""Kinds of file that trip video tools."""

import os
import socket
from fractions import Fraction

import av
import numpy as np
import pytest

from footage import RATE, number_of, numbered_image, remux, write_numbered
from helpers import counting_images, write_video
from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.video.frames import Clip, read_frames
from vidcodex.video.timeline import survey

FOUR = Sampling(frames=4, size=48)


def numbers(video):
    frames = read_frames(Clip(video), FOUR)
    return [number_of(image) for image in frames.images[frames.samples]], frames.damage


@pytest.mark.parametrize(
    ("name", "codec", "options"),
    [
        ("ten-bit.mp4", "libx264", {"pixels": "yuv420p10le"}),
        ("grey.mp4", "libx264", {"pixels": "gray"}),
        ("odd-size.mp4", "libx264", {"pixels": "yuv444p", "size": (97, 63)}),
        ("interlaced.ts", "libx264", {"flags": "+ildct"}),
        ("hdr.mkv", "libx264", {"color_trc": "smpte2084", "colorspace": "bt2020nc"}),
        ("alpha.mov", "qtrle", {"pixels": "argb"}),
        ("animation.gif", "gif", {"pixels": "rgb8"}),
        ("rtp:%d -\n;$x.mp4", "libx264", {}),
    ],
)
def test_it_is_read_like_any_other(tmp_path, name, codec, options):
    made = write_numbered(tmp_path / f"a{name[name.rindex('.') :]}", 16, codec, **options)
    assert numbers(made.rename(tmp_path / name)) == ([2, 6, 10, 14], None)


def test_a_stream_may_change_its_size(tmp_path):
    sizes = [(96, 64), (192, 96)]
    parts = [write_numbered(tmp_path / "a.h264", 8, size=size).read_bytes() for size in sizes]
    assert numbers(b"".join(parts)) == ([2, 6, 2, 6], None)


def test_a_tag_that_is_not_utf8_does_no_harm(tmp_path):
    content = write_numbered(tmp_path / "a.avi", 16, "mpeg4").read_bytes()
    assert b"Lavf" in content
    assert numbers(content.replace(b"Lavf", b"caf\xe9")) == ([2, 6, 10, 14], None)


@pytest.mark.parametrize(("degrees", "flip"), [(0, True), (90, True), (180, False), (270, True)])
def test_a_mirrored_or_turned_video_is_seen_as_a_player_shows_it(tmp_path, degrees, flip):
    image = numbered_image(5, 48, 48)
    with av.open(tmp_path / "a.mov", "w") as container:
        stream = container.add_stream("qtrle", width=48, height=48, pix_fmt="rgb24")
        stream.set_display_rotation(degrees, hflip=flip)
        container.mux(stream.encode(av.VideoFrame.from_ndarray(image)) + stream.encode())
    shown = np.rot90(image, degrees // 90)[:, :: -1 if flip else 1]
    assert (read_frames(Clip(tmp_path / "a.mov"), FOUR).images[0] == shown).all()


@pytest.mark.parametrize("name", ["a.ts", "a.m2ts", "a.flv", "a.mp4", "a.mkv", "a.avi"])
def test_a_file_that_is_cut_inside_a_frame_says_so(tmp_path, name):
    noise = np.random.default_rng(0).integers(256, size=(20, 48, 64, 3), dtype=np.uint8)
    video = write_video(tmp_path / name, list(noise), options={"movflags": "faststart"})
    assert survey(video).damage is None
    with av.open(video) as container:
        frame = [packet for packet in container.demux() if packet.size][8]
    content = video.read_bytes()
    # The second cut is between two MPEG-TS packets.
    for extra in (500, 2 * (192 if name == "a.m2ts" else 188)):
        video.write_bytes(content[: frame.pos + extra])
        assert "cut off" in survey(video).damage
        assert "cut off" in read_frames(Clip(video), FOUR).damage


@pytest.mark.parametrize(
    ("name", "codec", "pixels"), [("a.gif", "gif", "rgb8"), ("a.mpg", "mpeg2video", "yuv420p")]
)
def test_a_cut_shows_in_formats_that_state_no_length(tmp_path, name, codec, pixels):
    content = write_numbered(tmp_path / name, 40, codec, pixels=pixels).read_bytes()
    assert numbers(content)[1] is None
    assert "cut off" in numbers(content[: len(content) // 2])[1]


@pytest.mark.slow
@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_a_long_file_whose_copy_stopped_gives_the_part_that_came(tmp_path, name):
    plain = write_numbered(tmp_path / "plain.mp4", 2000, preset="ultrafast", g="50")
    content = remux(plain, tmp_path / name, movflags="faststart").read_bytes()
    half = content[: len(content) // 2]
    found, damage = numbers(half)
    assert "of 80.0 s" in damage
    assert found == pytest.approx([125, 375, 625, 875], abs=90)
    assert numbers(half.ljust(len(content), b"\0"))[1]  # Some copiers reserve the room first.


def test_a_stream_is_read_past_a_hole(tmp_path):
    content = write_numbered(tmp_path / "a.ts", 64, g="8").read_bytes()
    middle = len(content) // 188 // 2 * 188
    assert numbers(content[:middle] + bytes(188 * 1000) + content[middle:])[0][-1] == 56


def test_a_stream_that_begins_late_does_no_harm(tmp_path):
    with av.open(tmp_path / "a.flv", "w") as container:
        sound = container.add_stream("pcm_s16le", rate=44100, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 64), np.int16), "s16", "mono")
        silence.sample_rate, silence.pts = 44100, 0
        container.mux(sound.encode(silence))
    content = (tmp_path / "a.flv").read_bytes()
    last_tag = content[-4 - int.from_bytes(content[-4:]) :]
    video = write_numbered(tmp_path / "b.flv", 400, "flv", g="50").read_bytes()
    assert numbers(video + last_tag) == ([50, 150, 250, 350], None)


def test_a_cover_picture_is_no_video(tmp_path):
    with av.open(tmp_path / "a.mp4", "w") as container:
        sound = container.add_stream("aac", rate=8000, layout="mono")
        cover = container.add_stream("png", width=48, height=48, pix_fmt="rgb24")
        cover.disposition = av.stream.Disposition.attached_pic
        container.mux(cover.encode(av.VideoFrame.from_ndarray(numbered_image(1, 48, 48))))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(sound.encode(silence) + sound.encode())
    with pytest.raises(VideoError, match="no video stream"):
        numbers(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize("default", [0, 1, 2])
def test_of_several_streams_the_default_one_is_read(tmp_path, name, default):
    with av.open(tmp_path / name, "w") as container:
        streams = [container.add_stream("mpeg4", RATE, width=96, height=64) for _ in range(3)]
        streams[default].disposition = av.stream.Disposition.default
        for number, stream in enumerate(streams):
            frame = av.VideoFrame.from_ndarray(numbered_image(number))
            container.mux(stream.encode(frame) + stream.encode())
    assert numbers(tmp_path / name) == ([default] * 4, None)


@pytest.mark.parametrize(
    ("rotation", "crop", "aspect"),
    [
        (0, None, 16 / 9),
        (90, None, 9 / 16),
        (0, (0, 0, 0.5, 1), 8 / 9),
        (90, (0, 0, 1, 0.5), 9 / 8),
    ],
)
def test_wide_pixels_are_shown_wide(tmp_path, rotation, crop, aspect):
    with av.open(tmp_path / "a.mp4", "w") as container:
        stream = container.add_stream("libx264", width=48, height=48)
        stream.codec_context.sample_aspect_ratio = Fraction(16, 9)
        stream.set_display_rotation(rotation)
        frame = av.VideoFrame.from_ndarray(numbered_image(1, 48, 48))
        container.mux(stream.encode(frame) + stream.encode())
    content = (tmp_path / "a.mp4").read_bytes()
    assert b"pasp" in content
    for video in (content, content.replace(b"pasp", b"free")):  # Then only the frames tell.
        frames = read_frames(Clip(video), Sampling(size=32, crop=crop))
        assert frames.aspect == pytest.approx(aspect, rel=0.005)  # A header has whole pixels.


def test_a_video_beyond_the_limits_is_refused(tmp_path):
    wide = write_video(tmp_path / "a.mkv", [np.zeros((16, 8208, 3), np.uint8)])
    with pytest.raises(VideoError, match="8208x16, over the limit of 8192"):
        numbers(wide)
    tenths = 25 * 3600 * 10
    with pytest.raises(VideoError, match="limit of 24 hours"):
        numbers(write_video(tmp_path / "b.mkv", counting_images(2), times=[0, tenths]))


def test_a_pipe_is_refused_without_waiting(tmp_path):
    os.mkfifo(tmp_path / "a.mp4")
    with pytest.raises(VideoError, match="not a file"):
        numbers(tmp_path / "a.mp4")


@pytest.mark.parametrize("name", ["list.m3u8", "list.mp4"])
def test_a_playlist_opens_no_address_and_no_other_file(tmp_path, name):
    real = write_numbered(tmp_path / "real.ts", 8)
    with socket.create_server(("127.0.0.1", 0)) as server:
        for target in (real, real.name, f"http://127.0.0.1:{server.getsockname()[1]}/real.ts"):
            for text in (
                f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{target}\n#EXT-X-ENDLIST\n",
                f"ffconcat version 1.0\nfile {target}\n",
            ):
                (tmp_path / name).write_text(text)
                with pytest.raises(VideoError, match="not a video"):
                    numbers(tmp_path / name)
        server.setblocking(False)
        with pytest.raises(BlockingIOError):
            server.accept()
