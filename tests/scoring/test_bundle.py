import json
import os

import numpy as np
import pytest

from footage import write_numbered, write_tinted
from helpers import command
from vidcodex import InputError, api
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.explanation import UNFAMILIAR
from vidcodex.utils.onnx_runtime import has_cuda
from vidcodex.video.frames import Clip, read_frames

pytestmark = pytest.mark.slow


def test_labels_and_probabilities_are_the_torch_models(trained, bundle, clips):
    import torch

    scores = bundle.score(clips)
    assert [score.label for score in scores] == ["=red", "blue"] * 3
    for score, path in zip(scores, sorted(clips.iterdir()), strict=True):
        frames = read_frames(Clip(path), bundle.manifest.sampling)
        with torch.no_grad():
            features = trained.encoder(torch.tensor(frames.images[frames.samples]))
            logits = trained.detector.network.classifier(trained.detector(features[None])[0])[0]
        expected = logits[0].softmax(dim=0).tolist()
        assert list(score.probabilities.values()) == pytest.approx(expected, abs=1e-3)


def test_a_clip_far_longer_than_those_of_training_is_flagged(bundle, tmp_path):
    prior, long = bundle.score(write_tinted(tmp_path / f"{n}.mp4", 0, n) for n in (12, 30))
    assert not any("longer" in warning for warning in prior.warnings)
    assert "lasts 3.0 s, far longer than any in training (0.8 s)" in long.warnings[-1]


def test_clips_unlike_those_of_training_are_flagged(bundle, clips, tmp_path, caplog):
    assert not bundle.score_to_file(clips, tmp_path / "s.csv").has_drifted
    odd = [write_numbered(tmp_path / f"{n}.mp4", 8 + n) for n in range(3)]
    assert UNFAMILIAR in bundle.score(odd)[0].warnings
    bundle.score_to_file([*odd, clips / "0.mp4"], tmp_path / "s.csv")
    assert "3 of the 4 clips just scored look unlike" in caplog.text


def edit_manifest(**changes):
    def edit(folder):
        content = json.loads((folder / "manifest.json").read_text())
        (folder / "manifest.json").write_text(json.dumps(content | changes))

    return edit


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (edit_manifest(format=2), "has format 2, and this vidcodex reads up to 1"),
        (edit_manifest(labels=["one"]), "damaged: .*do not fit its labels"),
        (edit_manifest(labels=["a", "a"]), "damaged: .*not distinct"),
        (edit_manifest(sampling={"size": 96, "frames": 4}), "does not fit backbone.onnx"),
        (edit_manifest(sampling={"size": 64, "frames": 5}), "does not fit the graphs"),
        (edit_manifest(graphs={}), "damaged"),
        (lambda folder: (folder / "manifest.json").write_text("[1"), "damaged"),
        (lambda folder: os.truncate(folder / "backbone.onnx", 99), "backbone.onnx does not match"),
        (lambda folder: (folder / "concepts.onnx").unlink(), "damaged: .*concepts.onnx"),
    ],
)
def test_a_bundle_that_is_damaged_or_newer_is_refused(copy, harm, message):
    harm(copy)
    with pytest.raises(InputError, match=message):
        Bundle(copy)


def test_cuda_runs_on_a_gpu_or_fails(trained, bundle, clips):
    if not has_cuda():
        assert Bundle(trained.folder).provider == "CPUExecutionProvider"
        with pytest.raises(InputError, match="Cannot run on a GPU"):
            Bundle(trained.folder, device="cuda")
        return
    on_gpu = Bundle(trained.folder, device="cuda")
    assert on_gpu.provider == "CUDAExecutionProvider"
    for got, expected in zip(on_gpu.score(clips), bundle.score(clips), strict=True):
        assert got.probabilities == pytest.approx(expected.probabilities, abs=1e-3)


def test_the_command_sums_up_and_a_bad_clip_costs_itself_alone(trained, clips, tmp_path):
    (clips / "1.mp4").write_bytes(b"")
    (clips / "2.mp4").rename(os.fsdecode(bytes(clips) + b"/2 caf\xe9\n.mp4"))
    arguments = ["clips", "--out", "s.jsonl", "--model", trained.folder, "--device", "cpu"]
    done = command("vidcodex", "score", *arguments, cwd=tmp_path, status=3)
    first, *labels, speed = done.stdout.splitlines()
    assert first == "Wrote s.jsonl: 5 ok, 1 error"
    assert [line.split() for line in labels] == [["3", "=red"], ["2", "blue"]]
    assert speed.endswith("clips a second, on CPUExecutionProvider")
    assert "clips/1.mp4: the file is empty" in done.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["clips", "s.jsonl"]


def test_the_review_page_shows_the_least_certain_first_and_text_as_text(
    bundle, clips, tmp_path, browser
):
    (clips / "0.mp4").rename(clips / "<b>0.mp4")
    (clips / "<i>.mp4").touch()
    api.score(clips, tmp_path / "s.csv", model=bundle, html=tmp_path / "review.html")
    page = browser.new_page()
    page.goto((tmp_path / "review.html").as_uri())
    scored = [score for score in bundle.score(clips) if score.label]
    order = np.argsort([score.confidence for score in scored], kind="stable")
    assert page.locator("article > p.quiet").all_inner_texts() == [scored[n].video for n in order]
    assert page.locator("article img").evaluate_all("all => all.filter(i => i.width).length") == 24
    assert "<i>.mp4" in page.locator("table").inner_text()
