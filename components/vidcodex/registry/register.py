"""Register a run's bundle, and promote it if it passes. The flow calls this: DVC might skip it."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from vidcodex.errors import InputError
from vidcodex.ops.mlflow.bundles import HASH_TAG, cache_bundle, fetch_bundle
from vidcodex.ops.mlflow.preflight import require_reachable
from vidcodex.ops.mlflow.tracking import Tracker
from vidcodex.ops.mlflow.versions import Version, Versions
from vidcodex.params import read_params
from vidcodex.pipeline.layout import Layout
from vidcodex.registry.record import CLIPS, recorded_run, tag_inputs
from vidcodex.registry.result import PromotionResult
from vidcodex.registry.standing import stamp_reports
from vidcodex.scoring.manifest import bundle_hash
from vidcodex.utils.files import file_hash, value_hash

if TYPE_CHECKING:
    from vidcodex.registry.compare import GateResult

# Tags of a version: the champion when it came, and hashes of what was last logged and last judged.
RIVAL, LOGGED, JUDGED = "rival", "logged", "judged"


def register(layout: Layout) -> PromotionResult:
    return Registrar(layout).register()


def settled(layout: Layout) -> PromotionResult | None:
    require_reachable(layout.root)
    return Registrar(layout).settled()


class Registrar:
    """Each step checks whether it has been done, so a registration that was killed can resume."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._params = layout, read_params(layout.params)
        self._versions = Versions(Tracker(layout.root, self._params.registry.name))
        self._bundle = bundle_hash(layout.model)
        self._results = value_hash(*map(file_hash, (layout.metrics, layout.search_results)))

    def settled(self) -> PromotionResult | None:
        """Give the result if there is nothing new to log or to judge."""
        version, champion = self._versions.holding(self._bundle), self._versions.champion()
        if not version or not self._is_logged(version) or self._is_lost(champion, version):
            return None
        if result := self._standing(version, champion):
            return self._noted(result)
        return None

    def register(self) -> PromotionResult:
        with self._versions.held():
            version, champion = self._versions.holding(self._bundle), self._versions.champion()
            if not version or not self._is_logged(version):
                version = self._log(version, champion)
            if champion and self._is_lost(champion, version):
                result = self._replace_lost(champion, version)
            else:
                result = self._standing(version, champion) or self._judge(version, champion)
            return self._noted(result, version.number, champion.number if champion else None)

    def _is_lost(self, champion: Version | None, held: Version) -> bool:
        """Tell whether the champion's files have gone. `held` is known to have its own."""
        versions = self._versions
        return bool(
            champion and champion.number != held.number and not versions.has_files(champion)
        )

    def _replace_lost(self, champion: Version, version: Version) -> PromotionResult:
        """The same bundle takes over. No other can be compared with it, so a person must decide."""
        gone = f"The files of version {champion.number}, the champion, have gone"
        if champion.tags.get(HASH_TAG) != self._bundle:
            is_aside = self._versions.is_set_aside(version)
            doubt = "a person took out of service" if is_aside else "cannot be compared with it"
            raise InputError(
                f"{gone}. Restore them from a backup, or type `vidcodex promote {version.number}`"
                f" to serve this run's model, which {doubt}."
            )
        reason = f"Promoted. {gone}, and this is the same model."
        self._versions.set_champion(
            version, instead_of=champion, why=reason, losses=champion.losses
        )
        return PromotionResult(version.number, version.number, True, reason)

    def _is_logged(self, version: Version) -> bool:
        return version.tags.get(LOGGED) == self._results and not self._versions.tracker.outer_run

    def _log(self, version: Version | None, champion: Version | None) -> Version:
        versions = self._versions
        with recorded_run(versions.tracker, self._layout, self._params) as run:
            tags = {HASH_TAG: self._bundle, RIVAL: str(champion.number) if champion else ""}
            version = version or versions.add(run.id, self._layout.model, tags)
            run.close(f"version {version.number}" + (", again" if version.run_id != run.id else ""))
        tag_inputs(versions, (version, self._layout))
        versions.tag(version, **{LOGGED: self._results})
        return versions.get(version.number)

    def _standing(self, version: Version, champion: Version | None) -> PromotionResult | None:
        """Give the result on a version that the gates need not see, or have seen as things are."""
        if champion and champion.number == version.number:
            reason = "It is the champion already."
        elif version.has_served and self._versions.is_set_aside(version):
            reason = "A person took it out of service, so only a person can bring it back."
        elif version.tags.get(JUDGED) == self._case(champion):
            reason = version.events[-1][1]
        else:
            return None
        return PromotionResult(version.number, champion.number if champion else None, False, reason)

    def _case(self, champion: Version | None) -> str:
        clips = map(file_hash, (self._layout.test_labels, self._layout.footage))
        rules = self._params.promotion.model_dump()
        return value_hash(champion and champion.number, self._results, *clips, rules)

    def _judge(self, version: Version, champion: Version | None) -> PromotionResult:
        outcome = self._compare(version, champion)
        reason = f"{'Promoted' if outcome.passed else 'Not promoted'}. {outcome.reason}"
        if outcome.passed:
            self._versions.set_champion(
                version, instead_of=champion, why=reason, losses=outcome.losses
            )
            champion = version
            cache_bundle(self._layout.model)  # So that its first use need not fetch it.
        else:
            self._versions.set_challenger(version, reason)
            self._versions.tag(version, **{JUDGED: self._case(champion)})
        return PromotionResult(version.number, champion.number if champion else None, True, reason)

    def _compare(self, version: Version, champion: Version | None) -> GateResult:
        from vidcodex.registry.compare import Champion, GateResult, compare

        if self._versions.is_set_aside(version):
            return GateResult(False, "A person took the same model out of service.")
        if not champion:
            if any(v.has_served and v.number != version.number for v in self._versions.all()):
                return GateResult(False, "A person must decide. The champion has been removed.")
            return compare(self._layout, self._params, None)
        with tempfile.TemporaryDirectory() as scratch:
            if not (clips := self._versions.artifact(champion, CLIPS, Path(scratch))):
                unknown = f"Nothing records what version {champion.number} learned from."
                return GateResult(False, f"A person must decide. {unknown}")
            uri = f"models:/{self._versions.name}/{champion.number}"
            bundle, learned = fetch_bundle(self._layout.root, uri), pd.read_parquet(clips)
            rival = Champion(champion.number, bundle, learned, champion.losses)
            return compare(self._layout, self._params, rival)

    def _noted(self, result: PromotionResult, *changed: int | None) -> PromotionResult:
        stamp_reports(self._layout, self._versions, *changed)
        self._versions.note_success(result.headline)
        return result
