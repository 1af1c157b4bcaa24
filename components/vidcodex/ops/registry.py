"""Register bundles in MLflow and fetch them back. The alias is the only record of the champion."""

import re
import shutil
import tempfile
from pathlib import Path

import mlflow.artifacts
from mlflow.entities.model_registry import ModelVersion
from mlflow.exceptions import MlflowException

from vidcodex.errors import InputError
from vidcodex.files import cache_folder, whole
from vidcodex.ops.pyfunc import BUNDLE_IN_MODEL, save_pyfunc
from vidcodex.ops.tracking import Tracker, has_store
from vidcodex.scoring.manifest import bundle_hash, read_manifest

CHAMPION = "champion"
HASH_TAG = "bundle_hash"
NOT_FOUND = ("RESOURCE_DOES_NOT_EXIST", "INVALID_PARAMETER_VALUE")


def find_version(tracker: Tracker, bundle: Path) -> int | None:
    """Give the version that already holds this bundle."""
    query = f"name = '{tracker.name}' and tags.{HASH_TAG} = '{bundle_hash(bundle)}'"
    return next((int(found.version) for found in tracker.client.search_model_versions(query)), None)


def register(tracker: Tracker, run_id: str, bundle: Path) -> int:
    client = tracker.client
    with tempfile.TemporaryDirectory() as folder:
        save_pyfunc(bundle, Path(folder, "model"))
        client.log_artifacts(run_id, str(Path(folder, "model")), "model")
    if not client.search_registered_models(f"name = '{tracker.name}'"):
        client.create_registered_model(tracker.name)
    source = f"{client.get_run(run_id).info.artifact_uri}/model"
    tags = {HASH_TAG: bundle_hash(bundle)}
    return int(client.create_model_version(tracker.name, source, run_id, tags).version)


def crown(tracker: Tracker, version: int) -> None:
    tracker.client.set_registered_model_alias(tracker.name, CHAMPION, str(version))


def fetch_bundle(project: Path, uri: str) -> Path:
    """Resolve a model URI now, and give its bundle's folder in the cache."""
    missing = f"There is no model {uri}. Train one with `vidcodex run`, or name one with --model."
    if not has_store(project):
        raise InputError(missing)
    tracker = Tracker(project)
    try:
        version = _resolve(tracker, uri)
        known = version and version.tags.get(HASH_TAG, "")
        if known and known.isalnum() and (cached := cache_folder("bundles") / known).is_dir():
            return cached
        # Given a models:/ URI, MLflow would ask the store in the current folder, and make one.
        source = uri
        if version:
            source = tracker.client.get_model_version_download_uri(version.name, version.version)
        with tempfile.TemporaryDirectory() as scratch:
            return _cache(Path(_download(tracker, source, scratch)) / BUNDLE_IN_MODEL, uri)
    except MlflowException as error:
        if error.error_code in NOT_FOUND:
            raise InputError(missing) from error
        raise InputError(f"Cannot fetch the model {uri}: {error.message}") from error


def _resolve(tracker: Tracker, uri: str) -> ModelVersion | None:
    if match := re.fullmatch(r"models:/([^/@]+)@(\w+)", uri):
        return tracker.client.get_model_version_by_alias(*match.groups())
    if match := re.fullmatch(r"models:/([^/@]+)/(\d+)", uri):
        return tracker.client.get_model_version(*match.groups())
    if uri.startswith("models:/"):
        raise InputError(f"Write {uri} as models:/NAME@ALIAS or models:/NAME/VERSION.")
    return None


def _download(tracker: Tracker, uri: str, folder: str) -> str:
    return mlflow.artifacts.download_artifacts(
        uri, dst_path=folder, tracking_uri=tracker.uri, registry_uri=tracker.registry_uri
    )


def _cache(bundle: Path, uri: str) -> Path:
    if not bundle.is_dir():
        raise InputError(f"{uri} is not a vidcodex model.")
    read_manifest(bundle)
    cached = cache_folder("bundles") / bundle_hash(bundle)
    with whole(cached) as draft:
        shutil.copytree(bundle, draft)
    return cached
