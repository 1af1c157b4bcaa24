"""The images and the stack, put through service. `make rehearsal` builds them, and runs these."""

import subprocess

import pytest

from drills.deployment.local.stack import Stack
from projects import git
from team import OWNER, SMALL, Team, configured_infra, sandbox
from vidcodex.data.sample.generate import generate_sample


@pytest.fixture(scope="session")
def team(tmp_path_factory):
    """A running stack, for a project under git whose data lies elsewhere."""
    home = tmp_path_factory.mktemp("team")
    data, project = home / "data", home / "pitches"
    generate_sample(data, clips=150)
    with sandbox("vidcodex", home, user="0:0") as image:
        table = data / "annotations.csv"
        git(home, "init", project)
        image.check("vidcodex", "init", project, "--annotations", table, *SMALL)
    git(project, "add", "--all")
    git(project, "commit", "--message", "Start")
    subprocess.run(["chown", "--recursive", OWNER, project], check=True)
    infra = configured_infra(home, project, data)
    with Stack(infra, home / "state") as stack:
        stack.up()
        yield Team(stack, infra, project, data)
