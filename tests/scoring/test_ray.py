"""The worker sees neither the bundle, nor `clips`, nor the cache."""

import json
import os
import subprocess
import sys

import numpy as np
import pytest

from cluster import ray_cluster
from footage import write_tinted

pytestmark = pytest.mark.slow

PROGRAM = """
import sys, pandas as pd, vidcodex
from pathlib import Path
from vidcodex.utils.files import file_hash
from vidcodex.ops.ray import data as ray_clips, object_store as ray_parcels
from vidcodex.pipeline import features

ray_parcels.PIECE_BYTES, ray_clips.BYTES_A_ROUND = 1000, int(sys.argv[3])
bundle = vidcodex.load_model(sys.argv[1])
inputs = ["clips", "gone.mp4", sys.argv[2], "file://" + sys.argv[2]]
print(bundle.score_to_file(inputs, "s.jsonl", window_s=0.5).provider)

features.extract = None  # Nothing is decoded here.
names = ["0.mp4", "1.mp4"]
footage = pd.DataFrame({"video": names, "clip_start_s": None, "clip_end_s": None})
footage["sha256"] = [file_hash(Path("clips", name)) for name in names]
for _ in range(2):
    graph, sampling = bundle.folder / "backbone.onnx", bundle.manifest.sampling
    features.write_features(Path("features"), footage, Path("clips"), graph, sampling)
    ray_clips.cluster = None  # The second time, all is cached.
"""


def test_a_cluster_gives_the_same_records_and_features_as_this_machine(
    bundle, clips, tmp_path, tmp_path_factory, monkeypatch
):
    from vidcodex.video.frames import Clip, read_frames

    monkeypatch.chdir(tmp_path)
    shared = write_tinted(tmp_path_factory.mktemp("shared") / "a.mp4", 1)
    (clips / "3.mp4").write_bytes(b"not a video")
    first_round = sum(path.stat().st_size for path in sorted(clips.iterdir())[:3]) - 1
    with ray_cluster(tmp_path, bundle.folder, cpus=1) as cluster:
        done = subprocess.run(
            [sys.executable, "-c", PROGRAM, bundle.folder, shared, str(first_round)],
            env=os.environ | cluster.env | {"VIDCODEX_CACHE": str(tmp_path / "cache")},
            capture_output=True,
            text=True,
        )
    assert done.stdout == "CPUExecutionProvider, under Ray Data\n", done.stderr
    assert done.returncode == 0, done.stderr

    local = bundle.score(["clips", "gone.mp4", shared, f"file://{shared}"], window_s=0.5)
    lines = (tmp_path / "s.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in lines] == [score.to_dict() for score in local]
    assert [score.status for score in local].count("ok") == 14
    frames = read_frames(Clip(clips / "1.mp4"), bundle.manifest.sampling)
    assert (np.load("features/00000.npy")[1] == bundle.backbone.features(frames)).all()
