"""Signs that a file has lost its end."""

import io
from collections import deque

import av
from av.video.stream import VideoStream

from vidcodex.video.container import Packet, demux, open_video, seek
from vidcodex.video.isolation import still_working
from vidcodex.video.sources import Video, open_file

# MPEG-TS has packets of one length, which open with a sync byte. Some files pad each.
SYNC, TS_BYTES, TS_STRIDES = b"G", 188, {188: 0, 192: 0, 204: 16}  # The padding after the last.
TS_PACKETS_SEEN = 8
STUFFED = 0x20  # In a packet's fourth byte. The one that ends a frame is nearly always filled out.
GIF_END, GIF_SLACK = b"\0;", 64  # Some writers add a few bytes after it.
TAIL_S, MAX_TAIL_FRAMES = 12, 600


def promised_end(stream: VideoStream) -> float:
    """Give the time at which the header says that the file ends, or 0 in formats that do not."""
    container = stream.container
    assert isinstance(container, av.container.InputContainer)
    name, duration = container.format.name, (container.duration or 0) / av.time_base
    if name == "avi":
        return float(stream.frames * (stream.time_base or 0))
    if name.startswith("mov"):
        return duration + (container.start_time or 0) / av.time_base
    # FFmpeg guesses the others' from the last packet, or from a bit rate.
    return duration if name.startswith("matroska") or name in ("flv", "mxf") else 0.0


def stops_inside_a_frame(video: Video, stream: VideoStream) -> bool:
    """Look at the end of a file whose format does not state its length."""
    name = stream.container.format.name
    if name not in ("mpegts", "gif"):
        return name == "mpeg" and _last_frame_is_broken(video)
    with open_file(video) as file:
        file.seek(max(file.seek(0, io.SEEK_END) - TS_PACKETS_SEEN * max(TS_STRIDES), 0))
        tail = file.read()
    if name == "gif":
        return GIF_END not in tail[-GIF_SLACK:]
    for stride, padding in TS_STRIDES.items():
        last = len(tail) - padding - TS_BYTES
        if set(tail[last::-stride]) == set(SYNC):
            return not tail[last + 3] & STUFFED and _last_frame_is_broken(video)
    return True


def _last_frame_is_broken(video: Video) -> bool:
    with open_video(video) as stream:
        end = ((stream.start_time or 0) + (stream.duration or 0)) * float(stream.time_base or 0)
        if end - float((stream.start_time or 0) * (stream.time_base or 0)) > TAIL_S:
            seek(stream, end - TAIL_S)
        packets: deque[Packet] = deque(maxlen=MAX_TAIL_FRAMES)
        for packet in demux(stream):
            if packet.is_keyframe:
                packets.clear()
            packets.append(packet)
        if not (packets and packets[0].is_keyframe):
            return False
        last, broken = packets[-1].pts, False
        try:
            for fed in [*packets, None]:
                still_working()
                frames = stream.codec_context.decode(fed)
                broken |= any(frame.is_corrupt and frame.pts == last for frame in frames)
        except av.FFmpegError:
            return True
        return broken
