"""Find the bundle that a model URI names, in the cache or else in MLflow."""

import re
import shutil
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from vidcodex.errors import InputError, NotInMlflowError
from vidcodex.files import cache_folder, whole
from vidcodex.ops.addresses import has_registry, registry_uri
from vidcodex.ops.mlflow import local_store
from vidcodex.scoring.manifest import bundle_hash, read_manifest

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

    from vidcodex.ops.mlflow.tracking import Tracker

HASH_TAG = "bundle_hash"
BY_ALIAS, BY_NUMBER = re.compile(r"models:/([^/@]+)@(\w+)"), re.compile(r"models:/([^/@]+)/(\d+)")


def fetch_bundle(project: Path, uri: str) -> Path:
    """Resolve a model URI now, and give its bundle's folder in the cache."""
    if not has_registry(project):
        raise _missing(uri)
    named = BY_ALIAS.fullmatch(uri) or BY_NUMBER.fullmatch(uri)
    if named and registry_uri(project) == local_store.uri(project):
        alias, number = (named[2], None) if named.re is BY_ALIAS else (None, named[2])
        known = local_store.version_tag(project, named[1], HASH_TAG, alias=alias, number=number)
        if cached := _cached(known):
            return cached
    return _fetch(project, uri)


def _fetch(project: Path, uri: str) -> Path:
    from vidcodex.ops.mlflow.pyfunc import BUNDLE_IN_MODEL
    from vidcodex.ops.mlflow.tracking import Tracker

    tracker = Tracker(project)
    try:
        # Given a models:/ URI, MLflow would ask the store in the current folder, and make one.
        source = uri
        if version := _resolve(tracker, uri):
            if cached := _cached(version.tags.get(HASH_TAG)):
                return cached
            source = tracker.client.get_model_version_download_uri(version.name, version.version)
        with tempfile.TemporaryDirectory() as scratch:
            if not (bundle := tracker.download(source, Path(scratch)) / BUNDLE_IN_MODEL).is_dir():
                raise InputError(f"{uri} is not a vidcodex model.")
            return cache_bundle(bundle)
    except NotInMlflowError as error:
        raise _missing(uri) from error


def _resolve(tracker: "Tracker", uri: str) -> "ModelVersion | None":
    if match := BY_ALIAS.fullmatch(uri):
        return tracker.client.get_model_version_by_alias(*match.groups())
    if match := BY_NUMBER.fullmatch(uri):
        return tracker.client.get_model_version(*match.groups())
    if uri.startswith("models:/"):
        raise InputError(f"Write {uri} as models:/NAME@ALIAS or models:/NAME/VERSION.")
    return None


def _missing(uri: str) -> InputError:
    return InputError(
        f"There is no model {uri}. Train one with `vidcodex run`, see which there are with "
        "`vidcodex models`, or name one with --model."
    )


def _cached(content_hash: str | None) -> Path | None:
    if content_hash and content_hash.isalnum():
        folder = cache_folder("bundles") / content_hash
        return folder if folder.is_dir() else None
    return None


def cache_bundle(bundle: Path) -> Path:
    read_manifest(bundle)
    cached = cache_folder("bundles") / bundle_hash(bundle)
    with whole(cached) as draft:
        shutil.copytree(bundle, draft)
    return cached
