"""CoDEX step 1: tidy the table's values, and leave out the rows that cannot be used."""

from pathlib import Path

from vidcodex.data.annotations import CLIP_KEY, Annotations
from vidcodex.data.clip_keys import with_times, with_video_paths
from vidcodex.data.folders import read_source
from vidcodex.data.formats import Source
from vidcodex.data.spelling import fold, is_placeholder, one_spelling
from vidcodex.data.split import marked_splits
from vidcodex.errors import InputError
from vidcodex.params import DataParams

MIN_CLIPS_PER_LABEL = 3
MAX_EXPLANATION_LENGTH = 5_000
MAX_LABELS = 500


def read_annotations(
    table: Source, params: DataParams, *, videos: Path | None = None, block_s: float | None = None
) -> Annotations:
    """Read and clean a table. No video is opened, but names are looked up in `videos`.

    `block_s` is that of a project's earlier runs, if they split recordings by time.
    """
    data = read_source(table, params.columns, videos=videos)
    data = with_times(with_video_paths(data, videos))
    # Before any more rows go, since the one that marks a group as test may be among them.
    data = marked_splits(data, params.block_s or block_s)
    data = _with_labels(_with_explanations(data), ignored=params.ignore_labels)
    data = without_rare_labels(_keep_majority_labels(_without_repeats(data)))
    if (labels := data.rows["label"].nunique()) > MAX_LABELS:
        raise InputError(
            f"The table has {labels} labels, and the limit is {MAX_LABELS}. "
            f"Is '{params.columns.label}' the right column?"
        )
    return data


def without_rare_labels(data: Annotations) -> Annotations:
    clips = data.clip_numbers().groupby(data.rows["label"]).transform("nunique")
    reason = f"the label '{{label}}' has fewer than {MIN_CLIPS_PER_LABEL} clips"
    return data.without(clips < MIN_CLIPS_PER_LABEL, reason)


def _with_explanations(data: Annotations) -> Annotations:
    too_long = data.rows["explanation"].map(len) > MAX_EXPLANATION_LENGTH
    data = data.without(too_long, f"its explanation is over {MAX_EXPLANATION_LENGTH} characters")
    texts = data.rows["explanation"]
    return data.assign(explanation=texts.mask(texts.map(is_placeholder).astype(bool), ""))


def _with_labels(data: Annotations, *, ignored: list[str]) -> Annotations:
    untouched = (data.rows["label"] == "") & (data.rows["explanation"] == "")
    data = data.without(untouched, "it has no label", intended=True)  # Nobody has got to it yet.
    data = data.without(data.rows["label"] == "", "it has no label")
    data = data.assign(label=one_spelling(data.rows["label"]))
    unwanted = [name for name in data.rows["label"].unique() if fold(name) in map(fold, ignored)]
    reason = "the label '{label}' is in data.ignore_labels"
    return data.without(data.rows["label"].isin(unwanted), reason, intended=True)


def _without_repeats(data: Annotations) -> Annotations:
    """An export often holds all earlier weeks' rows too, which would then vote twice."""
    if data.rows["table"].nunique() < 2:
        return data
    alike = data.rows.groupby([*CLIP_KEY, "label", "explanation"], dropna=False)
    data = data.assign(first=alike["table"].transform("first"))
    # Without their words, two annotators who agree would look like one.
    repeated = (data.rows["table"] != data.rows["first"]) & (data.rows["explanation"] != "")
    return data.without(repeated, "it repeats a row of {first}", intended=True)


def _keep_majority_labels(data: Annotations) -> Annotations:
    clip, label = data.clip_numbers(), data.rows["label"]
    votes = label.groupby([clip, label]).transform("size")
    leads = votes == votes.groupby(clip).transform("max")
    tied = label.where(leads).groupby(clip).transform("nunique") > 1
    data = data.without(tied, "the rows of {video} tie on its label, and a clip can have only one")
    outvoted = "most rows of {video} give another label than '{label}'"
    return data.without(~leads[~tied], outvoted, intended=True)  # Its clip stays.
