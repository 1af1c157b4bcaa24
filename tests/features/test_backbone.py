import sys

import numpy as np
import pandas as pd
import pytest

import vidcodex
from factory import factory_rows
from helpers import command, counting_images, save_untrained, write_table, write_video
from projects import set_params
from vidcodex import InputError
from vidcodex.features.backbone import Backbone, in_fp16, runner
from vidcodex.features.shards import EXTRACTION, FeatureShards
from vidcodex.features.validate import KNOWN_GOOD, require_usable_backbone
from vidcodex.params import PRESETS, Sampling, VideoParams, preset_params
from vidcodex.pipeline.features import write_features
from vidcodex.utils.files import file_hash, read_json
from vidcodex.utils.onnx_runtime import open_graph
from vidcodex.video.frames import Frames

pytestmark = pytest.mark.slow


def export(name, folder, **params):
    from vidcodex.features.export import export_backbone

    export_backbone(VideoParams(backbone=str(name), **params), folder / "backbone.onnx")
    return folder / "backbone.onnx"


def export_untrained(name, folder, size, **params):
    return save_untrained(name, folder), export(folder, folder, size=size, **params)


def features_of(graph, images):
    return Backbone(graph).features(Frames(images, np.arange(len(images)), np.arange(3.0), None))


@pytest.mark.parametrize(("name", "size"), [("test_resnet", 64), ("test_vit", 160)])
def test_features_start_with_the_models_own_pooled_output(tmp_path, name, size):
    import torch

    model, graph = export_untrained(name, tmp_path, size)
    images = np.random.default_rng(0).integers(256, size=(2, size, size, 3), dtype=np.uint8)
    backbone = Backbone(graph)
    features = features_of(graph, images)

    pixels = (images / 255 - model.pretrained_cfg["mean"]) / model.pretrained_cfg["std"]
    model.reset_classifier(0)
    expected = model(torch.tensor(pixels).float().permute(0, 3, 1, 2)).detach().numpy()
    assert features.shape == (2, backbone.width)
    assert features[:, : backbone.streams.appearance] == pytest.approx(expected, abs=5e-3)


def test_the_cache_goes_by_content_segment_and_sampling(tmp_path):
    _, graph = export_untrained("test_resnet", tmp_path, 64)
    video = write_video(tmp_path / "a.mp4", counting_images(40))

    def features(name, start=None, end=None, **sampling):
        clip = {"video": name, "clip_start_s": start, "clip_end_s": end, "sha256": file_hash(video)}
        out = tmp_path / "features"
        write_features(out, pd.DataFrame([clip]), tmp_path, graph, Sampling(size=64, **sampling))
        return next(FeatureShards(out).batches(np.arange(1)))[0]

    first = features("a.mp4")
    assert (features("moved.mp4") == first).all()
    assert (features("a.mp4", 0, 1) != first).any()
    assert read_json(tmp_path / "features" / EXTRACTION)["durations_s"] == [1]
    assert len(features("a.mp4", frames=3)) == 3


def test_the_moments_say_where_each_channel_is(tmp_path):
    import torch

    model, graph = export_untrained("test_resnet", tmp_path, 96)
    images = np.random.default_rng(0).integers(256, size=(1, 96, 96, 3), dtype=np.uint8)
    pixels = (images / 255 - model.pretrained_cfg["mean"]) / model.pretrained_cfg["std"]
    grid = model.forward_features(torch.tensor(pixels).float().permute(0, 3, 1, 2))[0].detach()
    across = (grid[:, :, 2] - grid[:, :, 0]).sum(dim=1) / 9
    down = (grid[:, 2] - grid[:, 0]).sum(dim=1) / 9
    moments = features_of(graph, images)[0, len(grid) :]
    assert moments == pytest.approx(torch.cat([across, down]).numpy(), rel=2e-3, abs=1e-5)


def test_half_precision_is_refused_where_it_gives_other_features(tmp_path):
    _, graph = export_untrained("test_resnet", tmp_path, 64)
    single = runner(open_graph(graph))
    assert in_fp16(graph, lambda images: 1.05 * single(images), [64, 64, 3], device="cpu") is None


def test_the_papers_pooling_is_each_channels_maximum(tmp_path):
    import torch

    model, graph = export_untrained("test_resnet", tmp_path, 64, pooling="max")
    images = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8)
    pixels = (images / 255 - model.pretrained_cfg["mean"]) / model.pretrained_cfg["std"]
    grid = model.forward_features(torch.tensor(pixels).float().permute(0, 3, 1, 2)).detach()
    assert features_of(graph, images) == pytest.approx(grid.amax((2, 3)).numpy(), abs=5e-3)


@pytest.mark.parametrize("name", ["torchvision/resnet18", "shufflenet_v2_x0_5"])
def test_a_torchvision_model_gives_what_its_own_classifier_reads(tmp_path, monkeypatch, name):
    import torch
    from torchvision import models

    monkeypatch.setenv("TORCH_HOME", str(tmp_path))  # Random weights stand for the download.
    own_name = name.removeprefix("torchvision/")
    model, weights = models.get_model(own_name), models.get_model_weights(own_name)["DEFAULT"]
    model(torch.randn(8, 3, 64, 64))  # Gives the batch norms some statistics.
    (folder := tmp_path / "hub" / "checkpoints").mkdir(parents=True)
    torch.save(model.state_dict(), folder / weights.url.rpartition("/")[2])

    images = np.random.default_rng(0).integers(256, size=(2, 64, 64, 3), dtype=np.uint8)
    pixels = (images / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    model.fc = torch.nn.Identity()
    expected = model.eval()(torch.tensor(pixels).float().permute(0, 3, 1, 2)).detach().numpy()
    features = features_of(export(name, tmp_path, size=64), images)
    assert features[:, : expected.shape[1]] == pytest.approx(expected, rel=2e-3, abs=1e-5)


@pytest.mark.parametrize("name", ["resnet_nine", "torchvision/resnet_nine"])
def test_an_unknown_backbone_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"Cannot load the backbone '{name}'"):
        export(name, tmp_path)


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("pit_ti_224", 224, "loses where things are"),
        ("test_resnet", 32, "loses where things are"),
        ("pit_ti_distilled_224", 224, "2 tokens are not a square grid"),
    ],
)
def test_a_backbone_whose_features_would_be_wrong_is_refused_by_name(tmp_path, name, size, cause):
    with pytest.raises(InputError, match=f"Cannot use the backbone '{tmp_path}'.*{cause}"):
        export_untrained(name, tmp_path, size)


def test_check_and_a_run_find_a_backbone_that_cannot_load_before_any_stage(tmp_path):
    table = write_table(tmp_path / "t.csv", factory_rows(10))
    project = vidcodex.init(tmp_path / "p", annotations=table)
    save_untrained("test_resnet", project.folder / "mine")
    set_params(project.folder, {"video.backbone": "mine"})
    assert "backbone" not in repr(project.check())
    (project.folder / "mine/model.safetensors").write_text("cut off")
    assert "Cannot load the backbone" in project.check().obstacles[-1]
    assert "backbone" not in repr(project.check(text_only=True))
    with pytest.raises(InputError, match="Cannot load the backbone"):
        project.run()
    assert not project.layout.clips.exists()
    assert "Cannot load the backbone" in project.models().failure[1]


def test_init_refuses_a_backbone_that_cannot_load_and_leaves_no_project(tmp_path):
    table = write_table(tmp_path / "t.csv", factory_rows(10))
    with pytest.raises(InputError, match="Cannot load the backbone 'no_such_net'"):
        vidcodex.init(tmp_path / "p", annotations=table, params={"video.backbone": "no_such_net"})
    assert not (tmp_path / "p").exists()


def test_the_accurate_presets_second_backbone_is_refused_beside_an_image_model(
    tmp_path, monkeypatch
):
    """Both are known to be good, so only their pairing can send them to be loaded."""
    monkeypatch.setattr("vidcodex.features.validate._is_downloaded", lambda name: True)
    monkeypatch.setattr("vidcodex.features.encoders.load_backbone", (loaded := []).append)
    for values in ({}, PRESETS["fast"]):
        require_usable_backbone(preset_params("accurate", values).video, tmp_path)
    assert [params.backbone for params in loaded] == [PRESETS["fast"]["video.backbone"]]


def test_a_presets_backbone_is_checked_without_torch_once_it_is_here(tmp_path):
    presets = (preset_params(name).video for name in PRESETS)
    assert {n for p in presets for n in (p.backbone, p.second_backbone) if n} == set(KNOWN_GOOD)
    require_usable_backbone(VideoParams(), tmp_path)  # It may have to be downloaded.
    program = """
import pathlib, sys
from vidcodex.features.validate import VideoParams, require_usable_backbone
require_usable_backbone(VideoParams(), pathlib.Path())
print("torch" in sys.modules)
"""
    assert command(sys.executable, "-c", program).stdout == "False\n"
