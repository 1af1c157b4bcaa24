"""Drills put whole projects through what goes wrong in service. They are too slow for CI."""

import shutil

import pytest

import vidcodex
from helpers import command
from isolation import own_cache  # noqa: F401
from projects import git, keep_clips
from vidcodex.data.sample.generate import generate_sample

SMALL = {"search.trials": 4, "data.ignore_labels": ["none"]}


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A project under git, with a champion that has seen half of its sample's clips."""
    folder = tmp_path_factory.mktemp("trained") / "pitches"
    generate_sample(folder / "data")
    shutil.copy(folder / "data/annotations.csv", folder / "data/all.txt")
    keep_clips(folder, 200)
    git(folder, "init")
    vidcodex.init(folder, annotations=folder / "data/annotations.csv", params=SMALL, preset="fast")
    command("vidcodex", "run", cwd=folder)
    return folder


@pytest.fixture
def project(trained, tmp_path):
    return shutil.copytree(trained, tmp_path / "pitches", symlinks=True)
