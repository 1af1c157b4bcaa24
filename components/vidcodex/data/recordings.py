"""Warn of leakage: test clips that seem to be cut from the same recording as training clips."""

import posixpath
import re

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.annotations import Annotations
from vidcodex.data.copies import mean_frames
from vidcodex.video.fingerprint import SIDE

MIN_CLIPS, MIN_SHARE = 3, 0.2  # Of the test clips.
MIN_CORRELATION = 0.6  # docs/splits.md has the rates that it gives.
MIN_DETAIL = 2.0  # In grey levels. With less, what is left of a picture is mostly noise.
MAX_QUERIES = 500
PART = r"(?:clip|part|scene|seg|segment|chunk|shot)[ _-]?\d+"
NUMBER = r"c?\d{1,4}|\d{3,}[_-]\d{3,}"  # A count, or a start and an end.
# Before a bare number, only a name with a digit is a recording's: match3_07, and not IMG_0042.
PIECE = re.compile(rf"(.+?)[ _-]+{PART}|(.*?\d.*?)[ _-]+(?:{NUMBER})", re.IGNORECASE)
SHARED = "Many clips seem to share a recording"
REMEDY = (
    "If so, the accuracy will flatter the model. Give the clips of each recording, day or camera "
    "one value in a 'group' column: in the table, or for label folders, in an explanations.csv "
    "beside them, with the columns video and group. If the project has run already, also leave "
    "only the header in splits.csv."
)


def noting_shared_recordings(data: Annotations) -> Annotations:
    """Judge the clips that have no group by their names and, if videos were read, pictures."""
    if data.rows.empty or data.block_s:  # A split by time has its own warning.
        return data
    clips = data.clips(also=["content"])
    tested = (clips["split"] == "test").sum()
    clips = clips[clips["group"] == clips["video"]]
    for evidence, find in (("are named like", _by_name), ("show the same scene as", _by_picture)):
        pairs, share = find(clips)
        count = round(share * (clips["split"] == "test").sum()) if pairs else 0
        if count >= max(MIN_CLIPS, MIN_SHARE * tested):
            return data.noting(
                f"{SHARED}: {count} of {tested} test clips "
                f"{evidence} a training clip, as with {' and '.join(pairs[0])}. {REMEDY}"
            )
    return data


def _by_name(clips: pd.DataFrame) -> tuple[list[tuple[str, str]], float]:
    """Pair test clips with training clips, and give the share of them that have a partner."""
    names = clips["video"].map(_recording)
    # What nearly all of a label's clips are called, like class1_007, names the label.
    alike = names.groupby([clips["label"], names]).transform("size")
    names = names.where(alike < 0.9 * names.groupby(clips["label"]).transform("size"), "")
    training = clips["video"][(clips["split"] == "train") & (names != "")].groupby(names).first()
    partners = names[clips["split"] == "test"].map(training.to_dict())
    found = partners.dropna()
    return list(zip(clips["video"][found.index], found, strict=True)), partners.notna().mean()


def _recording(video: str) -> str:
    piece = PIECE.fullmatch(posixpath.splitext(posixpath.basename(video))[0])
    return piece[1] or piece[2] if piece else ""


def _by_picture(clips: pd.DataFrame) -> tuple[list[tuple[str, str]], float]:
    """Like `_by_name`, for a sample of the test clips."""
    test, training = (clips[clips["split"] == split] for split in ("test", "train"))
    if "content" not in clips or test.empty or training.empty:
        return [], 0.0
    test = test.iloc[:: len(test) // MAX_QUERIES + 1]
    likeness = _scenes(test) @ _scenes(training).T
    best, nearest = likeness.max(axis=1), training["video"].to_numpy()[likeness.argmax(axis=1)]
    found = np.argsort(-best)[: (best >= MIN_CORRELATION).sum()]
    return [(test["video"].iloc[n], nearest[n]) for n in found], len(found) / len(test)


def _scenes(clips: pd.DataFrame) -> NDArray[np.float32]:
    """Give unit vectors of the corners in each clip's mean frame.

    The mixed derivative drops what unrelated clips share: black bars, a horizon, a bright middle.
    """
    frames = mean_frames(clips).reshape(-1, SIDE, SIDE)
    corners = np.diff(np.diff(frames, axis=1), axis=2).reshape(len(frames), -1)
    sizes = np.linalg.norm(corners, axis=1, keepdims=True)
    return corners / np.where(sizes >= MIN_DETAIL * (SIDE - 1), sizes, np.inf).astype(np.float32)
