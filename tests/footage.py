"""Videos whose content is known, and a decoder that takes no shortcut."""

import struct
from fractions import Fraction

import av
import numpy as np

from helpers import write_video

RATE, BITS = 25, 12


def numbered_image(number, width=96, height=64):
    """Bars across the top spell the number in binary. Below them, a texture drifts."""
    image = np.roll(_TEXTURE, number, axis=1)[:height, :width].copy()
    bits = (number >> np.arange(BITS)) & 1
    image[: height // 2] = 255 * bits[np.arange(width) * BITS // width, None]
    return image


def number_of(image):
    row = image[len(image) // 4].mean(axis=1)
    middles = ((np.arange(BITS) + 0.5) * len(row) / BITS).astype(int)
    return int(((row[middles] > 128) << np.arange(BITS)).sum())


def write_numbered(path, count, codec="libx264", *, size=(96, 64), **options):
    return write_images(path, (numbered_image(n, *size) for n in range(count)), codec, **options)


def write_images(path, images, codec="libx264", *, muxer=None, pixels="yuv420p", **options):
    """`options` go to the encoder. Tags, such as color_trc, do not change the pixels."""
    with av.open(str(path), "w", format=muxer) as container:
        quiet = {"x265-params": "log-level=0:pools=none"} if codec == "libx265" else {}
        stream = container.add_stream(codec, rate=RATE, options=quiet | options)
        stream.codec_context.pix_fmt, stream.codec_context.thread_count = pixels, 1
        for number, image in enumerate(images):
            frame = image if isinstance(image, av.VideoFrame) else av.VideoFrame.from_ndarray(image)
            if not number:
                stream.codec_context.width, stream.codec_context.height = frame.width, frame.height
            frame = frame.reformat(format=pixels, threads=1)
            frame.pts, frame.time_base = number, Fraction(1, RATE)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


def write_dav(path, count):
    """Wrap H.264 as a Dahua recorder does."""
    raw = write_numbered(path.with_suffix(".h264"), count, bf="0", g="25")
    with av.open(raw) as container, path.open("wb") as file:
        for number, packet in enumerate(packet for packet in container.demux() if packet.size):
            kind, size = 0xFD if packet.is_keyframe else 0xFC, packet.size + 40
            minute, second = divmod(number // RATE, 60)
            date = 24 << 26 | 1 << 22 | 1 << 17 | minute << 6 | second
            header = struct.pack("<4I", kind, number, size, date)
            header += struct.pack("<2H", number * 1000 // RATE % 65536, 8)
            picture = bytes([0x80, 0, 96 // 8, 64 // 8, 0x81, 0, 8, RATE])
            file.write(b"DHAV" + header + picture + bytes(packet))
            file.write(b"dhav" + struct.pack("<I", size))
    return path


def write_tinted(path, seed, frames=8):
    """An even seed gives a reddish clip, and an odd one a bluish clip."""
    colour = np.random.default_rng(seed).uniform(20, 70, 3) + 150 * np.eye(3)[2 * (seed % 2)]
    images = (colour + np.roll(_TEXTURE, seed + n, axis=1)[:48, :64] / 8 for n in range(frames))
    return write_video(path, [image.astype(np.uint8) for image in images], codec="mpeg4")


def remux(source, path, *, shift=0, **options):
    """Copy the coded frames into another file, `shift` frames later."""
    with av.open(str(source)) as old, av.open(str(path), "w", options=options) as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for packet in old.demux(video=0):
            if packet.size:
                ticks = round(shift / RATE / packet.time_base)
                packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                packet.stream = stream
                new.mux(packet)
    return path


def every_frame(path, size):
    with av.open(str(path)) as container:
        return [
            frame.reformat(size, size, "rgb24", interpolation="AREA", threads=1).to_ndarray()
            for frame in container.decode(video=0)
        ]


_TEXTURE = np.kron(
    np.random.default_rng(0).integers(256, size=(64, 64, 3), dtype=np.uint8),
    np.ones((4, 4, 1), np.uint8),
)
