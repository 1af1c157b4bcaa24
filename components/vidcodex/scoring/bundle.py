"""A trained model, as ONNX Runtime runs it."""

import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from vidcodex.errors import VideoError
from vidcodex.files import PathLike
from vidcodex.progress import track
from vidcodex.scoring.corrections import number_fixes
from vidcodex.scoring.decision import Classifier, Floats, decide
from vidcodex.scoring.explanation import Correction, Explanation, Sighting, fill_record
from vidcodex.scoring.inputs import find_videos
from vidcodex.scoring.manifest import BACKBONE, CLASSIFIER, CONCEPTS, bundle_hash, read_manifest
from vidcodex.scoring.output import write_scores
from vidcodex.scoring.records import Score, Scores
from vidcodex.video.backbone import Backbone
from vidcodex.video.frames import Clip, read_frames
from vidcodex.video.runtime import open_graph
from vidcodex.video.workers import map_on_cores


class Bundle:
    def __init__(self, folder: Path) -> None:
        self.manifest = read_manifest(folder)
        self.hash = bundle_hash(folder)
        self.labels = self.manifest.labels
        self._backbone = Backbone(folder / BACKBONE)
        self._concepts = open_graph(folder / CONCEPTS)
        graph = open_graph(folder / CLASSIFIER)
        self.classifier = Classifier(
            run=lambda concepts: graph.run(None, {"concepts": concepts}),
            usual=self.manifest.usual,
            rates=self.manifest.rates,
        )

    def score(self, paths: PathLike | Iterable[PathLike]) -> Scores:
        """Score files and folders. A clip that cannot be read gets the status `error`."""
        return Scores(self.stream(paths))

    def stream(self, paths: PathLike | Iterable[PathLike]) -> Iterator[Score]:
        """Like `score`, but yield each record as it is ready."""
        videos = find_videos(paths)
        scores = map_on_cores(lambda path: self.score_clip(Clip(path), _printable(path)), videos)
        return track(scores, "Scoring", total=len(videos))

    def score_to_file(self, paths: PathLike | Iterable[PathLike], out: PathLike) -> None:
        """Write the records to a .jsonl, .csv or .parquet file, which is whole or absent."""
        write_scores(self.stream(paths), Path(out), self.labels)

    def score_clip(self, clip: Clip, name: str) -> Score:
        return self._explain(clip, name, {}).score

    def explain(self, video: PathLike, *, fix: Mapping[str, bool] | None = None) -> Explanation:
        """Score one video. `fix` says which concepts, by name or id, are present or absent."""
        fixes = number_fixes(fix or {}, self.manifest.concepts)
        return self._explain(Clip(Path(video)), _printable(Path(video)), fixes)

    def detect_concepts(self, features: Floats) -> tuple[Floats, Floats]:
        """From [clips, frames, width] features, give probabilities, and beliefs by frame."""
        return self._concepts.run(["concepts", "beliefs"], {"features": features})

    def _explain(self, clip: Clip, name: str, fixes: dict[int, bool]) -> Explanation:
        blank = Score(
            video=name,
            clip_start_s=clip.start_s,
            clip_end_s=clip.end_s,
            status="ok",
            model=self.hash,
        )
        try:
            frames = read_frames(clip, self.manifest.sampling)
        except VideoError as error:
            return Explanation(replace(blank, status="error", error=str(error)))
        if frames.damage:
            blank = replace(blank, status="partial", error=frames.damage)
        features = self._backbone.features(frames).astype(np.float32)
        concepts, beliefs = self.detect_concepts(features[None])
        sighting = Sighting(frames, concepts[0], beliefs[0])
        score = fill_record(blank, sighting, decide(concepts, self.classifier), self.manifest)
        return self._correct(blank, sighting, fixes, score) if fixes else Explanation(score, frames)

    def _correct(
        self, blank: Score, sighting: Sighting, fixes: dict[int, bool], uncorrected: Score
    ) -> Explanation:
        concepts = sighting.concepts.copy()
        concepts[list(fixes)] = list(fixes.values())
        blank = replace(blank, warnings=[f"without corrections, the label is {uncorrected.label}"])
        score = fill_record(blank, sighting, decide(concepts[None], self.classifier), self.manifest)
        corrections = (
            Correction(self.manifest.concepts[k].name, float(sighting.concepts[k]), present)
            for k, present in fixes.items()
        )
        return Explanation(score, sighting.frames, tuple(corrections), uncorrected)


def _printable(path: Path) -> str:
    return os.fsencode(path).decode("utf-8", "backslashreplace")
