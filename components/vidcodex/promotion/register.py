"""Register a run's bundle, and promote it if it passes. The flow calls this: DVC might skip it."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from vidcodex.files import file_hash, value_hash
from vidcodex.ops.mlflow.bundles import HASH_TAG, cache_bundle, fetch_bundle
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.ops.mlflow.versions import Version, Versions
from vidcodex.params import Params
from vidcodex.promotion.ruling import Ruling
from vidcodex.scoring.manifest import bundle_hash
from vidcodex.stages.layout import Layout

if TYPE_CHECKING:
    from vidcodex.promotion.contest import Verdict

CLIPS, VOCABULARY = "clips.parquet", "concepts.json"  # Artifacts of a version's run.
# Tags of a version: the champion when it came, and hashes of what was last logged and last judged.
RIVAL, LOGGED, JUDGED = "rival", "logged", "judged"


class Registrar:
    """Each step checks whether it has been done, so a registration that was killed can resume."""

    def __init__(self, layout: Layout, params: Params) -> None:
        self._layout, self._params = layout, params
        self._versions = Versions(Tracker(layout.root, params.registry.name))
        self._bundle = bundle_hash(layout.model)
        self._results = value_hash(*map(file_hash, (layout.metrics, layout.standings)))

    def settled(self) -> Ruling | None:
        """Give the ruling if there is nothing new to log or to judge."""
        version, champion = self._versions.holding(self._bundle), self._versions.champion()
        if version and self._is_logged(version) and (ruling := self._standing(version, champion)):
            return self._noted(ruling)
        return None

    def register(self) -> Ruling:
        with self._versions.held():
            version, champion = self._versions.holding(self._bundle), self._versions.champion()
            if not version or not self._is_logged(version):
                version = self._log(version, champion)
            return self._noted(self._standing(version, champion) or self._judge(version, champion))

    def _is_logged(self, version: Version) -> bool:
        return version.tags.get(LOGGED) == self._results and not self._versions.tracker.outer_run

    def _log(self, version: Version | None, champion: Version | None) -> Version:
        from vidcodex.promotion.record import recorded_run

        versions = self._versions
        with recorded_run(versions.tracker, self._layout, self._params, clips_as=CLIPS) as run:
            tags = {HASH_TAG: self._bundle, RIVAL: str(champion.number) if champion else ""}
            version = version or versions.add(run.id, self._layout.model, tags)
            run.close(f"version {version.number}" + (", again" if version.run_id != run.id else ""))
        versions.tag(version, **{LOGGED: self._results})
        return version

    def _standing(self, version: Version, champion: Version | None) -> Ruling | None:
        """Give the ruling on a version that the gates need not see, or have seen as things are."""
        if champion and champion.number == version.number:
            reason = "It is the champion already."
        elif self._versions.is_set_aside(version):
            reason = "A person took it out of service, so only a person can bring it back."
        elif version.tags.get(JUDGED) == self._case(champion):
            reason = version.events[-1][1]
        else:
            return None
        return Ruling(version.number, champion.number if champion else None, False, reason)

    def _case(self, champion: Version | None) -> str:
        clips = map(file_hash, (self._layout.test_labels, self._layout.footage))
        rules = self._params.promotion.model_dump()
        return value_hash(champion and champion.number, self._results, *clips, rules)

    def _judge(self, version: Version, champion: Version | None) -> Ruling:
        verdict = self._contest(version, champion)
        reason = f"{'Promoted' if verdict.passed else 'Not promoted'}. {verdict.reason}"
        if verdict.passed:
            self._versions.crown(version, instead_of=champion, why=reason, losses=verdict.losses)
            champion = version
            cache_bundle(self._layout.model)  # So that its first use need not fetch it.
        else:
            self._versions.hold_back(version, reason)
            self._versions.tag(version, **{JUDGED: self._case(champion)})
        return Ruling(version.number, champion.number if champion else None, True, reason)

    def _contest(self, version: Version, champion: Version | None) -> "Verdict":
        import pandas as pd

        from vidcodex.promotion.contest import Champion, Verdict, contest

        if not champion:
            if any(v.has_served and v.number != version.number for v in self._versions.all()):
                return Verdict(False, "A person must decide. The champion has been removed.")
            return contest(self._layout, self._params, None)
        with tempfile.TemporaryDirectory() as scratch:
            clips, vocabulary = (
                self._versions.artifact(champion, name, Path(scratch))
                for name in (CLIPS, VOCABULARY)
            )
            if not clips or not vocabulary:
                unknown = f"Nothing records what version {champion.number} learned from."
                return Verdict(False, f"A person must decide. {unknown}")
            uri = f"models:/{self._versions.name}/{champion.number}"
            bundle, learned = fetch_bundle(self._layout.root, uri), pd.read_parquet(clips)
            rival = Champion(champion.number, bundle, vocabulary, learned, champion.losses)
            return contest(self._layout, self._params, rival)

    def _noted(self, ruling: Ruling) -> Ruling:
        self._versions.note_success(ruling.headline)
        return ruling
