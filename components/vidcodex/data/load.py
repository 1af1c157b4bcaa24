"""Everything that happens to a table before a run learns from it, in order."""

from pathlib import Path

from vidcodex.data.annotations import Annotations
from vidcodex.data.clean import read_annotations
from vidcodex.data.footage import with_readable_videos, without_copies
from vidcodex.data.sources import Source
from vidcodex.data.split import carve_splits
from vidcodex.data.validate import with_warnings
from vidcodex.params import DataParams


def usable_annotations(
    table: Source, videos: Path | None, params: DataParams, *, memo: Path | None = None
) -> Annotations:
    """Read, clean and split a table, and check its videos unless `videos` is None."""
    data = carve_splits(read_annotations(table, params, videos=videos), params)
    if videos is not None:
        data = without_copies(with_readable_videos(data, videos, memo=memo))
    return with_warnings(data)
