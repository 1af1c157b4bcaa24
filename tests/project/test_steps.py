"""From label folders alone, to descriptions, to explanations of some clips."""

import shutil

import pandas as pd
import pytest

import vidcodex
from helpers import command
from projects import TINY, copy_project, set_params
from tiny_backbones import save_transformer
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.data.sample.generate import generate_sample
from vidcodex.scoring.explanation import NO_CONCEPTS

pytestmark = pytest.mark.slow

DESCRIBE = "describe:\n  steal: [the runner, a ball]\n  retreat: [the runner, a ball]\n"


@pytest.fixture(scope="module")
def labelled(tmp_path_factory):
    """A project that has run on folders of clips, its output, and the sentences held back."""
    folder = tmp_path_factory.mktemp("steps") / "pitches"
    generate_sample(sample := folder.with_name("sample"), clips=80)
    table = pd.read_csv(sample / "annotations.csv").query("label != 'none'")
    for video, label in table.groupby("video")["label"].first().items():
        (folder / "clips" / label).mkdir(parents=True, exist_ok=True)
        shutil.copy(sample / video, folder / "clips" / label)
    save_transformer("xclip", folder / "xclip")
    params = TINY | {"video.backbone": "xclip", "search.trials": 2}
    vidcodex.init(folder, annotations=folder / "clips", params=params)
    said = table.set_index(table["video"].str.rpartition("/")[2])["explanation"]
    return folder, command("vidcodex", "run", "--set", "video.frames=8", cwd=folder), said


@pytest.fixture
def project(labelled, tmp_path):
    return vidcodex.Project(copy_project(labelled[0], tmp_path))


def test_labels_alone_give_a_champion_that_says_it_has_no_reasons(labelled):
    folder, done, _ = labelled
    told = " ".join(done.stdout.split())
    assert "It has no reasons yet" in told
    assert "“describe” in curation.yaml" in told
    (warning,) = (line for line in done.stderr.splitlines() if line.startswith("Warning"))
    assert "share a recording" in warning  # The sample has one backdrop.
    scores = vidcodex.load_model(project=folder).score(folder / "clips/steal")
    assert {(len(s.concepts), s.warnings[-1]) for s in scores} == {(0, NO_CONCEPTS)}
    assert "no reasons yet" in (folder / "reports/report.html").read_text()


def test_run_saves_a_setting_with_the_files_comments_and_a_bad_one_changes_nothing(project):
    before = project.layout.params.read_text()
    assert (project.params.video.frames, "# " in before) == (8, True)
    done = command("vidcodex", "run", "--set", "video.frams=4", cwd=project.folder, status=2)
    assert "video.frames" in done.stderr
    assert project.layout.params.read_text() == before


def test_a_backbone_with_no_text_tower_refuses_descriptions_before_any_stage(project):
    project.layout.curation.write_text(DESCRIBE)
    set_params(project.folder, {"video.backbone": TINY["video.backbone"]})
    lock = project.layout.dvc_lock.read_text()
    with pytest.raises(vidcodex.InputError, match=r"no text tower.*\n.*--set video\.backbone="):
        project.run()
    assert project.layout.dvc_lock.read_text() == lock


def test_the_suggested_clips_explanations_join_the_descriptions(project, labelled, browser):
    suggested = pd.read_csv(project.layout.explain_next)
    first = labelled[2].groupby(level=0).first()
    filled = suggested.assign(explanation=suggested["video"].str.rpartition("/")[2].map(first))
    filled.drop(index=range(20)).to_csv(project.folder / "clips/explanations.csv", index=False)
    project.layout.curation.write_text(DESCRIBE + "  foul: [the runner]\n")
    outcome = project.run()

    concepts = Vocabulary.load(project.layout.concepts).concepts
    described = {c.name: c.describes for c in concepts if c.describes}
    assert described == {"the runner": ["foul", "retreat", "steal"], "a ball": ["retreat", "steal"]}
    assert any(concept.support for concept in concepts)
    assert (outcome.champion, "version 1 gives none" in outcome.reason) == (2, True)
    assert "explain_next.csv" in outcome.next_step
    again = pd.read_csv(project.layout.explain_next)
    assert set(suggested["video"][20:]).isdisjoint(again["video"])
    page = browser.new_page()
    page.goto(outcome.report.as_uri())
    assert page.get_by_role("heading", name="Your descriptions").is_visible()
    page.goto(outcome.vocabulary_page.as_uri())
    assert page.locator(".concept").count() == len(concepts) - 2
