import numpy as np
import pandas as pd
import pytest

import vidcodex
from vidcodex.utils.files import read_json

pytestmark = pytest.mark.slow

LEARNED = ("model/*", "search.json", "concepts/concepts.json", "concepts/vocabulary.html")
FOR_THE_CURATOR = ("concepts/rows.csv", "concepts/phrases.csv")


def contents(project):
    files = (file for name in LEARNED + FOR_THE_CURATOR for file in project.glob(f"build/{name}"))
    found = {file.name: file.read_bytes() for file in files}
    return found | {"search.json": read_json(project / "build/search.json")["trials"]}


def test_scrambled_test_labels_and_explanations_change_nothing_but_the_measurement(
    tiny, tiny_trained
):
    clips = pd.read_parquet(tiny / "build/data/clips.parquet")
    table, rng = pd.read_csv(tiny / "data/annotations.csv"), np.random.default_rng(0)
    is_test = table["video"].isin(clips["video"][clips["split"] == "test"])
    tested = table[is_test].groupby("video")["label"].first()
    labels = dict(zip(tested.index, rng.permutation(tested), strict=True))
    table.loc[is_test, "label"] = table["video"].map(labels)
    others = rng.permutation(table["explanation"][is_test])
    table.loc[is_test, "explanation"] = [f"A zebra ate the bat. {text}" for text in others]
    table.to_csv(tiny / "data/annotations.csv", index=False)

    with (project := vidcodex.Project(tiny)).retraining() as stages:
        for stage in stages:
            project.reproduce(stage)

    assert "zebra" in (tiny / "build/phrases/lists.json").read_text()
    assert len(contents(tiny)) == 9
    assert contents(tiny) == contents(tiny_trained)
    before, after = (read_json(p / "reports/metrics.json") for p in (tiny_trained, tiny))
    assert after["model"] != before["model"]
