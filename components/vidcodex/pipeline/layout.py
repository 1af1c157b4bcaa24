"""Where things are in a project."""

from pathlib import Path

from vidcodex.params import SAMPLE, DataParams
from vidcodex.pipeline.places import find
from vidcodex.utils.files import videos_beside


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.params = root / "params.yaml"
        self.curation = root / "curation.yaml"
        self.splits = root / "splits.csv"
        self.stamp = root / "vidcodex.json"
        self.dvc_yaml = root / "dvc.yaml"
        self.dvc_lock = root / "dvc.lock"
        self.flow = f"{root}/flows/retrain.py:retrain"
        self.sample = root / "sample"
        self.log = root / "logs" / "vidcodex.log"
        self.metrics = root / "reports" / "metrics.json"
        self.report = root / "reports" / "report.html"
        self.plots = root / "reports" / "plots"
        self.explain_next = root / "reports" / "explain_next.csv"
        self.ablation = root / "reports" / "ablation"

        state = root / ".vidcodex"
        self.launcher = state / "bin" / "vidcodex"
        self.locks = state / "locks"
        self.journal = state / "trials.json"
        self.splits_backup = state / "splits.csv"
        self.failure = state / "failure.txt"
        self.prefect = state / "prefect"

        build = root / "build"
        self.watched = build / "watched"
        self.versions = build / "versions.json"
        self.fixed = build / "fixed.json"
        self.rows = build / "data" / "rows.parquet"
        self.footage = build / "data" / "footage.parquet"
        self.clips = build / "data" / "clips.parquet"
        self.copies = build / "data" / "copies.parquet"
        self.explanations = build / "data" / "explanations.parquet"
        self.test_labels = build / "data" / "test_labels.parquet"
        self.phrases = build / "phrases"
        self.backbone = build / "backbone.onnx"
        self.features = build / "features"
        self.extraction = self.features / "extraction.json"
        self.pca = build / "pca"
        self.grounding = build / "grounding.npz"
        self.recipe = build / "recipe.json"
        self.search_results = build / "search.json"
        self.concepts = build / "concepts"
        self.vocabulary = self.concepts / "concepts.json"
        self.vocabulary_page = self.concepts / "vocabulary.html"
        self.model = build / "model"
        self.validation = build / "validation.npz"
        self.losses = build / "losses.json"
        self.concept_baselines = build / "concept_baselines.npz"
        self.findings = build / "findings.html"
        self.next_step = build / "next_step.txt"
        self.black_boxes = build / "black_boxes.npy"

    def table(self, params: DataParams) -> Path:
        if params.annotations == SAMPLE:
            return self.sample / "annotations.csv"
        return find(self.root, "data.annotations", params.annotations)

    def videos(self, params: DataParams) -> Path:
        if params.videos is None:
            return videos_beside(self.table(params))
        return find(self.root, "data.videos", params.videos)
