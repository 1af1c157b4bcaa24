"""Know a model by what it was made from, so that a rollback holds when it is trained again.

A new release retrains on the same data, and gives a bundle with another hash.
"""

import tempfile
from pathlib import Path

import pandas as pd

from vidcodex.ops.mlflow.versions import INPUTS, Version, Versions
from vidcodex.utils.files import read_json, value_hash

CLIPS, VOCABULARY = "clips.parquet", "concepts.json"  # Artifacts of a version's run.
CLIP_FACTS = ["sha256", "clip_start_s", "clip_end_s", "label", "split"]
SETTINGS = ("seed", "concepts.", "train.", "video.")


def inputs_hash(versions: Versions, version: Version) -> str:
    """Hash its clips, vocabulary and settings, or give "" if its run does not record them."""
    with tempfile.TemporaryDirectory() as scratch:
        clips, words = (versions.artifact(version, n, Path(scratch)) for n in (CLIPS, VOCABULARY))
        if not (clips and words and (run := versions.run_of(version))):
            return ""
        return value_hash(
            pd.read_parquet(clips)[CLIP_FACTS].to_csv(index=False),
            [(c["name"], c["phrases"], c["support"]) for c in read_json(words)["concepts"]],
            {name: value for name, value in run.data.params.items() if name.startswith(SETTINGS)},
        )


def tag_inputs(versions: Versions, new: Version | None = None) -> None:
    """Tag `new` with its inputs, and likewise each version that is set aside and lacks the tag."""
    untagged = [version for version in versions.all() if INPUTS not in version.tags]
    for version in untagged:
        is_aside = version.has_served and versions.is_set_aside(version)
        if is_aside or (new and version.number == new.number):
            versions.tag_inputs(version, inputs_hash(versions, version), aside=is_aside)
