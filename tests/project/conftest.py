import pytest

import vidcodex
from projects import TINY, copy_project
from tiny_backbones import save_transformer
from vidcodex.data.sample.generate import generate_sample


@pytest.fixture(scope="session")
def tiny_trained(tmp_path_factory):
    """A project of 80 small clips, with a champion. It was run from Python, with a search.

    Its backbone is a video-language model with random weights, so it learns from the flow.
    """
    folder = tmp_path_factory.mktemp("tiny") / "pitches"
    generate_sample(folder / "data", clips=80)
    save_transformer("xclip", folder / "xclip")
    params = TINY | {"search.trials": 2, "video.backbone": "xclip", "video.frames": 8}
    vidcodex.init(folder, annotations=folder / "data/annotations.csv", params=params).run()
    return folder


@pytest.fixture
def tiny(tiny_trained, tmp_path):
    return copy_project(tiny_trained, tmp_path)
