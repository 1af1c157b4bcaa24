"""Each way to install, far from the checkout, and with no network but loopback."""

import json
import re
import shutil

import pytest

from helpers import REPOSITORY
from projects import git
from team import LOOPBACK_ONLY, SMALL, sandbox
from vidcodex.data.sample.generate import generate_sample
from vidcodex.utils.privacy import SWITCHES

HEAVY = ("torch", "spacy", "ray", "prefect", "dvc")
ADDRESS = re.compile(r'inet_addr\("([^"]+)"\)|inet_pton\(AF_INET6, "([^"]+)"')
LOOPBACK = {"127.0.0.1", "::1", "::ffff:127.0.0.1"}


@pytest.fixture
def home(tmp_path):
    tmp_path.chmod(0o777)
    return tmp_path


@pytest.mark.parametrize("name", ["vidcodex", "vidcodex-scoring"])
def test_an_image_is_not_root_and_has_only_pinned_versions(name, home):
    with sandbox(name, home, entrypoint=["env"]) as image:
        assert image.check("id", "-u") == "1000\n"
        installed = _pins(image.check("pip", "freeze", "--exclude", "vidcodex"))
    assert installed
    assert installed <= _pins((REPOSITORY / "constraints.txt").read_text())


def test_the_scoring_image_has_nothing_heavy_and_says_so(home):
    with sandbox("vidcodex-scoring", home, entrypoint=["env"]) as image:
        for package in HEAVY:
            assert "No module named" in image.check("python", "-c", f"import {package}", status=1)
        assert "can only score" in image.check("vidcodex", "demo", home / "demo", status=2)


def test_kuberays_login_shell_finds_ray(home):
    with sandbox("vidcodex", home) as image:
        assert image.check("bash", "-lc", "command -v ray") == "/opt/venv/bin/ray\n"


def test_the_wheels_demo_touches_only_loopback(home):
    calls = "trace=bind,connect,sendto,sendmsg,sendmmsg"
    trace = ["strace", "-f", "--seccomp-bpf", "-e", calls, "-o", str(home / "trace")]
    with sandbox("vidcodex", home, network=[*LOOPBACK_ONLY, *trace]) as image:
        assert "HF_HUB_OFFLINE" not in image.env  # The product must keep quiet by itself.
        for switch in SWITCHES:
            del image.env[switch]
        assert "foul.mp4: " in image.check("vidcodex", "demo", home / "demo", *SMALL)
    lines = [line for line in (home / "trace").read_text().splitlines() if ADDRESS.search(line)]
    assert {"bind", "connect"} <= {re.split(r"[ (]+", line)[1] for line in lines}
    strays = [line for line in lines if "".join(ADDRESS.findall(line)[0]) not in LOOPBACK]
    assert strays == []
    assert not any("htons(53)" in line for line in lines)  # With no resolver, names go here.


def test_installed_from_a_git_url_it_makes_trains_and_scores_a_project(home):
    git(home, "clone", REPOSITORY, "source")
    generate_sample(home / "data", clips=150)
    with sandbox("vidcodex", home, network=["env"], user="0:0") as image:
        image.mount("/etc/resolv.conf", "/etc/resolv.conf", read_only=True)
        image.check("pip", "uninstall", "--yes", "vidcodex")
        image.check("pip", "install", f"git+file://{home}/source")
        shutil.rmtree(home / "source")
        image.network = LOOPBACK_ONLY
        project, table = home / "project", home / "data/annotations.csv"
        image.check("vidcodex", "init", project, "--annotations", table, *SMALL)
        image.check("env", "-C", project, "vidcodex", "run")
        image.check("env", "-C", project, "vidcodex", "score", "../data/new", "--out", "s.jsonl")
        image.check("vidcodex", "demo", home / "demo", *SMALL, "--set=search.trials=0")
    records = map(json.loads, (project / "s.jsonl").read_text().splitlines())
    assert [record["status"] for record in records] == ["ok"] * 5

    with sandbox(
        "vidcodex-scoring", home, entrypoint=["env", "-C", str(project), "vidcodex"], user="0:0"
    ) as image:
        for ending in ("csv", "parquet"):
            image.check("score", table, "--out", f"all.{ending}", "--html", "review.html")
        image.check("explain", "../data/new/foul.mp4", "--html", "foul.html")


@pytest.mark.parametrize(
    ("parameter", "model"),
    [
        ("phrases.parser", "en_core_web_sm"),
        ("phrases.encoder", "sentence-transformers/all-mpnet-base-v2"),
        ("video.backbone", "resnet18.a1_in1k"),
    ],
)
def test_a_missing_model_is_named_with_its_remedy(home, parameter, model):
    section, key = parameter.split(".")
    (home / "params.yaml").write_text(f"{section}: {{{key}: {model}}}")
    with sandbox("vidcodex", home) as image:
        said = image.check(
            "python", "/usr/local/bin/fetch_models.py", home / "params.yaml", status=1
        )
    error = said.rpartition("InputError: ")[2]
    assert all(words in error for words in (model, parameter, "folder"))


def _pins(text):
    lines = (line for line in text.splitlines() if "==" in line)
    return {re.sub(r"[-_.]", "-", line).lower() for line in lines}
