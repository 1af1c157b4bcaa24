"""Score a run's bundle and the champion on a holdout that is fair to both, and apply the gates.

A table of clips has each one's key, `sha256`, `footage`, `group`, `split` and `label`.
"""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from vidcodex.concepts.entailment import Testimony
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.data.copies import family_of
from vidcodex.data.split import can_judge_reasons, split_rows
from vidcodex.data.split_file import content_id
from vidcodex.evaluation.metrics import Metrics, Truth, judge_reasons, reason_metrics
from vidcodex.features.shards import FeatureShards
from vidcodex.params import Params
from vidcodex.pipeline.concepts import read_testimony
from vidcodex.pipeline.features import write_features
from vidcodex.pipeline.layout import Layout
from vidcodex.pipeline.prepare import labelled_clips
from vidcodex.registry import gates
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.decision import Decisions
from vidcodex.scoring.manifest import BACKBONE
from vidcodex.utils.stats import rows_of

TIMES = ["clip_start_s", "clip_end_s"]
# A video may be renamed, remuxed or encoded again. Versions from 0.1.0 record no `footage`.
IDENTITIES = ("sha256", "footage", "video")


@dataclass(frozen=True)
class Champion:
    number: int
    bundle: Path
    clips: pd.DataFrame  # What `labelled_clips` gave when it was trained.
    losses: dict[str, float]


@dataclass(frozen=True)
class GateResult:
    passed: bool
    reason: str
    losses: dict[str, float] = field(default_factory=dict)


def compare(layout: Layout, params: Params, champion: Champion | None) -> GateResult:
    clips, features = labelled_clips(layout), FeatureShards(layout.features)
    bundle, tested = Bundle(layout.model), split_rows(clips, "test", features.readable)
    decided, _ = bundle.decide(features.batches(tested))
    answers = np.array(bundle.labels)[decided.labels]
    objections = gates.below_floors(answers, _labels(clips, tested), params.promotion)
    if not champion:
        notes = ["There was no champion.", *gates.missed_labels(answers, _labels(clips, tested))]
        return GateResult(not objections, " ".join(objections or notes))

    rival = Bundle(champion.bundle)
    # The champion could only fail on a new label, which would hide losses on the others.
    fair = unseen(clips, champion.clips, pd.read_parquet(layout.copies))
    fair &= clips["label"].isin(rival.labels).to_numpy()
    rows = tested[fair[tested]]
    lost_labels = set(rival.labels) - set(bundle.labels)
    was_tested, then = champion.clips["split"] == "test", champion.clips
    doubts = gates.needs_a_person(
        fates(clips, then[was_tested]), lost_labels, len(rows), params.promotion
    )
    changes, too_many = gates.relabelled(fates(clips, then[~was_tested]), params.promotion)
    if doubts:
        return GateResult(
            False, " ".join(["A person must decide.", *doubts, *changes, *objections])
        )

    testimony, described = (
        read_testimony(layout, params),
        Vocabulary.load(layout.concepts).described_labels,
    )
    clips = clips.assign(known=can_judge_reasons(clips, described=described))
    with _features_for(rival, champion.bundle, bundle, layout, params, rows) as (own, places):
        rows, places = rows[own.readable[places]], places[own.readable[places]]
        old = rival.decide(own.batches(places))[0]
    new, rules = rows_of(decided, tested.searchsorted(rows)), params.promotion
    pairs = (rival, old), (bundle, new)
    before, after = (_measure(*pair, clips, rows, testimony) for pair in pairs)
    if after["explained"] and not rival.manifest.concepts:
        right = (np.array(b.labels)[d.labels] == _labels(clips, rows) for b, d in pairs)
        rules = gates.allowing_for_first_reasons(rules, *right)
        changes.append(f"It gives reasons, and version {champion.number} gives none.")
    comparison = gates.Comparison(before, after, champion.losses)
    basis = f"Compared with version {champion.number} on {len(rows)} test clips"
    if objections := objections + gates.worse(comparison, rules):
        return GateResult(False, " ".join([f"{basis}.", *objections, *changes]))
    figures = ", ".join(map(comparison.figures, comparison.losses))
    reason = " ".join([f"{basis}, it passed: {figures}.", *changes])
    if too_many:
        return GateResult(False, f"A person must decide. {reason}")
    return GateResult(True, reason, comparison.losses)


@contextmanager
def _features_for(
    rival: Bundle,
    folder: Path,
    bundle: Bundle,
    layout: Layout,
    params: Params,
    rows: NDArray[np.intp],
) -> Iterator[tuple[FeatureShards, NDArray[np.intp]]]:
    """Give features as the champion sees clips, and where those of `rows` are in them."""
    old, new = rival.manifest, bundle.manifest
    if (old.graphs[BACKBONE], old.sampling) == (new.graphs[BACKBONE], new.sampling):
        yield FeatureShards(layout.features), rows
        return
    footage = pd.read_parquet(layout.footage).iloc[rows].reset_index(drop=True)
    with tempfile.TemporaryDirectory(dir=layout.features.parent) as scratch:
        videos = layout.videos(params.data)
        write_features(Path(scratch), footage, videos, folder / BACKBONE, old.sampling)
        yield FeatureShards(Path(scratch)), np.arange(len(rows))


def _labels(clips: pd.DataFrame, rows: NDArray[np.intp]) -> NDArray[np.str_]:
    return clips["label"].iloc[rows].to_numpy(str)


def _measure(
    bundle: Bundle,
    decisions: Decisions,
    clips: pd.DataFrame,
    rows: NDArray[np.intp],
    testimony: Testimony,
) -> Metrics:
    """Judge each model's reasons by their names alone, so that no vocabulary is favoured."""
    shown, names = decisions.shown_present, [concept.name for concept in bundle.manifest.concepts]
    borne_out = testimony.bears_out(rows, shown, names)
    known, explained = (clips[name].to_numpy()[rows] for name in ("known", "explained"))
    truth = Truth(decisions.labels, borne_out, known, borne_out, explained)
    judged = judge_reasons(shown, truth)
    return {
        "macro_f1": gates.macro_f1(np.array(bundle.labels)[decisions.labels], _labels(clips, rows)),
        "shown_precision": judged["precision"],
        "judged_clips": judged["clips"],
        "explained": float(decisions.shown.any(axis=1).mean()),
        **reason_metrics(shown, truth),
    }


def unseen(today: pd.DataFrame, then: pd.DataFrame, copies: pd.DataFrame) -> NDArray[np.bool_]:
    """Mark the test clips of `today` that have nothing in common with what was learned `then`."""
    learned = then[then["split"] != "test"]
    # A recording that is split by time is a group on both sides, so only its seconds count.
    whole_groups = set(learned["group"]) - set(today["group"][today["split"] != "test"])
    seen = today["group"].isin(whole_groups).to_numpy()
    for identity in then.columns.intersection(IDENTITIES):
        seen = seen | _overlaps(today, learned, identity)
    own, theirs = (
        family_of(t.assign(content=content_id(t["sha256"])), copies) for t in (today, learned)
    )
    seen = seen | own.isin(theirs.dropna()).to_numpy()
    return (today["split"] == "test").to_numpy() & ~seen


def fates(today: pd.DataFrame, then: pd.DataFrame) -> pd.DataFrame:
    """Give each clip of `then` its `label`, and its label `now`, missing if it has gone."""
    now = pd.Series(None, range(len(then)), dtype=object)
    for identity in (name for name in IDENTITIES if name in then):
        key = [identity, *TIMES]
        now = now.fillna(
            then[key].merge(today.drop_duplicates(key)[[*key, "label"]], how="left")["label"]
        )
    return pd.DataFrame({"label": then["label"].to_numpy(), "now": now})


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
