"""The files that vidcodex writes into a project, and how a later release brings them up to date.

vidcodex.json records the release, and a hash of each file as it was written. A file with another
hash has been edited. params.yaml and curation.yaml are the user's, and are never written again.
"""

import difflib
import hashlib
import logging
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from packaging.version import Version
from pydantic import BaseModel, Field, ValidationError

from vidcodex import __version__
from vidcodex.errors import InputError
from vidcodex.params import VideoParams, read_params
from vidcodex.pipeline.definition import dvc_yaml, is_current
from vidcodex.pipeline.layout import Layout
from vidcodex.project.gitignore import keep_out_of_git
from vidcodex.utils.files import atomic_write, write_json, write_text

# In the repository these are links to the files at its root, so that there is one copy of each.
TEMPLATE = Path(__file__).with_name("template")
MANAGED = ("dvc.yaml", "MLproject", "prefect.yaml", "flows/retrain.py", "flows/score.py")
# Deployments are named after the model, so that projects can share a Prefect server.
DEPLOYMENT = re.compile(r'(?<=- name: )"[\w.-]+"$', re.MULTILINE)
RETIRED_OUTPUTS = ("build/library.json", "build/controls.npz", "build/watched/library")

log = logging.getLogger(__name__)


class Stamp(BaseModel):
    release: str = Field(pattern=r"^\d+(\.\d+)*(\.?(a|b|rc|post|dev)\d+)*$")
    files: dict[str, str]


UNSTAMPED = Stamp(  # The first release wrote no vidcodex.json.
    release="0.1.0",
    files={
        "dvc.yaml": "49999f17ab58b46c",
        "MLproject": "2de2f1cc8cd5a5c1",
        "prefect.yaml": "9dae094df98f47f9",
        "flows/retrain.py": "96bf9915f2258b30",
        "flows/score.py": "7d73055de5f0d7b2",
    },
)


@dataclass(frozen=True)
class FileUpdate:
    name: str  # From the project's folder.
    diff: str  # From what was there to what is there now.
    backup: Path | None  # The copy, if it had been edited.


def write_managed_files(layout: Layout, model_name: str) -> None:
    for name in MANAGED:
        write_text(layout.root / name, _wanted(name, f'"{model_name}"'))
    _write_stamp(layout, {name: _fingerprint(_wanted(name)) for name in MANAGED})


def upgrade(layout: Layout, model_name: str, *, replace_edited: bool) -> list[FileUpdate]:
    """Bring each file to this release. One whose template is as it was keeps its edits anyway.

    The stamp is written last, so an upgrade that is cut short is finished by the next.
    """
    stamp, updates, written = read_stamp(layout), [], {}
    keep_out_of_git(layout.root, params := read_params(layout.params))
    if layout.dvc_lock.exists() and not layout.splits.exists():
        from vidcodex.pipeline.splits import restore_splits

        restore_splits(layout, params)
    for name in MANAGED:
        path = layout.root / name
        text = path.read_text("utf-8-sig", "replace") if path.exists() else ""
        found, wanted = _fingerprint(text), _fingerprint(_wanted(name))
        written[name] = base = stamp.files.get(name, _fingerprint(""))
        is_edited = found not in (base, UNSTAMPED.files.get(name))
        is_usable = path.exists() and (path != layout.dvc_yaml or is_current(layout))
        if found == wanted or (is_edited and base == wanted and is_usable):
            written[name] = wanted
        elif replace_edited or not is_edited:
            own_name = next(iter(DEPLOYMENT.findall(text)), f'"{model_name}"')
            updates.append(_replace(layout, name, text, _wanted(name, own_name), keep=is_edited))
            written[name] = wanted
        elif stamp.release != __version__ and path.exists():
            log.warning("%s has your edits, so it stays. `vidcodex upgrade` replaces it.", name)
    if Stamp(release=__version__, files=written) != stamp:
        for path in (layout.root / name for name in RETIRED_OUTPUTS):
            shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
        _write_stamp(layout, written)
    video, default = params.video, VideoParams()
    # The paper's pooling is kept for comparison, and would leave the new backbone without flow.
    if stamp is UNSTAMPED and video.backbone != default.backbone and video.pooling == "moments":
        log.info(
            "The project keeps its backbone. The new default sees real video far better. To move "
            "to it, set video.backbone to %s in params.yaml.",
            default.backbone,
        )
    if updates:
        names = ", ".join(update.name for update in updates)
        log.info("Brought up to date for vidcodex %s: %s", __version__, names)
    return updates


def _wanted(name: str, deployment: str = "vidcodex") -> str:
    text = dvc_yaml() if name == "dvc.yaml" else (TEMPLATE / name).read_text("utf-8")
    return text.replace("- name: vidcodex", f"- name: {deployment}")


def _fingerprint(text: str) -> str:
    return hashlib.sha256(DEPLOYMENT.sub("vidcodex", text).encode()).hexdigest()[:16]


def _replace(layout: Layout, name: str, old: str, new: str, *, keep: bool) -> FileUpdate:
    path, backup = layout.root / name, None
    if keep and path.exists():
        backup = path.with_name(f"{path.name}.{_fingerprint(old)[:8]}.bak")
        with atomic_write(backup) as draft:
            shutil.copy(path, draft)
    write_text(path, new)
    lines = old.splitlines(), new.splitlines(), f"{name}, before", f"{name}, now"
    return FileUpdate(name, "\n".join(difflib.unified_diff(*lines, lineterm="")), backup)


def read_stamp(layout: Layout) -> Stamp:
    if not layout.stamp.exists():
        return UNSTAMPED
    try:
        stamp = Stamp.model_validate_json(layout.stamp.read_text("utf-8-sig", "replace"))
    except ValidationError:
        raise InputError(f"{layout.stamp} is damaged. Restore it, or delete it.") from None
    if Version(stamp.release) > Version(__version__):
        raise InputError(
            f"{layout.root} is a project of vidcodex {stamp.release}, and this is {__version__}. "
            "Install that release, or a later one."
        )
    return stamp


def _write_stamp(layout: Layout, files: dict[str, str]) -> None:
    write_json(layout.stamp, Stamp(release=__version__, files=files).model_dump())
