"""What a user does to a project between runs."""

import re
import shutil
import subprocess

import pandas as pd
from ruamel.yaml import YAML

import vidcodex
from vidcodex.params import assign
from vidcodex.utils.cache import cache_folder
from vidcodex.utils.files import atomic_write

# For tests of the platform, which need a real model but not a good one.
TINY = {
    "data.ignore_labels": ["none"],
    "video.backbone": "mobilenetv3_large_100.ra_in1k",
    "video.frames": 4,
    "video.size": 64,
    "train.hidden": 16,
    "train.batch_size": 8,
    "search.trials": 0,
    "promotion.min_clips": 5,
    "promotion.max_f1_loss": 1,
    "promotion.max_explanation_loss": 1,
}


def copy_project(folder, parent):
    return shutil.copytree(folder, parent / folder.name, symlinks=True)


def forks_of(folder, stage):
    """List the ids of the processes in which runs have begun a stage, as the log gives them."""
    log = (folder / "logs/vidcodex.log").read_text()
    return [int(number) for number in re.findall(rf"process (\d+): \S+ {stage}$", log, re.M)]


def cached_clips():
    """Give the files of the feature cache, each of which holds a clip, with their times."""
    return {path: path.stat().st_mtime_ns for path in cache_folder("clips").rglob("*.val")}


def git(folder, *arguments):
    person = ["-c", "user.name=Tester", "-c", "user.email=tester@example.com"]
    command = ["git", *person, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def set_params(folder, values):
    tree = YAML().load(folder / "params.yaml")
    assign(tree, values)
    YAML().dump(tree, folder / "params.yaml")


def keep_clips(folder, count, change=lambda table: table):
    """Make the table from the first clips of data/all.txt."""
    table = pd.read_csv(folder / "data/all.txt")
    table = table[table["video"].isin(table["video"].unique()[:count])]
    with atomic_write(folder / "data/annotations.csv") as draft:
        change(table).to_csv(draft, index=False)


def roles(folder):
    return {entry.version: entry.role for entry in vidcodex.Project(folder).models().entries}
