"""A project's registered versions. The alias is the only record of which is champion.

Each change writes its tags first, and then moves the alias in one call. So a change that is cut
short leaves the champion as it was, and can be made again.
"""

import getpass
import json
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import mlflow.pyfunc
from filelock import FileLock
from mlflow.entities import Run
from mlflow.entities.model_registry import ModelVersion, RegisteredModel
from mlflow.models import ModelSignature
from mlflow.types import ColSpec, Schema

from vidcodex.errors import InputError, NotInMlflowError, TransientError
from vidcodex.ops.mlflow.bundles import BUNDLE_IN_MODEL, HASH_TAG
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.scoring.manifest import BACKBONE
from vidcodex.utils.cache import cache_folder, installed_versions
from vidcodex.utils.files import link_to_twin, value_hash

CHAMPION, CHALLENGER = "champion", "challenger"
EVENT = "event "  # Followed by a time, such a tag's name holds what happened then.
REPLACED, LOSSES, LAST_SUCCESS = "replaced", "losses", "last_success"
INPUTS, ASIDE = "inputs", "set_aside"
PACKAGE = Path(__file__).parents[2]
REQUIREMENTS = "mlflow av numpy onnx platformdirs psutil pydantic ruamel.yaml"
RUNTIMES = {  # As in pyproject.toml. The GPU build runs on a CPU too.
    "onnxruntime-gpu[cuda,cudnn]": "sys_platform == 'linux' and platform_machine == 'x86_64'",
    "onnxruntime": "sys_platform != 'linux' or platform_machine != 'x86_64'",
}


@dataclass(frozen=True)
class Version:
    number: int
    run_id: str
    created: datetime
    tags: Mapping[str, str]

    @property
    def events(self) -> list[tuple[datetime, str]]:
        return sorted(
            (datetime.fromisoformat(name.removeprefix(EVENT)), text)
            for name, text in self.tags.items()
            if name.startswith(EVENT)
        )

    @property
    def losses(self) -> dict[str, float]:
        """Give how far each measure had fallen below the best champion's, when it became one."""
        return json.loads(self.tags.get(LOSSES, "{}"))

    @property
    def has_served(self) -> bool:
        return REPLACED in self.tags

    @property
    def aside_tags(self) -> list[str]:
        """These are the model's tags and name the bundle and its inputs, so they outlast it.

        Setting it aside writes the first two. Any others only match those of earlier releases.
        """
        names = self.tags.get(HASH_TAG, self.number), *self.tags.get(INPUTS, "").split()
        return [f"{ASIDE} {name}" for name in names]


class Versions:
    def __init__(self, tracker: Tracker) -> None:
        self.tracker, self._client, self.name = tracker, tracker.client, tracker.name

    @contextmanager
    def held(self) -> Iterator[None]:
        """Keep other processes on this machine from changing the champion."""
        with FileLock(cache_folder("locks") / value_hash(self.tracker.registry_uri, self.name)):
            yield

    def all(self) -> list[Version]:
        """List them, oldest first."""
        found = self._client.search_model_versions(f"name = '{self.name}'")
        return sorted(map(_version, found), key=lambda version: version.number)

    def get(self, number: int) -> Version:
        with suppress(NotInMlflowError):
            return _version(self._client.get_model_version(self.name, str(number)))
        known = ", ".join(str(version.number) for version in self.all()) or "none"
        raise InputError(f"{self.name} has no version {number}. It has: {known}.")

    def holding(self, content_hash: str) -> Version | None:
        """Give a version that still has the files of this bundle."""
        query = f"name = '{self.name}' and tags.{HASH_TAG} = '{content_hash}'"
        found = map(_version, self._client.search_model_versions(query))
        return next(filter(self.has_files, found), None)

    def has_files(self, version: Version) -> bool:
        place = self._client.get_model_version_download_uri(self.name, str(version.number))
        with suppress(NotInMlflowError):
            return bool(self.tracker.listing(place))
        return False

    def aliases(self) -> dict[str, int]:
        model = self._model()
        return {alias: int(number) for alias, number in model.aliases.items()} if model else {}

    def champion(self) -> Version | None:
        number = self.aliases().get(CHAMPION)
        return self.get(number) if number else None

    def is_set_aside(self, version: Version) -> bool:
        """Tell whether a person took its bundle, or one with the same inputs, out of service."""
        return bool((model := self._model()) and model.tags.keys() & version.aside_tags)

    def add(self, run_id: str, bundle: Path, tags: Mapping[str, str]) -> Version:
        """The version appears only once all its files are stored."""

        with tempfile.TemporaryDirectory() as folder:
            save_pyfunc(bundle, Path(folder, "model"))
            self._client.log_artifacts(run_id, str(Path(folder, "model")), "model")
        if not self._model():
            self._client.create_registered_model(self.name)
        source = f"{self._client.get_run(run_id).info.artifact_uri}/model"
        if local := self.tracker.local_folder(run_id):
            backbone = f"artifacts/model/{BUNDLE_IN_MODEL}/{BACKBONE}"
            earlier = map(self.own_folder, reversed(self.all()))
            link_to_twin(local / backbone, (other / backbone for other in earlier if other))
        return _version(self._client.create_model_version(self.name, source, run_id, dict(tags)))

    def tag(self, version: Version, **tags: str) -> None:
        for name, value in tags.items():
            self._client.set_model_version_tag(self.name, str(version.number), name, value)

    def tag_inputs(self, version: Version, hashes: list[str], *, aside: bool) -> None:
        for inputs in hashes[:1] if aside else ():
            self._client.set_registered_model_tag(self.name, f"{ASIDE} {inputs}", _now())
        self.tag(version, **{INPUTS: " ".join(hashes)})

    def removable(self, *, keep: int) -> list[Version]:
        """List those that vidcodex registered and nothing needs, but for the newest `keep`."""
        versions, champion = self.all(), self.champion()
        needed = {*self.aliases().values(), int((champion and champion.tags.get(REPLACED)) or 0)}
        older = versions[: max(len(versions) - keep, 0)]
        return [v for v in older if v.number not in needed and HASH_TAG in v.tags]

    def own_folder(self, version: Version) -> Path | None:
        """Give the folder of its run, if that is on this machine and serves no other version."""
        return self.tracker.local_folder(version.run_id) if self._has_own_run(version) else None

    def remove(self, version: Version) -> None:
        """Delete it, and its run. MLflow keeps a deleted run's metrics until `mlflow gc`."""
        if self._has_own_run(version):
            for trial in self.tracker.children(version.run_id):
                self._client.delete_run(trial.info.run_id)
            self._client.delete_run(version.run_id)
        self._client.delete_model_version(self.name, str(version.number))

    def set_champion(
        self, version: Version, *, instead_of: Version | None, why: str, losses: dict[str, float]
    ) -> None:
        lineage = {REPLACED: str(instead_of.number) if instead_of else ""}
        self.tag(version, **lineage, **{LOSSES: json.dumps(losses)})
        self._move_alias(version, instead_of, why)

    def set_challenger(self, version: Version, why: str) -> None:
        self._record(version, why)
        self._client.set_registered_model_alias(self.name, CHALLENGER, str(version.number))

    def promote(self, number: int) -> Version | None:
        """Make a version champion whatever the gates say. Give the one that was."""
        with self.held():
            version, champion = self.get(number), self.champion()
            if not champion or champion.number != number:
                self._require_files(version)
                if champion:
                    self._set_aside(champion, f"Replaced with version {number} by {_person()}.")
                self.set_champion(
                    version, instead_of=champion, why=f"Promoted by {_person()}.", losses={}
                )
            return champion

    def roll_back(self) -> Version:
        """Bring back the version that the champion replaced, and give it."""
        with self.held():
            if not (champion := self.champion()):
                raise InputError(f"{self.name} has no champion to roll back.")
            if not (replaced := champion.tags.get(REPLACED)):
                raise InputError(
                    f"Version {champion.number} replaced no champion, so there is none to go back "
                    "to. Choose a version with `vidcodex promote`."
                )
            self._require_files(earlier := self.get(int(replaced)))
            self._set_aside(champion, f"Rolled back to version {replaced} by {_person()}.")
            why = f"Restored by {_person()}, who rolled back version {champion.number}."
            self._move_alias(earlier, champion, why)
            return earlier

    def note_success(self, text: str) -> None:
        self._client.set_registered_model_tag(self.name, LAST_SUCCESS, f"{_now()} {text}")

    def last_success(self) -> tuple[datetime, str] | None:
        model = self._model()
        time, _, text = (model.tags if model else {}).get(LAST_SUCCESS, "").partition(" ")
        return (datetime.fromisoformat(time), text) if time else None

    def run_of(self, version: Version) -> Run | None:
        with suppress(NotInMlflowError):
            return self._client.get_run(version.run_id) if version.run_id else None
        return None

    def artifact(self, version: Version, name: str, folder: Path) -> Path | None:
        """Fetch a file of the version's run. One that vidcodex did not register has none."""
        run = self.run_of(version)
        if not run or name not in self.tracker.listing(run.info.artifact_uri):
            return None
        return self.tracker.download(f"{run.info.artifact_uri}/{name}", folder)

    def _has_own_run(self, version: Version) -> bool:
        """A copy of a version under another model's name uses the same run's files."""
        users = self._client.search_model_versions(f"run_id = '{version.run_id}'")
        return len(users) == 1 and self.run_of(version) is not None

    def _require_files(self, version: Version) -> None:
        if not self.has_files(version):
            raise InputError(
                f"The files of version {version.number} have gone, as when its run is deleted. "
                "Choose another with `vidcodex promote`."
            )

    def _move_alias(self, version: Version, champion: Version | None, why: str) -> None:
        aliases = self.aliases()
        if aliases.get(CHAMPION) != (champion and champion.number):
            raise TransientError(f"Someone else has just changed the champion of {self.name}.")
        self._record(version, why)
        for tag in version.aside_tags:
            self._client.delete_registered_model_tag(self.name, tag)
        self._client.set_registered_model_alias(self.name, CHAMPION, str(version.number))
        if 0 < aliases.get(CHALLENGER, 0) <= version.number:
            self._client.delete_registered_model_alias(self.name, CHALLENGER)

    def _set_aside(self, version: Version, why: str) -> None:
        for tag in version.aside_tags[:2]:
            self._client.set_registered_model_tag(self.name, tag, _now())
        self._record(version, why)

    def _record(self, version: Version, text: str) -> None:
        self.tag(version, **{EVENT + _now(): text[:4000]})

    def _model(self) -> RegisteredModel | None:
        with suppress(NotInMlflowError):
            return self._client.get_registered_model(self.name)
        return None


def _version(found: ModelVersion) -> Version:
    created = datetime.fromtimestamp(found.creation_timestamp / 1000, UTC)
    return Version(int(found.version), found.run_id or "", created, found.tags)


def _now() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}"


def _person() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:  # A container's user may have no name.
        return "hand"


def save_pyfunc(bundle: Path, folder: Path) -> None:
    """Wrap a bundle as an MLflow model that carries its own code, and needs no torch."""
    mlflow.pyfunc.save_model(
        str(folder),
        python_model=str(Path(__file__).with_name("pyfunc_entry.py")),
        code_paths=[str(PACKAGE)],
        artifacts={"bundle": str(bundle)},
        signature=ModelSignature(inputs=Schema([ColSpec("binary", "video")])),
        pip_requirements=requirements(),
    )


def requirements() -> list[str]:
    """Pin what is installed here, in a way that suits any host."""
    runtime, *_ = installed_versions("onnxruntime onnxruntime-gpu").values()
    return [
        *(f"{name}=={version}" for name, version in installed_versions(REQUIREMENTS).items()),
        *(f"{name}=={runtime}; {hosts}" for name, hosts in RUNTIMES.items()),
    ]
