"""One contract for every kind of backbone. Expected values come from each library's own calls."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from helpers import save_untrained
from tiny_backbones import MEAN, SIZE, STD, save_transformer
from vidcodex import InputError
from vidcodex.features.backbone import Backbone, in_fp16, runner
from vidcodex.features.encoders import load_backbone
from vidcodex.features.export import export_backbone
from vidcodex.features.text_tower import PhraseEmbeddings, embed_phrases
from vidcodex.params import VideoParams
from vidcodex.utils.onnx_runtime import open_graph
from vidcodex.video.frames import Frames

pytestmark = pytest.mark.slow

FRAMES = 8
CLIPS = np.random.default_rng(0).integers(256, size=(2, FRAMES, SIZE, SIZE, 3), dtype=np.uint8)
TEXTS = ["the batter swings and misses the pitch", "a ball", "the catcher throws"]


def pixels_of(images, mean=MEAN, std=STD):
    return torch.tensor((images / 255 - mean) / std).float().permute(0, 3, 1, 2)


def features_of(graph, images):
    return Backbone(graph).features(Frames(images, np.arange(len(images)), np.arange(3.0), None))


def cosines(found, expected):
    return torch.cosine_similarity(torch.tensor(found).float(), expected, dim=-1)


@torch.no_grad()
def own_outputs(kind, model, clip):
    """Give the clip's mean appearance, and its mean embedding if it has one."""
    if kind.startswith("test_"):
        model.reset_classifier(0)
        config = model.pretrained_cfg
        return model(pixels_of(clip, config["mean"], config["std"])).mean(0), None
    seen = pixels_of(clip[1::2])
    if kind == "videomae":
        return model(seen[None]).last_hidden_state[0].mean(0), None
    if kind == "xclip":
        embedding = model.get_video_features(seen[None]).pooler_output[0]
        return model.vision_model(seen).pooler_output.mean(0), embedding
    embedding = model.get_image_features(pixels_of(clip)).pooler_output.mean(0)
    return model.vision_model(pixels_of(clip)).pooler_output.mean(0), embedding


@pytest.fixture(scope="module", params=["test_resnet", "xclip", "clip", "siglip", "videomae"])
def saved(request, tmp_path_factory):
    kind, folder = request.param, tmp_path_factory.mktemp("backbone")
    model = (save_untrained if kind.startswith("test_") else save_transformer)(kind, folder)
    graph = folder / "backbone.onnx"
    export_backbone(VideoParams(backbone=str(folder), size=SIZE, frames=FRAMES), graph)
    return SimpleNamespace(kind=kind, model=model, folder=folder, graph=graph)


def test_its_streams_are_the_models_own_outputs(saved):
    backbone, features = Backbone(saved.graph), features_of(saved.graph, CLIPS[0])
    assert features.shape == (FRAMES, backbone.width)
    expected = own_outputs(saved.kind, saved.model, CLIPS[0])
    for name, own in zip(("appearance", "embedding"), expected, strict=True):
        found = features[:, backbone.streams.columns(name)].astype(float).mean(axis=0)
        own = np.zeros(0) if own is None else own.numpy()
        assert found == pytest.approx(own, abs=0.02 * float(np.abs(own).max(initial=0)))


def test_a_clips_features_are_the_same_in_any_batch_and_nearly_so_in_half_precision(saved):
    session = open_graph(saved.graph)
    single, item = runner(session), session.get_inputs()[0].shape[1:]
    together = single(CLIPS.reshape(-1, *item)).reshape(2, FRAMES, -1)
    assert together[1] == pytest.approx(features_of(saved.graph, CLIPS[1]), rel=2e-3, abs=1e-3)
    half = in_fp16(saved.graph, single, item, device="cpu")(CLIPS.reshape(-1, *item))
    assert 0 < np.abs(half.reshape(together.shape) - together).max() < 0.02 * together.max()


def test_its_phrases_are_embedded_by_its_own_text_tower_whatever_their_batch(saved, tmp_path):
    from transformers import AutoTokenizer

    if not Backbone(saved.graph).streams.embedding:
        assert not hasattr(saved.model, "get_text_features")
        return
    embed_phrases(TEXTS, backbone=str(saved.folder), graph=saved.graph).save(tmp_path / "t.npz")
    found, tokenizer = PhraseEmbeddings.load(tmp_path / "t.npz"), AutoTokenizer
    padding = {"padding": "max_length", "max_length": 64} if saved.kind == "siglip" else {}
    assert sorted(found.texts) == sorted(TEXTS)
    for text, vector in zip(found.texts, found.vectors, strict=True):
        tokens = tokenizer.from_pretrained(saved.folder)(text, return_tensors="pt", **padding)
        assert cosines(vector, saved.model.get_text_features(**tokens).pooler_output) > 0.9999


@pytest.mark.parametrize(
    ("frames", "windows"), [(1, [[0] * 4]), (16, [[1, 5, 9, 13], [3, 7, 11, 15]])]
)
@torch.no_grad()
def test_a_video_model_sees_every_second_sample_in_interleaved_windows(tmp_path, frames, windows):
    model, clip = save_transformer("xclip", tmp_path), CLIPS.reshape(-1, SIZE, SIZE, 3)[:frames]
    encoder = load_backbone(VideoParams(backbone=str(tmp_path), size=SIZE, frames=frames))
    parts = encoder.parts(torch.tensor(clip)[None])
    for window in windows:
        expected = model.vision_model(pixels_of(clip[window])).pooler_output
        assert parts["appearance"][0, window].numpy() == pytest.approx(expected.numpy(), abs=0.05)
    assert all(part.isfinite().all() for part in parts.values())


@torch.no_grad()
def test_a_second_backbone_adds_its_view_of_two_frames(tmp_path):
    save_transformer("xclip", first := tmp_path / "first")
    model = save_transformer("siglip", second := tmp_path / "second")
    params = VideoParams(backbone=str(first), second_backbone=str(second), size=SIZE, frames=FRAMES)
    export_backbone(params, graph := tmp_path / "backbone.onnx")
    found = features_of(graph, CLIPS[0])[:, Backbone(graph).streams.columns("second")]
    expected = model.vision_model(pixels_of(CLIPS[0][[2] * 4 + [6] * 4])).pooler_output
    assert found == pytest.approx(expected.numpy(), abs=0.02 * float(expected.max()))
    with pytest.raises(InputError, match=r"Set video\.second_backbone to null"):
        load_backbone(params.model_copy(update={"backbone": str(second)}))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (("model_type", "bert"), "is a bert model, and not one of xclip"),
        (("prompt_layers", 3), "its file lacks"),
        (("tokenizer.json", None), "Cannot load the backbone"),
    ],
)
def test_a_model_that_would_give_nonsense_is_refused(tmp_path, change, cause):
    import json

    save_transformer("xclip", tmp_path)
    config, (key, value) = tmp_path / "config.json", change
    config.write_text(json.dumps(json.loads(config.read_text()) | {key: value}))
    for file in tmp_path.glob("tokenizer*") if value is None else ():
        file.unlink()
    with pytest.raises(InputError, match=cause):
        load_backbone(VideoParams(backbone=str(tmp_path), size=SIZE))
