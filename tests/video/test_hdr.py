"""HDR files are made here from SDR colours, by the formulas of ITU-R BT.2087, 2100 and 2408."""

import av
import numpy as np
import pytest

from footage import write_images
from vidcodex.params import Sampling
from vidcodex.video.frames import Clip, read_frames

COLOURS = np.array([(200, 60, 50), (70, 160, 80), (60, 90, 200), (128, 128, 128)])
TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.088, 0.8956]])


def hlg(nits):
    scene = (nits / 1000) ** (1 / 1.2)
    upper = 0.17883277 * np.log((12 * scene - 0.28466892).clip(1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)


def pq(nits):
    power = (nits / 10_000) ** (2610 / 16384)
    return ((3424 + 2413 * 32 * power) / (4096 + 2392 * 32 * power)) ** (2523 / 32)


CURVES = {"arib-std-b67": hlg, "smpte2084": pq}


def stripes_as_read(path, nits, transfer, codec):
    """Write a stripe for each of four colours, and give the colours that are read."""
    red, green, blue = CURVES[transfer](nits).T
    luma = 0.2627 * red + 0.678 * green + 0.0593 * blue
    chroma = 896 * np.array([(blue - luma) / 1.8814, (red - luma) / 1.4746]) + 512
    stripes = np.stack([876 * luma + 64, *chroma], axis=1).round().astype(np.uint16)
    frame = av.VideoFrame(64, 64, "yuv444p10le")
    for plane, row in zip(frame.planes, stripes.repeat(16, axis=0).T, strict=True):
        plane.update(np.tile(row, (64, 1)))
    tags = {"color_trc": transfer, "color_primaries": "bt2020", "colorspace": "bt2020nc"}
    write_images(path, [frame] * 4, codec, pixels="yuv444p10le", crf="1", **tags)
    return read_frames(Clip(path), Sampling(size=32)).images[0, 16, 4::8].astype(int)


@pytest.mark.parametrize("transfer", CURVES)
# Only its container tells that FFV1 is HDR.
@pytest.mark.parametrize(("name", "codec"), [("a.mov", "libx265"), ("a.mkv", "ffv1")])
def test_hdr_gets_the_colours_that_it_was_made_from(tmp_path, transfer, name, codec):
    nits = 203 * (COLOURS / 255) ** 2.4 @ TO_BT2020.T
    assert stripes_as_read(tmp_path / name, nits, transfer, codec) == pytest.approx(COLOURS, abs=5)


@pytest.mark.parametrize("transfer", CURVES)
def test_reference_white_is_near_white_and_highlights_keep_their_order(tmp_path, transfer):
    nits = np.outer([0, 203, 400, 1000], [1, 1, 1])
    black, white, bright, peak = stripes_as_read(tmp_path / "a.mkv", nits, transfer, "ffv1")[:, 1]
    assert black == 0
    assert 240 <= white < bright < peak
