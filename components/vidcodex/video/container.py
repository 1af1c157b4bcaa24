"""Open a video file, and nothing that it points to."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO, TypeAlias

import av
from av.container import Flags
from av.stream import Disposition
from av.video.stream import VideoStream

from vidcodex.errors import VideoError
from vidcodex.video.isolation import still_working
from vidcodex.video.sources import Video, open_file

# Formats that hold their own frames. A playlist would make FFmpeg open other files and URLs.
CONTAINERS = (
    "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,gif,apng,ivf,yuv4mpegpipe,nut,rm,wtv,dhav,"
    "h264,hevc,m4v,mpegvideo,obu"
)
Packet: TypeAlias = "av.Packet[Any]"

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
    # FFmpeg gets an open file, since it would take a name like "rtp:1.mp4" for an address.
    with open_file(video) as file:
        if not (start := file.read(8)):
            raise VideoError("the file is empty")
        file.seek(0)
        try:
            with av.open(
                _Feed(file),
                "r",
                options=NO_TRIAL_FRAMES if start.endswith(b"ftyp") else PIXEL_LIMIT,
                container_options={"format_whitelist": CONTAINERS, "protocol_whitelist": "none"},
                metadata_errors="replace",
            ) as container:
                if container.format.name == "mpeg":  # It stamps only some of its frames.
                    container.flags |= int(Flags.gen_pts.value)  # type: ignore[call-overload]
                yield _main_stream(container.streams.video)
        except av.FFmpegError as error:
            cause = f"the file is not a video, or is cut off ({error.strerror})"
            raise VideoError(cause) from error


def demux(stream: VideoStream, *, all_streams: bool = False) -> Iterator[Packet]:
    """Yield the packets that hold something, from where the file was last read or sought."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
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
    assert isinstance(container, av.container.InputContainer)
    try:
        container.seek(round(stamp_s / (stream.time_base or 1)), stream=stream)
    except av.FFmpegError:
        return False
    return True


def _main_stream(streams: tuple[VideoStream, ...]) -> VideoStream:
    # A sound file's cover picture is no video.
    stream = next((s for s in streams if not s.disposition & Disposition.attached_pic), None)
    if stream is None:
        raise VideoError("the file has no video stream")
    if (codec := stream.codec_context) is None:
        raise VideoError("FFmpeg has no decoder for the video's codec")
    if max(codec.width, codec.height) > MAX_SIDE:
        raise VideoError(
            f"its frames are {codec.width}x{codec.height}, over the limit of {MAX_SIDE} a side"
        )
    codec.thread_count, codec.options = 1, dict(PIXEL_LIMIT)  # Clips run side by side instead.
    return stream
