"""The real default backbone, on drawn clips."""

import numpy as np
import pytest
from PIL import Image, ImageDraw

from vidcodex.features.backbone import Backbone
from vidcodex.features.export import export_backbone
from vidcodex.features.text_tower import embed_phrases
from vidcodex.params import VideoParams
from vidcodex.video.frames import Frames

pytestmark = pytest.mark.slow

THINGS = [("red", "ellipse"), ("blue", "rectangle"), ("green", "ellipse")]
PHRASES = [["a red ball"], ["a blue square"], ["a green ball"]]


def falling(colour, shape):
    images = [Image.new("RGB", (224, 224), "white") for _ in range(16)]
    for step, image in enumerate(images):
        getattr(ImageDraw.Draw(image), shape)((60, 20 + 5 * step, 160, 120 + 5 * step), colour)
    return Frames(np.stack(images), np.arange(16), np.arange(17.0), None)


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    export_backbone(VideoParams(), path := tmp_path_factory.mktemp("default") / "backbone.onnx")
    return path


@pytest.fixture(scope="module")
def seen(graph):
    backbone = Backbone(graph, device="cpu")
    return backbone.streams, np.stack([backbone.features(falling(*thing)) for thing in THINGS])


def test_phrases_find_their_clips_with_no_training(graph, seen):
    (streams, features), name = seen, VideoParams().backbone
    phrases = embed_phrases([text for (text,) in PHRASES], backbone=name, graph=graph)
    clips = features[..., streams.columns("embedding")].astype(float).mean(axis=1)
    assert (clips @ phrases.of_concepts(PHRASES).T).argmax(axis=0).tolist() == [0, 1, 2]


def test_its_flow_says_that_they_fall(seen):
    streams, features = seen
    cells, camera = np.split(features[..., streams.columns("flow")].astype(float) ** 2, [196], 2)
    ways = cells.reshape(3, 16, 4, 49).mean(axis=(1, 3)) + camera.mean(axis=1)
    right, down, left, up = ways.T
    assert (down > 2 * np.max([right, left, up], axis=0)).all()


def test_its_weights_take_a_byte_each(graph):
    assert graph.stat().st_size < 140e6  # Its vision tower and temporal layer have 125 million.
