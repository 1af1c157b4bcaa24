"""Open a video file, and nothing that it points to."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer
from av.video.stream import VideoStream

from vidcodex.errors import VideoError

# Formats that hold their own frames. A playlist would make FFmpeg open other files and URLs.
CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,asf,ogg,mxf,dv,gif,apng,ivf,yuv4mpegpipe,h264,hevc"


@contextmanager
def open_video(video: Path | bytes) -> Iterator[tuple[InputContainer, VideoStream]]:
    try:
        # FFmpeg gets an open file, since it would take a name like "rtp:1.mp4" for an address.
        with io.BytesIO(video) if isinstance(video, bytes) else video.open("rb") as file:
            if not file.read(1):
                raise VideoError("the file is empty")
            file.seek(0)
            options = {"format_whitelist": CONTAINERS, "protocol_whitelist": "none"}
            with av.open(file, "r", container_options=options, metadata_errors="replace") as opened:
                if not opened.streams.video:
                    raise VideoError("the file has no video stream")
                stream = opened.streams.video[0]
                if stream.codec_context is None:
                    raise VideoError("FFmpeg has no decoder for the video's codec")
                stream.thread_count = 1  # Clips run side by side instead.
                yield opened, stream
    except av.FFmpegError as error:
        raise VideoError(f"the file is not a video, or is cut off ({error.strerror})") from error
    except OSError as error:
        raise VideoError(f"the file cannot be opened ({error.strerror})") from error
