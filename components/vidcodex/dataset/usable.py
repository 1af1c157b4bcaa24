"""Everything that happens to a table before a run learns from it, in order."""

from pathlib import Path

from vidcodex.dataset.annotations import Annotations
from vidcodex.dataset.clean import read_annotations
from vidcodex.dataset.footage import with_readable_videos, without_leaked_copies
from vidcodex.dataset.split import carve_splits
from vidcodex.params import DataParams


def usable_annotations(
    table: Path, videos: Path | None, params: DataParams, *, memo: Path | None = None
) -> Annotations:
    """Read, clean and split a table, and check its videos unless `videos` is None."""
    data = read_annotations(table, params)
    data = carve_splits(data, val_share=params.val_share, test_share=params.test_share)
    if videos is None:
        return data
    return without_leaked_copies(with_readable_videos(data, videos, memo=memo))
