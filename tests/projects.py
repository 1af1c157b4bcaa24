"""What a user does to a project between runs."""

import subprocess

import pandas as pd
from ruamel.yaml import YAML

import vidcodex
from vidcodex.params import assign
from vidcodex.utils.files import atomic_write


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
