import numpy as np
import pytest

from helpers import counting_images, write_video
from vidcodex import InputError
from vidcodex.files import file_hash
from vidcodex.params import Sampling
from vidcodex.video.backbone import Backbone
from vidcodex.video.cache import FeatureCache
from vidcodex.video.frames import Clip, Frames

pytestmark = pytest.mark.slow


def export_untrained(name, folder, size):
    """Export a timm model with random weights, from a folder, so that nothing is downloaded."""
    import timm
    from timm.models._hub import save_for_hf

    from vidcodex.model.backbone import export_backbone

    model = timm.create_model(name).eval()
    save_for_hf(model, folder, safe_serialization=True)
    export_backbone(str(folder), folder / "backbone.onnx", size=size)
    return model, folder / "backbone.onnx"


@pytest.mark.parametrize(("name", "size"), [("test_resnet", 64), ("test_vit", 160)])
def test_features_start_with_the_models_own_pooled_output(tmp_path, name, size):
    import torch

    model, graph = export_untrained(name, tmp_path, size)
    images = np.random.default_rng(0).integers(256, size=(2, size, size, 3), dtype=np.uint8)
    backbone = Backbone(graph)
    features = backbone.features(Frames(images, np.array([0, 1]), np.arange(3.0), None))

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


def test_an_unknown_backbone_is_named(tmp_path):
    from vidcodex.model.backbone import export_backbone

    with pytest.raises(InputError, match="Cannot load the backbone 'resnet_nine'"):
        export_backbone("resnet_nine", tmp_path / "b.onnx", size=64)
