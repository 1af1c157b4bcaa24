"""A trained model, as ONNX Runtime runs it."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from vidcodex.errors import VideoError
from vidcodex.files import PathLike
from vidcodex.progress import track
from vidcodex.scoring.decision import Classifier, Floats, decide, time_span
from vidcodex.scoring.inputs import find_videos
from vidcodex.scoring.manifest import BACKBONE, CLASSIFIER, CONCEPTS, bundle_hash, read_manifest
from vidcodex.scoring.output import write_scores
from vidcodex.scoring.records import Score, Scores, ShownConcept
from vidcodex.video.backbone import Backbone
from vidcodex.video.frames import Clip, Frames, read_frames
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
            run=lambda concepts: graph.run(["logits", "attention"], {"concepts": concepts}),
            weights=np.array(self.manifest.weights, np.float32),
            rates=np.array([concept.rate for concept in self.manifest.concepts], np.float32),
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
        try:
            frames = read_frames(clip, self.manifest.sampling)
        except VideoError as error:
            return Score(
                video=name,
                clip_start_s=clip.start_s,
                clip_end_s=clip.end_s,
                status="error",
                error=str(error),
                model=self.hash,
            )
        return self._explain(clip, name, frames)

    def detect_concepts(self, features: Floats) -> tuple[Floats, Floats]:
        """From [clips, frames, width] features, give probabilities, and logits for each frame."""
        return self._concepts.run(["concepts", "frame_logits"], {"features": features})

    def _explain(self, clip: Clip, name: str, frames: Frames) -> Score:
        features = self._backbone.features(frames).astype(np.float32)
        concepts, frame_logits = self.detect_concepts(features[None])
        decision = decide(concepts, self.classifier)
        label, logits, contributions = (
            decision.labels[0],
            decision.logits[0],
            decision.contributions[0],
        )
        odds = np.exp(logits.astype(float) - logits.max())
        probabilities = dict(zip(self.labels, map(float, odds / odds.sum()), strict=True))

        shown = []
        for k in sorted(np.flatnonzero(decision.shown[0]), key=lambda k: -contributions[k]):
            start, end = time_span(frame_logits[0, :, k], frames.edges_s)
            concept = ShownConcept(
                id=self.manifest.concepts[k].id,
                name=self.manifest.concepts[k].name,
                present=True,
                probability=float(concepts[0, k]),
                attention=float(decision.attention[0, k]),
                contribution=float(contributions[k]),
                start_s=round(start, 3),
                end_s=round(end, 3),
            )
            shown.append(concept)
        return Score(
            video=name,
            clip_start_s=clip.start_s,
            clip_end_s=clip.end_s,
            status="partial" if frames.damage else "ok",
            error=frames.damage,
            warnings=[] if shown else ["no concept was seen clearly enough to support the label"],
            model=self.hash,
            label=self.labels[label],
            confidence=probabilities[self.labels[label]],
            probabilities=probabilities,
            logit=float(logits[label]),
            base=self.manifest.bases[label],
            others=float(contributions[~decision.shown[0]].sum()),
            concepts=shown,
        )


def _printable(path: Path) -> str:
    return os.fsencode(path).decode("utf-8", "backslashreplace")
