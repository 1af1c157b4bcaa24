"""Find out early whether a backbone can be used. With a preset's, that loads no torch."""

from contextlib import suppress
from pathlib import Path

from vidcodex.errors import InputError
from vidcodex.params import VideoParams

# The presets' backbones, each with the least video.size at which it keeps position.
KNOWN_GOOD = {
    "mobilenetv3_large_100.ra_in1k": 33,
    "vit_small_patch14_dinov2.lvd142m": 32,
    "inception_v3.tv_in1k": 107,
}


def require_usable_backbone(params: VideoParams, project: Path) -> None:
    """Raise `InputError` unless a run in `project` could load it. Download it if it is not here."""
    name = params.backbone
    if (project / name).is_dir():
        params = params.model_copy(update={"backbone": str(project / name)})
    elif Path(name).is_dir():
        raise InputError(
            f"Cannot load the backbone '{name}': a run looks for that folder in {project}.\n"
            f"Set video.backbone to {Path(name).resolve()}"
        )
    elif name in KNOWN_GOOD and params.size >= KNOWN_GOOD[name] and _is_downloaded(name):
        return

    from vidcodex.features.export import load_frame_encoder

    load_frame_encoder(params)


def _is_downloaded(name: str) -> bool:
    from huggingface_hub import try_to_load_from_cache
    from safetensors import SafetensorError, safe_open

    if isinstance(weights := try_to_load_from_cache(f"timm/{name}", "model.safetensors"), str):
        with suppress(SafetensorError, OSError), safe_open(weights, "np"):  # It checks the length.
            return True
    return False
