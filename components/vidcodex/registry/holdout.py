"""Which of today's test clips are fair to a champion, and what became of its own test clips.

Each table has a row for a clip: its key, `sha256`, `group`, `split` and `label`.
"""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

TIMES = ["clip_start_s", "clip_end_s"]
IDENTITIES = ("sha256", "video")  # A video may be renamed, or encoded again.


def unseen(today: pd.DataFrame, then: pd.DataFrame) -> NDArray[np.bool_]:
    """Mark the test clips of `today` that have nothing in common with what was learned `then`."""
    learned = then[then["split"] != "test"]
    # A recording that is split by time is a group on both sides, so only its seconds count.
    whole_groups = set(learned["group"]) - set(today["group"][today["split"] != "test"])
    seen = today["group"].isin(whole_groups).to_numpy()
    for identity in IDENTITIES:
        seen = seen | _overlaps(today, learned, identity)
    return (today["split"] == "test").to_numpy() & ~seen


def fates(today: pd.DataFrame, then: pd.DataFrame) -> pd.DataFrame:
    """Give each test clip of `then` its `label`, and its label `now`, missing if it has gone."""
    tested = then[then["split"] == "test"]
    by_content, by_name = (
        tested[key].merge(today.drop_duplicates(key)[[*key, "label"]], how="left")["label"]
        for key in ([identity, *TIMES] for identity in IDENTITIES)
    )
    return pd.DataFrame({"label": tested["label"].to_numpy(), "now": by_content.fillna(by_name)})


def _overlaps(clips: pd.DataFrame, others: pd.DataFrame, identity: str) -> NDArray[np.bool_]:
    """Mark the clips that share a moment of a video with any of the others."""
    clips, others = (
        table[[identity, *TIMES]].fillna(dict(zip(TIMES, (0, np.inf), strict=True)))
        for table in (clips.reset_index(), others)
    )
    others = others.sort_values("clip_start_s")
    reached = others.groupby(identity)["clip_end_s"].cummax()
    # Of the others that start before a clip ends, the one that reaches furthest settles it.
    found = pd.merge_asof(
        clips.sort_values("clip_end_s").reset_index(),
        pd.DataFrame({identity: others[identity], "from": others[TIMES[0]], "to": reached}),
        left_on="clip_end_s",
        right_on="from",
        by=identity,
        allow_exact_matches=False,
    ).sort_values("index")
    return (found["to"] > found["clip_start_s"]).to_numpy()
