"""A trained model, as ONNX Runtime runs it."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Unpack

import numpy as np

from vidcodex.errors import VideoError
from vidcodex.features.backbone import Backbone
from vidcodex.scoring import explanation
from vidcodex.scoring.batch import Scorer, Spool, Summary, score_batch
from vidcodex.scoring.decision import Classifier, Decisions, Floats, decide
from vidcodex.scoring.explanation import ConceptPrediction, Explanation
from vidcodex.scoring.inputs import Inputs, Job, Options, find_clips, job_for, windows_of
from vidcodex.scoring.manifest import GRAPHS, MANIFEST, bundle_hash, damaged, read_manifest
from vidcodex.scoring.records import Score, Scores, require_writable
from vidcodex.utils.files import PathLike
from vidcodex.utils.onnx_runtime import Device, open_graph, require_known
from vidcodex.utils.parallel import as_done, in_order
from vidcodex.utils.progress import track
from vidcodex.video.frames import read_frames
from vidcodex.video.sources import locate


class Bundle:
    """A trained model, ready to score clips. `vidcodex.load_model` makes one.

    Args:
        folder: Holds the ONNX graphs and their manifest.
        device: What runs the backbone: "auto", "cpu" or "cuda".
        remote_scorer: Makes a scorer that runs batches on a cluster. By default they run here.

    Attributes:
        labels: The labels that it can give.
        hash: Its content hash, which every record carries as `model`.
        manifest: Its concepts, sampling and provenance.
    """

    def __init__(
        self,
        folder: Path,
        *,
        device: Device = "auto",
        remote_scorer: Callable[[Bundle], Scorer] | None = None,
    ) -> None:
        require_known(device)
        self.folder, self.device = folder.absolute(), device
        self.manifest = read_manifest(folder)
        self.hash = bundle_hash(folder)
        self.labels = self.manifest.labels
        self._backbone_file, *heads = (self.folder / name for name in GRAPHS)
        self._concepts, graph = map(open_graph, heads)
        self.classifier = Classifier(
            run=lambda concepts: graph.run(None, {"concepts": concepts}),
            prior=self.manifest.prior,
            rates=self.manifest.rates,
            calibration=self.manifest.calibration,
        )
        self._require_fit()
        self._remote = remote_scorer(self) if remote_scorer else None
        if not remote_scorer and self.backbone.size != self.manifest.sampling.size:
            raise damaged(folder, f"{MANIFEST} does not fit {self._backbone_file.name}")

    @cached_property
    def backbone(self) -> Backbone:
        precision = self.manifest.training.precision
        return Backbone(self._backbone_file, device=self.device, precision=precision)

    @property
    def provider(self) -> str:
        backbone = self.backbone
        return backbone.provider + (" in half precision" if backbone.precision == "half" else "")

    def score(self, inputs: Inputs, **options: Unpack[Options]) -> Scores:
        """Score files, folders and tables. The arguments are those of `vidcodex.score`.

        Returns:
            A record for each clip, in input order. One that cannot be read has the status `error`.
        """
        return Scores(self.stream(inputs, **options))

    def stream(self, inputs: Inputs, **options: Unpack[Options]) -> Iterator[Score]:
        """Like `score`, but yield each record as it is ready."""
        with Spool(find_clips(inputs, self.manifest.columns, **options)) as jobs:
            done = track((self._remote or self).score_all(jobs), "Scoring", total=len(jobs))
            yield from (score for _, score in in_order(done))

    def score_to_file(
        self, inputs: Inputs, out: PathLike, *, update: bool = False, **options: Unpack[Options]
    ) -> Summary:
        """Write the records in the format that `out`'s ending names. The file is whole or absent.

        After a kill, the same call scores only what is left. With `update`, every later call does,
        and the records of clips that have gone are kept.
        """
        require_writable(place := locate(out))
        jobs = find_clips(inputs, self.manifest.columns, allow_empty=update, **options)
        return score_batch(
            self._remote or self,
            jobs,
            place,
            model=self.hash,
            labels=self.labels,
            windows=windows_of(options.get("window_s"), options.get("step_s")),
            update=update,
        )

    def score_all(self, jobs: Iterable[Job]) -> Iterator[tuple[int, tuple[Job, Score]]]:
        """Score on this machine, and yield each job's number, the job and its record."""
        at_once = self.backbone.clips_at_once
        return as_done(lambda job: (job, self.score_job(job)), jobs, at_once=at_once)

    def score_job(self, job: Job) -> Score:
        return self._explain(job, {}).score

    def explain(self, video: PathLike, *, fix: Mapping[str, bool] | None = None) -> Explanation:
        """Score one video. `fix` says which concepts, by name or id, are present or absent."""
        fixes = explanation.number_fixes(fix or {}, self.manifest.concepts)
        return self._explain(job_for(locate(video)), fixes)

    def detect_concepts(self, features: Floats) -> tuple[Floats, Floats]:
        """From [clips, frames, width] features, give probabilities, and curves over the frames."""
        return self._concepts.run(["concepts", "beliefs"], {"features": features})

    def decide(self, batches: Iterable[Floats]) -> tuple[Decisions, Floats]:
        """From batches of features, give what their records would show, and the curves."""
        outputs = (self._concepts.run(None, {"features": batch}) for batch in batches)
        concepts, curves, novelty = map(np.concatenate, zip(*outputs, strict=True))
        withheld = explanation.is_beyond_calibration(novelty, self.manifest)
        return decide(concepts, self.classifier).without_reasons(withheld), curves

    def _require_fit(self) -> None:
        """Refuse a manifest that was edited out of step with the graphs."""
        _, frames, width = self._concepts.get_inputs()[0].shape
        detected = self.detect_concepts(np.zeros((1, frames, width), np.float32))[0]
        found = frames, self.classifier.run(detected)[0].shape[1]
        concepts_fit = len(self.manifest.concepts) in (0, detected.shape[1])  # 0: no bottleneck.
        if found != (self.manifest.sampling.frames, len(self.labels)) or not concepts_fit:
            raise damaged(self.folder, f"{MANIFEST} does not fit the graphs")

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
        features = self.backbone.features(frames).astype(np.float32)
        concepts, curves, novelty = self._concepts.run(None, {"features": features[None]})
        prediction = ConceptPrediction(frames, concepts[0], curves[0], float(novelty[0]))
        return explanation.explain(blank, prediction, fixes, self.classifier, self.manifest)
