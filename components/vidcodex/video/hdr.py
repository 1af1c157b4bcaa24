"""Tone-map HDR frames, HLG and PQ, to the SDR that backbones were trained on.

The curves are those of ITU-R BT.2100, and HDR's reference white (BT.2408) becomes SDR's white.
FFmpeg's `scale` filter can do this too, but takes over a second to set up, for every clip.
"""

from functools import cache
from typing import Any

import av
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from numpy.typing import ArrayLike, NDArray

HLG, PQ = ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084
WHITE_NITS, HLG_PEAK_NITS, PQ_PEAK_NITS = 203, 1000, 10_000
HLG_SYSTEM_GAMMA, SDR_GAMMA = 1.2, 2.4
KNEE = 0.9  # Of SDR's range. What is brighter rolls off into the rest, and keeps some detail.

# From linear light in these primaries, to linear light in those of BT.709.
FROM_BT2020 = [[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]]
FROM_P3 = [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]]
GAMUTS: dict[int, ArrayLike] = {ColorPrimaries.BT709: np.eye(3), ColorPrimaries.SMPTE432: FROM_P3}


def is_hdr(frame: av.VideoFrame) -> bool:
    return frame.color_trc in (HLG, PQ)


def tone_map(signal: NDArray[Any], frame: av.VideoFrame) -> NDArray[np.uint8]:
    """Turn `signal`, which is 16-bit RGB from an HDR `frame`, into 8-bit BT.709."""
    gamut = np.array(GAMUTS.get(frame.color_primaries, FROM_BT2020), np.float32)
    light = np.einsum("hwi,oi->hwo", _eotf(frame.color_trc)[signal], gamut)
    level = light.clip(0) ** (1 / SDR_GAMMA)
    excess = (level - KNEE).clip(0)
    level = level.clip(max=KNEE) + (1 - KNEE) * excess / (excess + 1 - KNEE)
    return np.rint(255 * level).astype(np.uint8)


@cache
def _eotf(transfer: int) -> NDArray[np.float32]:
    """Give the light of each 16-bit value, as a multiple of reference white."""
    signal = np.linspace(0, 1, 1 << 16)
    if transfer == PQ:
        power = signal ** (1 / 78.84375)
        linear = ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
        nits = PQ_PEAK_NITS * linear
    else:
        upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        # The system gamma goes on each channel, which keeps the saturation that SDR cameras give.
        nits = HLG_PEAK_NITS * np.where(signal <= 0.5, signal**2 / 3, upper) ** HLG_SYSTEM_GAMMA
    return (nits / WHITE_NITS).astype(np.float32)
