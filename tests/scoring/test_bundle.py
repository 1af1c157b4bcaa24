import hashlib
import json
import os

import numpy as np
import pytest

from footage import write_images, write_numbered, write_tinted
from helpers import command
from vidcodex import InputError, api
from vidcodex.cli.console import describe_score
from vidcodex.params import Sampling
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.explanation import UNFAMILIAR, UNSUPPORTED
from vidcodex.scoring.manifest import learned_dead_feeds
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
    score = bundle.score(odd)[0]
    assert (score.warnings[0], score.warnings[-1], score.concepts) == (UNFAMILIAR, UNSUPPORTED, [])
    bundle.score_to_file([*odd, clips / "0.mp4"], tmp_path / "s.csv")
    assert "3 of the 4 clips just scored look unlike" in caplog.text


@pytest.fixture
def dead(tmp_path):
    """A blank clip, and a familiar one that has frozen."""
    still = read_frames(Clip(write_tinted(tmp_path / "live.mp4", 0)), Sampling(size=64)).images[0]
    pictures = {"blank": np.full_like(still, (200, 40, 40)), "frozen": still}
    return [write_images(tmp_path / f"{kind}.mp4", [p] * 20) for kind, p in pictures.items()]


@pytest.mark.parametrize("learned", [None, ["blank"], ["frozen"]])
def test_a_dead_camera_gets_a_warning_and_no_reasons_unless_training_had_its_kind(
    copy, dead, learned
):
    training = {"longest_clip_s": 0.8, "precision": "single"}  # As release 0.1.0 wrote it.
    edit_manifest(training=training | ({"dead_feeds": learned} if learned else {}))(copy)
    edit_manifest(calibration=None)(copy)  # Or such clips would get none for being unfamiliar.
    written = hashlib.sha256((copy / "manifest.json").read_bytes()).hexdigest()
    for video, score in zip(dead, Bundle(copy).score(dead), strict=True):
        is_known = [video.stem] == learned
        assert bool(score.concepts) == is_known
        assert ("dead camera" in " ".join(score.warnings)) != is_known
        shown = sum(concept.contribution for concept in score.concepts)
        assert score.base + score.others + shown == pytest.approx(score.logit, abs=1e-4)
        assert (score.status, score.model) == ("ok", written)


def test_a_job_counts_dead_cameras_and_does_not_take_them_for_drift(bundle, dead, tmp_path, caplog):
    summary = api.score(dead, tmp_path / "scores.csv", model=bundle)
    assert (summary.dead_cameras, summary.has_drifted) == (2, False)
    assert "2 of the 2 clips just scored are blank or frozen" in caplog.text


def test_a_few_dead_clips_in_training_are_accidents_and_a_labels_usual_kind_is_learned():
    labels = ["fight"] * 100 + ["offline"] * 5 + ["rare"] * 4
    kinds = ["frozen"] * 9 + [None] * 91 + ["blank"] * 5 + ["frozen"] * 2 + [None] * 2
    assert learned_dead_feeds(kinds, labels) == ["blank"]
    assert learned_dead_feeds(["frozen"] * len(labels), labels) == ["frozen"]


def test_a_dead_cameras_page_claims_nothing(bundle, dead, tmp_path, browser):
    api.explain(dead[1], model=bundle, html=tmp_path / "clip.html")
    page = browser.new_page()
    page.goto((tmp_path / "clip.html").as_uri())
    text = page.inner_text("body")
    assert "dead camera" in text
    assert not any(claim in text for claim in ("because", "sure", "it is warm", "%"))


def edit_manifest(**changes):
    def edit(folder):
        content = json.loads((folder / "manifest.json").read_text())
        (folder / "manifest.json").write_text(json.dumps(content | changes))

    return edit


@pytest.mark.parametrize(
    ("offset", "checked", "told"),
    [(-9, True, UNSUPPORTED), (0, False, "it is warm (unchecked)")],
    ids=["withheld", "unchecked"],
)
def test_a_reason_that_cannot_be_stood_behind_is_told_of_in_the_record_and_on_each_page(
    copy, clips, tmp_path, offset, checked, told
):
    calibration = {"weights": [1, 0, 0], "offsets": [offset] * 2, "checked": checked}
    edit_manifest(calibration=calibration)(copy)
    score = api.explain(clips / "0.mp4", model=copy, html=tmp_path / "clip.html").score
    api.score(clips / "0.mp4", tmp_path / "s.csv", model=copy, html=tmp_path / "review.html")
    assert not any(concept.checked for concept in score.concepts)
    assert (UNSUPPORTED in score.warnings) == (not score.concepts) == checked
    assert all(told in page.read_text() for page in tmp_path.glob("*.html"))
    assert told in " ".join(describe_score(score))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (edit_manifest(format=3), "has format 3, and this vidcodex reads up to 2"),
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
