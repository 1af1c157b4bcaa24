"""Split tables as a project's runs do, one after another, and train nothing."""

import pandas as pd

from vidcodex.data.split_file import read_splits, write_splits
from vidcodex.data.validate import usable_annotations
from vidcodex.params import DataParams


def table(videos, *, labels="ab", **columns):
    labelled = [labels[n % len(labels)] for n in range(len(videos))]
    return pd.DataFrame({"video": videos, "label": labelled, "explanation": "why", **columns})


def run(folder, rows, *, videos=None, **params):
    path = folder / "splits.csv"
    recorded = read_splits(path) if path.exists() else None
    data = usable_annotations(rows, videos, DataParams(**params), recorded=recorded)
    write_splits(path, data.splits)
    return data


def splits(data):
    return dict(zip(data.rows["video"], data.rows["split"], strict=True))


def in_test(data):
    return {video for video, split in splits(data).items() if split == "test"}
