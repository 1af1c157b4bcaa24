"""A small real bundle that tells red clips from blue, and the torch model that it came from."""

import shutil
from types import SimpleNamespace

import numpy as np
import pytest

from footage import write_tinted

LABELS = ["=red", "blue"]


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    import torch

    from helpers import save_untrained
    from toys import examples_of, train, untrained_localizer
    from vidcodex.features.backbone import Backbone
    from vidcodex.features.encoders import load_backbone
    from vidcodex.features.export import export_backbone
    from vidcodex.features.shards import FeatureShards, write_shards
    from vidcodex.model.export import ConceptDetector, concept_entries, export_bundle
    from vidcodex.model.network import classifier_of
    from vidcodex.model.novelty import Novelty
    from vidcodex.model.pca import FeaturePCA
    from vidcodex.params import Columns, VideoParams
    from vidcodex.scoring.decision import ReasonCalibration
    from vidcodex.scoring.manifest import Training
    from vidcodex.video.frames import Clip, read_frames

    root = tmp_path_factory.mktemp("trained")
    torch.manual_seed(0)
    save_untrained("test_resnet", root)
    params = VideoParams(backbone=str(root), size=64, frames=4)
    export_backbone(params, root / "backbone.onnx")
    backbone, labels = Backbone(root / "backbone.onnx", device="cpu"), np.arange(60) % 2
    clips = (Clip(write_tinted(root / "clip.mp4", seed).read_bytes()) for seed in range(60))
    features = [backbone.features(read_frames(clip, params)) for clip in clips]
    write_shards(root / "features", features, shape=features[0].shape, streams=backbone.streams)
    shards, rows = FeatureShards(root / "features"), np.arange(60)

    pca = FeaturePCA.fit(shards, rows)
    examples = examples_of(pca.transform(shards), labels, np.eye(2)[labels])
    network, looks = train(examples), shards.mean_appearance(rows)
    novelty = Novelty(looks[:30])
    novelty.limit = 1.01 * float(novelty(torch.tensor(looks[30:])[:, None]).max())
    detector = ConceptDetector(pca, network, untrained_localizer(shards, examples), novelty)
    concepts = [
        SimpleNamespace(id=name, name=f"+it is {name}", position=0.5) for name in ("warm", "cold")
    ]
    export_bundle(
        detector,
        root / "model",
        backbone=root / "backbone.onnx",
        examples=next(shards.batches(rows)),
        labels=LABELS,
        concepts=concept_entries(concepts, classifier_of(network, examples), examples.mentions),
        calibration=ReasonCalibration(weights=(1, 0, 0), offsets=[0, 0], checked=True),
        sampling=params.sampling,
        training=Training(longest_clip_s=0.8, precision="single"),
        columns=Columns(),
        provenance={},
    )
    return SimpleNamespace(folder=root / "model", encoder=load_backbone(params), detector=detector)


@pytest.fixture(scope="session")
def bundle(trained):
    from vidcodex.scoring.bundle import Bundle

    return Bundle(trained.folder, device="cpu")


@pytest.fixture
def copy(trained, tmp_path):
    """The bundle's folder, for a test to change."""
    return shutil.copytree(trained.folder, tmp_path / "model")


@pytest.fixture
def clips(tmp_path):
    """Six new clips: 0.mp4 is red, 1.mp4 is blue, and so on."""
    (folder := tmp_path / "clips").mkdir()
    for number in range(6):
        write_tinted(folder / f"{number}.mp4", 100 + number)
    return folder
