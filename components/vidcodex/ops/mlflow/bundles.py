"""Find the bundle that a model URI names, in the cache or else in MLflow."""

import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

from vidcodex.errors import InputError, NotInMlflowError
from vidcodex.ops.addresses import has_own_registry, has_registry
from vidcodex.ops.mlflow import local_store
from vidcodex.scoring.manifest import BACKBONE, bundle_hash, read_manifest
from vidcodex.utils.cache import cache_folder, evict_folders
from vidcodex.utils.files import atomic_write, link_to_twin

HASH_TAG = "bundle_hash"
BUNDLE_IN_MODEL = "artifacts/model"
REGISTERED = re.compile(r"models:/(?P<name>[^/@]+)(@(?P<alias>[\w-]+)|/(?P<number>\d+))")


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
    from vidcodex.ops.mlflow.preflight import require_reachable
    from vidcodex.ops.mlflow.tracking import Tracker

    require_reachable(project)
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
        if not tracker.listing(source):
            raise InputError(
                f"{uri} is version {version.version}, whose files have gone from {source}.\n"
                "Restore them from a backup, or type `vidcodex run`, which registers the project's "
                "model again, and says if anything is left to do."
            )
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
        with suppress(OSError):
            os.utime(folder)  # What was used longest ago is evicted first.
        return folder if folder.is_dir() else None
    return None


def cache_bundle(bundle: Path) -> Path:
    read_manifest(bundle)
    cached = cache_folder("bundles") / bundle_hash(bundle)
    with atomic_write(cached) as draft:
        shutil.copytree(bundle, draft)
        link_to_twin(draft / BACKBONE, cached.parent.glob(f"[!.]*/{BACKBONE}"))
    cached.touch()
    evict_folders("bundles")
    return cached
