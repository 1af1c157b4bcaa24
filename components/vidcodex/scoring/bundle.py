"""A trained model, as ONNX Runtime runs it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Unpack

import numpy as np

from vidcodex.errors import VideoError
from vidcodex.files import PathLike
from vidcodex.progress import track
from vidcodex.scoring.corrections import number_fixes
from vidcodex.scoring.decision import Classifier, Floats, decide, is_present
from vidcodex.scoring.explanation import Correction, Explanation, Sighting, fill_record
from vidcodex.scoring.inputs import Inputs, Job, Options, find_clips, job_for
from vidcodex.scoring.manifest import BACKBONE, CLASSIFIER, CONCEPTS, bundle_hash, read_manifest
from vidcodex.scoring.output import require_writable, write_scores
from vidcodex.scoring.records import Score, Scores
from vidcodex.video.backbone import Backbone
from vidcodex.video.frames import read_frames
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

    def score(self, inputs: Inputs, **options: Unpack[Options]) -> Scores:
        """Score files, folders and tables. A clip that cannot be read gets the status `error`."""
        return Scores(self.stream(inputs, **options))

    def stream(self, inputs: Inputs, **options: Unpack[Options]) -> Iterator[Score]:
        """Like `score`, but yield each record as it is ready."""
        jobs = find_clips(inputs, self.manifest.columns, **options)
        return track(map_on_cores(self.score_job, jobs), "Scoring", total=len(jobs))

    def score_to_file(self, inputs: Inputs, out: PathLike, **options: Unpack[Options]) -> None:
        """Write the records to a .jsonl, .csv or .parquet file, which is whole or absent."""
        require_writable(Path(out))
        write_scores(self.stream(inputs, **options), Path(out), self.labels)

    def score_job(self, job: Job) -> Score:
        return self._explain(job, {}).score

    def explain(self, video: PathLike, *, fix: Mapping[str, bool] | None = None) -> Explanation:
        """Score one video. `fix` says which concepts, by name or id, are present or absent."""
        fixes = number_fixes(fix or {}, self.manifest.concepts)
        return self._explain(job_for(Path(video)), fixes)

    def detect_concepts(self, features: Floats) -> tuple[Floats, Floats]:
        """From [clips, frames, width] features, give probabilities, and beliefs by frame."""
        return self._concepts.run(["concepts", "beliefs"], {"features": features})

    def _explain(self, job: Job, fixes: dict[int, bool]) -> Explanation:
        clip = job.clip
        blank = Score(
            video=job.name,
            clip_start_s=clip.start_s,
            clip_end_s=clip.end_s,
            status="ok",
            model=self.hash,
        )
        try:
            if job.problem:
                raise VideoError(job.problem)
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
        seen, entries = is_present(sighting.concepts, self.manifest.usual), self.manifest.concepts
        corrections = (
            Correction(
                entries[k].id, entries[k].name, float(sighting.concepts[k]), seen[k], present
            )
            for k, present in fixes.items()
        )
        return Explanation(score, sighting.frames, tuple(corrections), uncorrected)
