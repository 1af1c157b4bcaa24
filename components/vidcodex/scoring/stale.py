"""Which of the records of release 0.1.0 are wrong, though their model and file are unchanged."""

from vidcodex.errors import VideoError
from vidcodex.params import Sampling
from vidcodex.video.container import open_video
from vidcodex.video.frames import Clip, read_frames
from vidcodex.video.hdr import HLG, PQ
from vidcodex.video.isolation import isolated
from vidcodex.video.sources import Video


def was_misread(clip: Clip) -> bool:
    """It read HDR as SDR, took a file's first stream, and gave reasons for a dead camera."""
    try:
        if isolated(_is_hdr_or_later_stream, clip.video):
            return True
        return read_frames(clip, Sampling(frames=4, size=64)).dead_feed is not None
    except VideoError:
        return False  # Its record is all that there is.


def _is_hdr_or_later_stream(video: Video) -> bool:
    with open_video(video) as stream:
        is_first = stream.index == stream.container.streams.video[0].index
        return not is_first or stream.codec_context.color_trc in (HLG, PQ)
