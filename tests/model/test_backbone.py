import numpy as np
import pytest

from helpers import counting_images, save_untrained, write_video
from vidcodex import InputError
from vidcodex.files import file_hash
from vidcodex.params import Sampling, VideoParams
from vidcodex.video.backbone import Backbone
from vidcodex.video.cache import FeatureCache
from vidcodex.video.frames import Clip, Frames

pytestmark = pytest.mark.slow


def export(name, folder, **params):
    from vidcodex.model.backbone import export_backbone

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
    assert features[:, : backbone.appearance_width] == pytest.approx(expected, abs=5e-3)


def test_the_cache_goes_by_content_segment_and_sampling(tmp_path):
    _, graph = export_untrained("test_resnet", tmp_path, 64)
    video = write_video(tmp_path / "a.mp4", counting_images(40))
    cache, content = FeatureCache(graph, Sampling(size=64)), file_hash(video)
    first, _ = cache.features(Clip(video), content)
    assert (cache.features(Clip(tmp_path / "moved.mp4"), content)[0] == first).all()
    assert (cache.features(Clip(video, 0, 1), content)[0] != first).any()
    fewer = FeatureCache(graph, Sampling(size=64, frames=3))
    assert len(fewer.features(Clip(video), content)[0]) == 3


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
