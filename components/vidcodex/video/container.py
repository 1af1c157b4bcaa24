"""Open a video file, and nothing that it points to."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import av
from av.container import Flags, InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from vidcodex.errors import VideoError
from vidcodex.video.isolation import still_working
from vidcodex.video.sources import Video, open_file

# Formats that hold their own frames. A playlist would make FFmpeg open other files and URLs.
CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,flv,live_flv,asf,ogg,mxf,gxf,lxf,dv,gif,apng,ivf,yuv4mpegpipe,"
    "nut,rm,wtv,cine,ser"
)
RECORDERS = "dhav,hxvs,ifv,luodat"  # Of surveillance cameras.
RAW_STREAMS = "h264,hevc,vvc,m4v,mpegvideo,vc1,av1,obu,apv,dnxhd,mjpeg,mpjpeg,jpeg_pipe"
SOUND = "wav,mp3,flac,aac"  # These are opened only to find that they hold no video.
DEMUXERS = ",".join([CONTAINERS, RECORDERS, RAW_STREAMS, SOUND])
NOT_FOOTAGE = Disposition.attached_pic | Disposition.timed_thumbnails
SNIFFED_BYTES, CONTROL_BYTE = 1024, re.compile(rb"[\x00-\x08\x0e-\x1f]")
type Packet = av.Packet[Any]

MAX_SIDE = 8192
# Decoders pad their frames. This also holds a stream that grows after its header.
PIXEL_LIMIT = {"max_pixels": str((MAX_SIDE + 128) ** 2)}
# FFmpeg decodes a frame or more as it opens a file. An MP4 header tells all that those would.
NO_TRIAL_FRAMES = {"codec_whitelist": "none"}


class _Feed:
    """A file with no name, for FFmpeg to judge by its content alone."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._furthest = file, 0
        self.seek, self.tell = file.seek, file.tell

    def read(self, size: int) -> bytes:
        content = self._file.read(size)
        if (reached := self.tell()) > self._furthest:  # With no index, one seek may read it all.
            self._furthest = reached
            still_working()
        return content


@contextmanager
def open_video(video: Video) -> Iterator[VideoStream]:
    """Yield the stream that a player would show, or raise `VideoError`."""
    with open_file(video) as file:
        if not (start := file.read(SNIFFED_BYTES)):
            raise VideoError("the file is empty")
        try:
            container = _open(file, DEMUXERS, is_mp4=start[4:8] == b"ftyp")
        except av.FFmpegError as error:
            raise VideoError(_why_unopened(file, start, error)) from error
        try:
            with container:
                if container.format.name == "mpeg":  # It stamps only some of its frames.
                    container.flags |= int(Flags.gen_pts.value)
                yield _main_stream(container.streams.video)
        except av.FFmpegError as error:
            raise VideoError(f"the video cannot be decoded ({error.strerror})") from error


def _open(file: BinaryIO, demuxers: str, *, is_mp4: bool = False) -> InputContainer:
    file.seek(0)
    # FFmpeg gets an open file, since it would take a name like "rtp:1.mp4" for an address.
    return av.open(
        _Feed(file),
        "r",
        options=NO_TRIAL_FRAMES if is_mp4 else PIXEL_LIMIT,
        container_options={"format_whitelist": demuxers, "protocol_whitelist": "none"},
    )


def _why_unopened(file: BinaryIO, start: bytes, error: av.FFmpegError) -> str:
    if not CONTROL_BYTE.search(start):
        return "the file is not a video, but text, such as a playlist or a web page"
    export = "If a player shows it as a video, export it from there as MP4"
    if not _is_recognised(file):
        return f"the file is not a video in any format that FFmpeg knows. {export}"
    if error.errno == errno.EINVAL:
        return f"the file's format is not supported. {export}"
    return f"the video is cut off or damaged ({error.strerror})"


def _is_recognised(file: BinaryIO) -> bool:
    """With no demuxer allowed, FFmpeg only probes. It gives EINVAL for a format that it knows."""
    try:
        _open(file, "none").close()
    except av.FFmpegError as error:
        return error.errno == errno.EINVAL
    return True


def demux(stream: VideoStream, *, all_streams: bool = False) -> Iterator[Packet]:
    """Yield the packets that hold something, from where the file was last read or sought."""
    container = stream.container
    assert isinstance(container, InputContainer)
    while True:
        try:
            for packet in container.demux() if all_streams else container.demux(stream):
                still_working()
                if packet.size:
                    yield packet
        except av.BlockingIOError:  # MPEG-TS has passed over damage, and can go on.
            continue
        except IndexError:  # PyAV raises this at the end, if a stream was added after the start.
            pass
        return


def seek(stream: VideoStream, stamp_s: float) -> bool:
    """Go to about this timestamp, and say whether the format could."""
    container = stream.container
    assert isinstance(container, InputContainer)
    try:
        container.seek(round(stamp_s / (stream.time_base or 1)), stream=stream)
    except av.FFmpegError:
        return False
    return True


def _main_stream(streams: tuple[VideoStream, ...]) -> VideoStream:
    if not (footage := [stream for stream in streams if not stream.disposition & NOT_FOOTAGE]):
        raise VideoError("the file is not a video: it has no video stream")
    stream = next((s for s in footage if s.disposition & Disposition.default), footage[0])
    if (codec := stream.codec_context) is None:
        raise VideoError("FFmpeg has no decoder for the video's codec")
    if max(codec.width, codec.height) > MAX_SIDE:
        raise VideoError(
            f"its frames are {codec.width}x{codec.height}, over the limit of {MAX_SIDE} a side"
        )
    codec.thread_count, codec.options = 1, dict(PIXEL_LIMIT)  # Clips run side by side instead.
    return stream
