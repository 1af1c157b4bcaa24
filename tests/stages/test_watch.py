import shutil

from vidcodex.pipeline import prepare as watch
from vidcodex.pipeline.layout import Layout
from vidcodex.utils.files import read_json


def test_a_change_in_the_library_marks_just_the_stages_that_use_it(tmp_path, monkeypatch):
    package, layout = tmp_path / "vidcodex", Layout(tmp_path)
    shutil.copytree(watch.PACKAGE, package)
    monkeypatch.setattr(watch, "PACKAGE", package)

    def stages_marked_by(name):
        watch.watch(layout, [], [])
        before = read_json(layout.code_hashes)
        with (package / name).open("a") as file:
            file.write("\n")
        watch.watch(layout, [], [])
        return {
            stage for stage, now in read_json(layout.code_hashes).items() if now != before[stage]
        }

    assert stages_marked_by("model/training.py") == {"search", "train"}
    assert stages_marked_by("model/motion/lstm.py") == {"search", "train"}
    assert stages_marked_by("concepts/contrasts.txt") >= {"phrases"}
    assert "evaluate" in stages_marked_by("reports/model_report.html")
    assert stages_marked_by("cli/text.py") == set()
