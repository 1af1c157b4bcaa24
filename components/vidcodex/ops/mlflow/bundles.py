"""Find the bundle that a model URI names, in the cache or else in MLflow."""

import re
import shutil
import tempfile
from pathlib import Path

from vidcodex.cache import cache_folder
from vidcodex.errors import InputError, NotInMlflowError
from vidcodex.files import whole
from vidcodex.ops.addresses import has_own_registry, has_registry
from vidcodex.ops.mlflow import local_store
from vidcodex.scoring.manifest import bundle_hash, read_manifest

HASH_TAG = "bundle_hash"
REGISTERED = re.compile(r"models:/(?P<name>[^/@]+)(@(?P<alias>\w+)|/(?P<number>\d+))")


def fetch_bundle(project: Path, uri: str) -> Path:
    """Resolve a model URI now, and give its bundle's folder in the cache."""
    if not has_registry(project):
        raise _missing(uri)
    if not (named := REGISTERED.fullmatch(uri)) and uri.startswith("models:/"):
        raise InputError(f"Write {uri} as models:/NAME@ALIAS or models:/NAME/VERSION.")
    if named and has_own_registry(project):
        known = local_store.version_tag(project, tag=HASH_TAG, **named.groupdict())
        if cached := _cached(known):
            return cached
    try:
        return _fetch(project, uri, named)
    except NotInMlflowError as error:
        raise _missing(uri) from error


def _fetch(project: Path, uri: str, named: re.Match[str] | None) -> Path:
    from vidcodex.ops.mlflow.pyfunc import BUNDLE_IN_MODEL
    from vidcodex.ops.mlflow.tracking import Tracker

    tracker, source = Tracker(project), uri
    # Given a models:/ URI, MLflow would ask the store in the current folder, and make one.
    if named:
        if named["alias"]:
            version = tracker.client.get_model_version_by_alias(named["name"], named["alias"])
        else:
            version = tracker.client.get_model_version(named["name"], named["number"])
        if cached := _cached(version.tags.get(HASH_TAG)):
            return cached
        source = tracker.client.get_model_version_download_uri(version.name, version.version)
    with tempfile.TemporaryDirectory() as scratch:
        if not (bundle := tracker.download(source, Path(scratch)) / BUNDLE_IN_MODEL).is_dir():
            raise InputError(f"{uri} is not a vidcodex model.")
        return cache_bundle(bundle)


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
