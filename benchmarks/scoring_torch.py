"""Hold a bundle against torch on the test clips: python benchmarks/scoring_torch.py PROJECT

A project keeps no torch model, so this trains it again from the same seed. It reads no test label.
"""

import sys
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
import torch

import vidcodex
from vidcodex.data.footage import clips_at
from vidcodex.features.encoders import ClipEncoder, load_backbone
from vidcodex.pipeline import train
from vidcodex.scoring.inputs import Job
from vidcodex.video.frames import read_frames


def main() -> None:
    project = vidcodex.Project(Path(sys.argv[1]))
    layout, params, video = project.layout, project.params, project.params.video
    with mock.patch.object(train, "export_bundle") as export:
        train.train(layout, params)
    detector = export.call_args.args[0].eval()
    encoder = load_backbone(video)

    bundle, table = vidcodex.load_model(layout.model), pd.read_parquet(layout.clips)
    matches, gaps = [], []
    for clip in clips_at(table[table["split"] == "test"], layout.videos(params.data)):
        score, frames = bundle.score_job(Job("", clip)), read_frames(clip, video)
        with torch.no_grad():
            images = torch.tensor(frames.images[frames.samples])
            features = (
                encoder(images[None])[0] if isinstance(encoder, ClipEncoder) else encoder(images)
            )
            logits = detector.network.classifier(detector(features[None])[0])[0][0]
        matches.append(score.label == bundle.labels[logits.argmax()])
        gaps.append(np.abs(logits.softmax(0).numpy() - list(score.probabilities.values())).max())
    sys.stdout.write(
        f"{sum(matches)} of {len(matches)} labels match. Probabilities differ by {max(gaps):.1g}.\n"
    )
    sys.exit(not all(matches))


if __name__ == "__main__":
    main()
