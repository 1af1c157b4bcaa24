"""Write reasons for an outside judge to read: python benchmarks/reasons.py PROJECT OUT

model.jsonl has the test clips' records. Two baselines keep its labels, and give as reasons what
people most often say of each label: commonest.jsonl has one for every clip, and as_many.jsonl has
as many for each clip as the model gives.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import vidcodex
from vidcodex.pipeline.prepare import labelled_clips
from vidcodex.scoring.records import Score, ShownConcept, write_scores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("out", type=Path)
    options = parser.parse_args()
    project = vidcodex.Project(options.project)
    layout, bundle = project.layout, vidcodex.load_model(project.layout.model)
    videos = labelled_clips(layout).query("split == 'test'")["video"]
    scores = bundle.score(layout.videos(project.params.data) / video for video in videos)

    def guessed(score: Score, count: int) -> Score:
        rates = bundle.manifest.rates[bundle.labels.index(str(score.label))]
        usual = (bundle.manifest.concepts[k] for k in np.argsort(-rates, kind="stable")[:count])
        shown = [ShownConcept(c.id, c.name, True, 0, 0, 0, 0, 0) for c in usual]
        return replace(score, concepts=shown)

    results = {
        "model": scores,
        "commonest": [guessed(score, 1) for score in scores],
        "as_many": [guessed(score, sum(c.present for c in score.concepts)) for score in scores],
    }
    options.out.mkdir(parents=True, exist_ok=True)
    for name, records in results.items():
        write_scores(records, options.out / f"{name}.jsonl", bundle.labels)


if __name__ == "__main__":
    main()
