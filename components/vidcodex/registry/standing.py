"""Keep each version's report true about whether it is in service."""

import tempfile
from pathlib import Path

from vidcodex.ops.mlflow.bundles import HASH_TAG
from vidcodex.ops.mlflow.versions import Version, Versions
from vidcodex.pipeline.layout import Layout
from vidcodex.reports.standing import spelled, stamp
from vidcodex.scoring.manifest import MANIFEST, bundle_hash
from vidcodex.utils.files import write_text


def stamp_reports(layout: Layout, versions: Versions, *changed: int | None) -> None:
    """Stamp the project's own report, and those that the `changed` versions have in MLflow."""
    champion = versions.champion()
    for number in set(filter(None, changed)):
        version = versions.get(number)
        with tempfile.TemporaryDirectory() as scratch:
            if file := versions.artifact(version, layout.report.name, Path(scratch)):
                page = _stamped(file.read_text(encoding="utf-8"), version, champion)
                versions.tracker.client.log_text(version.run_id, page, layout.report.name)
    if layout.findings.exists() and (layout.model / MANIFEST).exists():
        page, own = layout.findings.read_text(encoding="utf-8"), bundle_hash(layout.model)
        holders = [version for version in versions.all() if version.tags.get(HASH_TAG) == own]
        if holders and own[:12] in page:
            write_text(layout.report, _stamped(page, holders[-1], champion))


def _stamped(page: str, version: Version, champion: Version | None) -> str:
    name = f"Version {version.number}, made on {spelled(version.created)},"
    if champion and champion.number == version.number:
        return stamp(page, headline=f"{name} is in service.", detail="", in_service=True)
    other = f"Version {champion.number} is in service." if champion else "No version is in service."
    if version.has_served:
        return stamp(page, headline=f"{name} is no longer in service.", detail=other)
    why = version.events[-1][1].removeprefix("Not promoted. ") if version.events else ""
    return stamp(page, headline=f"{name} was rejected.", detail=f"{other} {why}")
