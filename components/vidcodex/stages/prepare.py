"""Read, clean and split the table. Only `evaluate` and the gates read the test labels' file."""

import json
import os

from vidcodex.dataset.annotations import CLIP_KEY, Annotations
from vidcodex.dataset.sample.generate import NO_LABEL
from vidcodex.dataset.sources import table_files
from vidcodex.dataset.sufficiency import require_usable
from vidcodex.dataset.usable import usable_annotations
from vidcodex.files import write_json
from vidcodex.params import SAMPLE, Params
from vidcodex.stages import FIXED
from vidcodex.stages.layout import Layout
from vidcodex.stages.sample import draw_sample
from vidcodex.stages.watch import watch


def run(layout: Layout, params: Params) -> None:
    data = read_data(layout, params, with_videos=True)
    require_usable(data)
    clips = data.clips()
    layout.rows.parent.mkdir(parents=True, exist_ok=True)
    data.ledger().to_parquet(layout.rows)
    is_test = clips["split"] == "test"
    clips[[*CLIP_KEY, "sha256"]].to_parquet(layout.footage)
    clips.drop(columns="sha256").assign(label=clips["label"].mask(is_test)).to_parquet(layout.clips)
    clips.loc[is_test, ["label"]].to_parquet(layout.test_labels)
    data.explanations().to_parquet(layout.explanations)

    table, videos = layout.table(params.data), layout.videos(params.data)
    watch(layout, table_files(table), [videos / name for name in clips["video"].unique()])
    write_json(layout.fixed, json.loads(os.environ.get(FIXED, "{}")))


def read_data(layout: Layout, params: Params, *, with_videos: bool) -> Annotations:
    if params.data.annotations == SAMPLE:
        params = params.updated({"data.ignore_labels": [NO_LABEL, *params.data.ignore_labels]})
        draw_sample(layout)
    videos = layout.videos(params.data) if with_videos else None
    return usable_annotations(layout.table(params.data), videos, params.data, memo=layout.hashes)
