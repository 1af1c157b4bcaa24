import pytest

from projects import git
from vidcodex.api import demo_project

NOT_FOR_GIT = (
    ".dvc/cache/files/md5/00/11",
    ".dvc/config.local",
    ".dvc/tmp/btime",
    ".vidcodex/prefect/password",
    "build/backbone.onnx",
    "logs/vidcodex.log",
    "mlflow.db",
    "mlruns/1/model.onnx",
    "sample/0.mp4",
)


def as_after_a_run(folder):
    for path in (folder / name for name in (*NOT_FOR_GIT, "splits.csv", "mine.csv")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def added(top, folder):
    git(top, "init")
    git(top, "add", "--all")
    return set(git(folder, "ls-files").split())


@pytest.mark.parametrize("own_rules", [None, "# Caf\xe9\r\n*.csv"])
@pytest.mark.parametrize("in_parent", [False, True])
def test_a_later_git_init_takes_the_splits_and_no_cache_or_secret(tmp_path, own_rules, in_parent):
    (folder := tmp_path / "p").mkdir()
    if own_rules:
        (folder / ".gitignore").write_bytes(own_rules.encode("latin-1"))
    demo_project(folder)
    as_after_a_run(folder)
    files = added(tmp_path if in_parent else folder, folder)
    assert not files.intersection(NOT_FOR_GIT)
    assert files >= {"splits.csv", "params.yaml", "vidcodex.json", ".dvc/config"}
    assert ("mine.csv" in files) == (not own_rules)


@pytest.mark.slow
def test_an_upgrade_adds_the_rules_once_and_names_what_git_has_already(tmp_path, caplog):
    project = demo_project(tmp_path)
    (tmp_path / ".dvc/.gitignore").unlink()  # As release 0.1.0 left a folder with its own rules.
    (tmp_path / ".gitignore").write_text("!mlflow.db\n")
    as_after_a_run(tmp_path)
    assert ".dvc/config.local" in added(tmp_path, tmp_path)
    project.upgrade()
    git(tmp_path, *caplog.messages[0].splitlines()[0].partition("type: git ")[2].split())
    assert added(tmp_path, tmp_path).intersection(NOT_FOR_GIT) == {"mlflow.db", "sample/0.mp4"}

    rules = (tmp_path / ".gitignore").read_text()
    project.upgrade()
    assert ((tmp_path / ".gitignore").read_text(), len(caplog.messages)) == (rules, 1)
