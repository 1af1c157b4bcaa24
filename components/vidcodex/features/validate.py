"""Find out early whether a backbone can be used. With a preset's, that loads no torch."""

import math
from contextlib import suppress
from pathlib import Path

from vidcodex.errors import InputError
from vidcodex.params import PRESETS, VideoParams

DEFAULT, SECOND = VideoParams().backbone, str(PRESETS["accurate"]["video.second_backbone"])
# The presets' backbones, each with the least video.size at which it keeps position.
KNOWN_GOOD = {
    DEFAULT: 64,
    SECOND: 32,
    "mobilenetv3_large_100.ra_in1k": 33,
    "inception_v3.tv_in1k": 107,
}


def require_usable_backbone(params: VideoParams, project: Path) -> None:
    """Raise `InputError` unless a run in `project` could load it. Download it if it is not here."""
    names = {"backbone": params.backbone, "second_backbone": params.second_backbone}
    found = {key: _locate(key, name, project) for key, name in names.items() if name}
    is_known = all(params.size >= KNOWN_GOOD.get(name, math.inf) for name in found.values())
    is_sound_pair = not params.second_backbone or list(found.values()) == [DEFAULT, SECOND]
    if is_known and is_sound_pair and all(map(_is_downloaded, found.values())):
        return

    from vidcodex.features.encoders import load_backbone

    load_backbone(params.model_copy(update=found))


def require_text_tower(params: VideoParams, project: Path) -> None:
    """Raise `InputError` unless the backbone can take descriptions."""
    if params.backbone not in (DEFAULT, SECOND):
        from vidcodex.features.export import streams_of

        alone = {"backbone": _locate("backbone", params.backbone, project), "second_backbone": None}
        if not streams_of(params.model_copy(update=alone)).embedding:
            raise no_text_tower(params.backbone)


def no_text_tower(backbone: str) -> InputError:
    return InputError(
        f"curation.yaml has 'describe', but the backbone {backbone} has no text tower to read it.\n"
        f"Type `vidcodex run --set video.backbone={DEFAULT}`, or take 'describe' out."
    )


def _locate(key: str, name: str, project: Path) -> str:
    if (project / name).is_dir():
        return str(project / name)
    if Path(name).is_dir():
        raise InputError(
            f"Cannot load the backbone '{name}': a run looks for that folder in {project}.\n"
            f"Set video.{key} to {Path(name).resolve()}"
        )
    return name


def _is_downloaded(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache
    from safetensors import SafetensorError, safe_open

    repository = name if "/" in name else f"timm/{name}"
    if isinstance(weights := try_to_load_from_cache(repository, "model.safetensors"), str):
        with suppress(SafetensorError, OSError), safe_open(weights, "np"):  # It checks the length.
            return True
    return False
