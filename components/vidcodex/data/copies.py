"""Which clips are the same footage under other names: exact copies, and near-duplicates."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.data.annotations import Annotations
from vidcodex.data.clean import without_rare_labels
from vidcodex.data.footage import clips_at
from vidcodex.data.split_file import times_of
from vidcodex.errors import VideoError
from vidcodex.utils.cache import FEATURES, memoize_texts
from vidcodex.utils.files import value_hash
from vidcodex.utils.parallel import map_on_cores
from vidcodex.utils.progress import track
from vidcodex.utils.stats import components
from vidcodex.video.fingerprint import SIDE, Fingerprint, fingerprint
from vidcodex.video.sources import version_of

VERSION = 2  # Of the fingerprints and their matching, in the cache's keys.
IDENTITY = ["content", "clip_start_s", "clip_end_s"]


def without_disputed_copies(data: Annotations) -> Annotations:
    """Leave out the clips whose very frames have another label under another name."""
    same = data.rows.groupby(["footage", "clip_start_s", "clip_end_s"], dropna=False)
    first, last = (same["video"].transform(end) for end in ("min", "max"))
    data = data.assign(twin=first.mask(data.rows["video"] == first, last))
    disputed = same["label"].transform("nunique") > 1
    reason = "{video} is the same footage as {twin}, under another label. A clip can have only one"
    data = data.without(disputed, reason)
    return without_rare_labels(data)


def no_copies() -> pd.DataFrame:
    return pd.DataFrame(columns=[*IDENTITY, "family"]).astype({"content": str, "family": int})


def find_copies(data: Annotations, recorded: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """Give the columns of IDENTITY, and a `family` number that copies share.

    The clips that are `recorded` take part even if they have gone, while the cache remembers them.
    """
    if data.rows.empty:
        return no_copies()
    here = data.clips(also=["content", "footage", "version", "duration_s"])
    clips = pd.concat([here, recorded.loc[recorded["content"] != "", IDENTITY]], ignore_index=True)
    clips = clips.set_index(clips["content"] + times_of(clips))
    clips = clips[~clips.index.duplicated()].sort_index()
    clips["footage"] = clips["footage"].fillna(clips["content"])
    exact = pd.Series(range(len(clips))).groupby((clips["footage"] + times_of(clips)).to_numpy())
    pairs = [*enumerate(exact.transform("first")), *_near_pairs(clips, folder)]
    return clips[IDENTITY].reset_index(drop=True).assign(family=components(pairs, len(clips)))


def family_of(clips: pd.DataFrame, copies: pd.DataFrame) -> pd.Series:
    """Look clips up in what `find_copies` gave. One that is not there gets NaN."""
    families = copies["family"].set_axis(copies["content"] + times_of(copies))
    return (clips["content"] + times_of(clips)).map(families)


def mean_frames(clips: pd.DataFrame) -> NDArray[np.float32]:
    """Average the fingerprints that `find_copies` took. A clip that has none gets a blank frame."""
    version = [VERSION, FEATURES.resolve()]

    def average(keys: list[str]) -> Iterator[bytes | None]:
        for stored in memoize_texts(lambda k: [None] * len(k), keys, key=["fingerprint", version]):
            frames = Fingerprint.from_bytes(stored).frames if stored else None
            yield None if frames is None else frames.mean(axis=0).astype(np.uint8).tobytes()

    found = memoize_texts(average, list(clips["content"] + times_of(clips)), key=["mean", version])
    stacked = np.frombuffer(b"".join(frame or bytes(SIDE**2) for frame in found), np.uint8)
    return stacked.reshape(-1, SIDE**2).astype(np.float32)


def _near_pairs(clips: pd.DataFrame, folder: Path) -> list[tuple[int, int]]:
    """A run that has no new clip finds the pairs in the cache, and loads no fingerprint."""
    version, pairs = [VERSION, FEATURES.resolve()], list[tuple[int, int]]()

    def take(key: str) -> bytes | None:
        clip = clips.loc[key]
        with suppress(VideoError):  # The features will fail too, and say why.
            (place,) = clips_at(clips.loc[[key]], folder)
            found = fingerprint(place, clip["duration_s"])
            return (
                found.to_bytes() if version_of(folder / clip["video"]) == clip["version"] else None
            )
        return None

    def take_all(keys: list[str]) -> Iterator[bytes | None]:
        here = [key for key in keys if is_here[key]]
        taken = track(map_on_cores(take, here), "Looking for copies", total=len(here))
        return (next(taken) if is_here[key] else None for key in keys)

    def search(_: list[str]) -> list[bytes | None]:
        from vidcodex.data.near_duplicates import near_duplicates

        found = memoize_texts(take_all, list(clips.index), key=["fingerprint", version])
        taken = {n: Fingerprint.from_bytes(stored) for n, stored in enumerate(found) if stored}
        numbers = list(taken)
        if numbers:
            near = near_duplicates(list(taken.values()), list(clips["footage"].iloc[numbers]))
            pairs.extend((numbers[a], numbers[b]) for a, b in near)
        is_whole = is_here.sum() == is_here.iloc[numbers].sum()
        return [json.dumps(pairs).encode() if is_whole else None]

    is_here = clips["video"].notna()
    (known,) = memoize_texts(search, [value_hash(list(clips.index))], key=["copies", version])
    return json.loads(known) if known else pairs
