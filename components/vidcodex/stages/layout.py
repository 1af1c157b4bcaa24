"""Where things are in a project. dvc.yaml names the same paths."""

from pathlib import Path

from vidcodex.file_kinds import videos_beside
from vidcodex.params import SAMPLE, DataParams


class Layout:
    def __init__(self, root: Path) -> None:
        self.root = root
        self.params = root / "params.yaml"
        self.curation = root / "curation.yaml"
        self.dvc_lock = root / "dvc.lock"
        self.sample = root / "sample"
        self.log = root / "logs" / "vidcodex.log"
        self.metrics = root / "reports" / "metrics.json"
        self.report = root / "reports" / "report.html"
        self.plots = root / "reports" / "plots"
        self.ablation = root / "reports" / "ablation"

        state = root / ".vidcodex"
        self.launcher = state / "bin" / "vidcodex"
        self.locks = state / "locks"
        self.journal = state / "trials.json"
        self.failure = state / "failure.txt"
        self.hashes = state / "videos.json"
        self.prefect = state / "prefect"
        self.password = state / "prefect" / "password"

        build = root / "build"
        self.watched = build / "watched"
        self.code_hashes = build / "library.json"
        self.fixed = build / "fixed.json"
        self.rows = build / "data" / "rows.parquet"
        self.footage = build / "data" / "footage.parquet"
        self.clips = build / "data" / "clips.parquet"
        self.explanations = build / "data" / "explanations.parquet"
        self.test_labels = build / "data" / "test_labels.parquet"
        self.phrases = build / "phrases"
        self.backbone = build / "backbone.onnx"
        self.features = build / "features"
        self.recipe = build / "recipe.json"
        self.standings = build / "search.json"
        self.concepts = build / "concepts"
        self.vocabulary = self.concepts / "concepts.json"
        self.vocabulary_page = self.concepts / "vocabulary.html"
        self.model = build / "model"
        self.losses = build / "losses.json"
        self.controls = build / "controls.npz"

    def table(self, params: DataParams) -> Path:
        if params.annotations == SAMPLE:
            return self.sample / "annotations.csv"
        return self.root / Path(params.annotations).expanduser()

    def videos(self, params: DataParams) -> Path:
        if params.videos is None:
            return videos_beside(self.table(params))
        return self.root / Path(params.videos).expanduser()
