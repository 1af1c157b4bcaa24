"""Give each clip its split. No footage may be on both sides of the test split, now or over time.

A clip has a claim to a side: from splits.csv, or from the table's marks. Claims spread to its
copies, its recording and its group. Where two meet, the weaker one's clip is left out. What has no
claim is drawn by label. Entries whose clips have gone take part too, since footage may come back.

The steps add these columns to one table of clips:

    entry, is_here       its row of splits.csv or -1, and whether the table still has it
    was, was_marked      that row's split, and the table's mark at the time
    marked, group_mark   today's mark on the clip itself, and on any clip of its group
    family, recording    what copies share, and what segments of one video share
    block                its stretch of a recording that is split by time; else `whole_recording`
    side, claim, moved   train or test, how strong that is, and whether a new mark changed it
    conflict, twin       the column by which it lost, and the clip that it lost to
    unit                 what all clips that must stay together share
"""

from dataclasses import replace
from enum import IntEnum

import numpy as np
import pandas as pd

from vidcodex.data.annotations import SPLITS, Annotations
from vidcodex.data.blocks import GAP_SHARE, MIN_RECORDINGS, block_length, in_gaps
from vidcodex.data.copies import family_of
from vidcodex.data.folds import assign_folds, can_spare_validation
from vidcodex.data.split_file import AFRESH, COLUMNS, NAME, match_entries, short_name, times_of
from vidcodex.data.stratify import draw
from vidcodex.params import DataParams
from vidcodex.utils.files import value_hash
from vidcodex.utils.stats import components

CONFLICTS = {  # By the column that two clips share.
    "family": "{video} is the same footage as {twin}, which is in another split",
    "whole_recording": "{video} is also a recording of the {twin_side} split",
    "group": "its group, {group}, is in the {twin_side} split, which it cannot join. " + AFRESH,
}


class Claim(IntEnum):
    """How strong a clip's claim is."""

    NONE = 0
    INHERITED = 1
    MARKED = 2  # A new clip that the table marks.
    RECORDED = 3
    INSISTED = 4  # A recorded clip that the table marks itself.


def assign_splits(
    data: Annotations, params: DataParams, recorded: pd.DataFrame, copies: pd.DataFrame
) -> Annotations:
    """Give the rows their `split`, `unit` and `fold`, and the result the new splits.csv.

    Args:
        data: Its rows have the columns of `marked_splits`, and `content` if videos were opened.
        params: The shares, and the length of a block.
        recorded: What splits.csv holds.
        copies: From `find_copies`.
    """
    if data.rows.empty:
        return data.assign(unit=0, fold=0)
    clips = _with_entries(data, recorded, copies)
    clips = _with_blocks(
        clips, data.block_s, of_all=bool(params.block_s or block_length(data.rows))
    )
    clips = _spread(_with_claims(clips, params.test_share))
    kept = clips[clips["is_here"] & (clips["conflict"] == "")]
    kept = kept.assign(unit=_units(kept))
    clips.loc[kept.index, "split"] = kept["split"] = _draw(kept, params)

    # The test clips that have gone keep their gaps too.
    held = clips["split"].where(clips.index.isin(kept.index) | (clips["side"] == "test"))
    in_gap = in_gaps(clips, held.mask(clips["side"] == "test", "test").map(SPLITS.index, "ignore"))
    used = kept[~in_gap[kept.index]]
    clips = clips.assign(in_gap=in_gap, unit=used["unit"], fold=assign_folds(used))
    return replace(_applied(data, clips), splits=_entries(clips, recorded), copies=copies)


def _with_entries(data: Annotations, recorded: pd.DataFrame, copies: pd.DataFrame) -> pd.DataFrame:
    """Give today's clips, with what `was` recorded of each, and then the entries that have none."""
    today = data.clips(also=["marked", "group_mark", "content", "footage"])
    today = today.assign(
        group=today["group"].mask(today["group"] == today["video"], ""),
        content=today.get("content", ""),
        recording=today.get("footage", today["video"]),
    )
    today, entries = (
        table.assign(family=family_of(table, copies))
        for table in (today, recorded.reset_index(drop=True))
    )
    today["entry"] = match_entries(today, entries)
    was = entries.reindex(today["entry"]).set_axis(today.index)
    today = today.assign(
        was=was["split"].fillna(""),
        was_marked=was["marked"].fillna(""),
        block_s=was["block_s"],
        # Only a run that opens the videos can tell afresh.
        copy_of=was["copy_of"].fillna("").where(today["content"] == "", ""),
        is_here=True,
        content=today["content"].mask(today["content"] == "", was["content"]).fillna(""),
    )
    gone = entries.drop(today["entry"], errors="ignore")
    by_content, by_name = (
        gone[key].map(today[today[key] != ""].groupby(key)["recording"].first()).astype(str)
        for key in ("content", "video")
    )
    gone = gone.assign(
        recording=by_content.fillna(by_name),
        was=gone["split"],
        marked="",
        copy_of="",
        was_marked="",
        group_mark="",
        is_here=False,
        entry=gone.index,
    )
    return pd.concat([today, gone], ignore_index=True)


def _with_blocks(clips: pd.DataFrame, block_s: float | None, *, of_all: bool) -> pd.DataFrame:
    """A recording that has been split by time stays so, however many others come."""
    was_cut = clips["block_s"].notna().groupby(clips["recording"]).transform("any").eq(True)
    is_cut = (clips["group"] == "") & (was_cut | of_all) & bool(block_s)
    block = (clips["clip_start_s"].fillna(0) // (block_s or 1)).where(is_cut)
    held_out = clips["group_mark"].replace("train", "")
    return clips.assign(
        block_s=pd.Series(block_s, clips.index, dtype=float).where(is_cut),
        block_number=block,
        # A segment that the table holds out takes no others with it.
        block=(clips["recording"] + " " + block.astype(str) + held_out).where(is_cut),
        whole_recording=clips["recording"].mask(is_cut),
    )


def _with_claims(clips: pd.DataFrame, test_share: float) -> pd.DataFrame:
    """Add each clip's `side`, the strength of its `claim`, and whether it has `moved`."""
    was, own, shared = (clips[c].replace("val", "train") for c in ("was", "marked", "group_mark"))
    shared = shared.mask(_marks_that_give_way(clips, test_share), "")
    is_new_mark = (own != "") & (clips["marked"] != clips["was_marked"])
    insists = (was != "") & ((own == was) | is_new_mark)
    cases, is_copy = [insists, was != "", shared != ""], clips["copy_of"] != ""
    return clips.assign(
        side=np.select(cases, [own, was, shared], ""),
        claim=np.select(cases, [Claim.INSISTED, Claim.RECORDED, Claim.MARKED], Claim.NONE),
        moved=insists & (own != was),
        conflict=np.where(is_copy, "family", ""),
        twin=clips["copy_of"],
        twin_side="",
    )


def _marks_that_give_way(clips: pd.DataFrame, test_share: float) -> pd.Series:
    """Mark the clips that may be drawn for test though marked train, for want of any others."""
    here = clips[clips["is_here"]]
    tested = here[here["was"] == "test"]
    has_other_tests = not tested.empty and tested["was_marked"].ne("train").all()
    if has_other_tests or here["group_mark"].eq("test").any():
        return pd.Series(False, clips.index)
    unmarked = here["group_mark"].eq("").groupby(here["label"]).mean()
    return clips["group_mark"].eq("train") & (clips["label"].map(unmarked) < test_share)


def _spread(clips: pd.DataFrame) -> pd.DataFrame:
    """Pass claims on until none is new, and name each loser's `conflict` and its `twin`."""
    while True:
        unclaimed = clips["side"].eq("").sum()
        for column in (*CONFLICTS, "block"):
            live = clips[clips[column].notna() & clips[column].ne("") & clips["conflict"].eq("")]
            # Of equals, test clips that have been used stay. So do training clips that are new.
            rank = 2 * live["claim"] + (
                (live["side"] == "test") == (live["claim"] >= Claim.RECORDED)
            )
            winner = live.loc[rank.groupby(live[column]).transform("idxmax")].set_axis(live.index)
            heirs = live.index[(live["side"] == "") & (winner["side"] != "")]
            clips.loc[heirs, "side"] = winner["side"][heirs]
            clips.loc[heirs, "claim"] = Claim.INHERITED
            if column in CONFLICTS:  # Within a block, the gaps keep the sides apart.
                losers = live.index[(live["side"] != "") & (live["side"] != winner["side"])]
                clips.loc[losers, "conflict"] = column
                clips.loc[losers, ["twin", "twin_side"]] = winner.loc[
                    losers, ["video", "side"]
                ].to_numpy()
        if clips["side"].eq("").sum() == unclaimed:
            return clips


def _units(clips: pd.DataFrame) -> pd.Series:
    """Number the sets of clips that must stay together, in an order that looks random.

    That order depends on no folder or ending, and is the same whether or not videos were opened.
    """
    ties = clips[list(CONFLICTS)].replace("", np.nan).assign(block=clips["block"] + clips["side"])
    pairs: list[tuple[int, int]] = []
    for _, shared in ties.reset_index(drop=True).items():
        places = shared.dropna().index.to_series()
        pairs += places.groupby(shared).transform("first").items()
    units = components(pairs, len(clips))
    names = clips["group"].mask(clips["group"] == "", clips["video"].map(short_name))
    hashes = map(value_hash, names, clips["block_number"].fillna(0), strict=True)
    lots = pd.Series([int(digest[:15], 16) for digest in hashes], clips.index)
    return lots.groupby([lots.groupby(units).transform("min"), units]).ngroup()


def _draw(clips: pd.DataFrame, params: DataParams) -> pd.Series:
    """Fill the test split from the clips that have no claim, and then the validation split."""
    is_test, marks = clips["side"] == "test", clips["group_mark"]
    is_val = ~is_test & clips["unit"].isin(clips["unit"][(marks == "val") & ~is_test])
    # Where the user chooses every test clip, none is added.
    if not marks.eq("test").any() or (clips["was"].eq("test") & marks.ne("test")).any():
        is_test = draw(clips, held=is_test, free=clips["side"] == "", share=params.test_share)
    if not is_val.any() and can_spare_validation(clips, params.val_share):
        before = ~is_test & clips["unit"].isin(clips["unit"][clips["was"].eq("val") & ~is_test])
        free = ~is_test & (clips["was"].eq("") | ~before.any())
        is_val = draw(clips, held=before, free=free, share=params.val_share)
    return pd.Series(np.select([is_test, is_val], ["test", "val"], "train"), clips.index)


def _entries(clips: pd.DataFrame, recorded: pd.DataFrame) -> pd.DataFrame:
    """Give the new splits.csv. An entry goes only when a clip of the same content takes it over."""
    placed = clips[clips["is_here"] & (clips["conflict"] == "")]
    old = recorded.reset_index(drop=True)
    now = placed[placed["entry"] >= 0].set_index("entry")
    successor = (now["content"] + times_of(now)).reindex(old.index)
    is_taken = successor.notna() & (
        old["content"].eq("") | successor.eq(old["content"] + times_of(old))
    )
    lost = clips[clips["is_here"] & (clips["conflict"] == "family") & (clips["entry"] >= 0)]
    old.loc[lost["entry"], "copy_of"] = lost["twin"].to_numpy()
    return pd.concat([placed[COLUMNS], old[~is_taken]], ignore_index=True)


def _applied(data: Annotations, clips: pd.DataFrame) -> Annotations:
    """Give the rows what was decided of their clips, and say what the user would not expect."""
    columns = ["split", "unit", "fold", "was", "moved", "conflict", "twin", "twin_side", "in_gap"]
    clips = clips.assign(
        has_copy=clips["family"][clips["unit"].notna()].dropna().duplicated(keep=False)
    )
    columns.append("has_copy")
    data = data.assign(**clips[columns].iloc[data.clip_numbers()].set_axis(data.rows.index))
    for column, reason in CONFLICTS.items():
        data = data.without(data.rows["conflict"] == column, reason, intended=column == "family")
    if data.block_s and clips["block_s"].notna().any():
        gap, lost = GAP_SHARE * data.block_s, data.rows["in_gap"]
        data = data.without(
            lost, f"it is within {gap:g} s of a clip in another split", intended=True
        )
        data = data.noting(
            f"Recordings are split by time: as marked, or else in blocks of {data.block_s:g} s, "
            f"with gaps of {gap:g} s that leave out {lost.sum()} rows. So test clips share "
            "recordings with training clips, and the figures may not hold for a new recording. "
            f"From {MIN_RECORDINGS} recordings on, each new one stays in one split, unless "
            "data.block_s is set."
        )
    kept = "the same footage has several names. All are kept, and share a split."
    data = data.noting(kept, at=data.rows["has_copy"].eq(True))
    moved, is_test = data.rows["moved"], data.rows["split"] == "test"
    data = data.noting(
        "it was trained on, and is a test clip from now on, as marked.", at=moved & is_test
    ).noting("it was a test clip, and is no longer one, as marked.", at=moved & ~is_test)
    overruled = is_test & (data.rows["marked"] == "train")
    if 2 * overruled.sum() < is_test.sum():  # Otherwise the table marks no test clips at all.
        remedy = f"To train on it, change its split in {NAME}."
        data = data.noting(f"it is marked train, but is a test clip. {remedy}", at=overruled)
    return data.assign(unit=data.rows["unit"].astype(int), fold=data.rows["fold"].astype(int))
