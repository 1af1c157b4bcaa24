"""What MLflow runs to load a registered model. It is stored as code, so nothing is unpickled."""

from pathlib import Path
from typing import Any

# First, so that telemetry is off before ONNX Runtime loads. A later vidcodex that is loaded already
# answers these imports too, so their paths must last.
from vidcodex.scoring.bundle import Bundle
from vidcodex.scoring.inputs import Job
from vidcodex.utils.parallel import in_order
from vidcodex.video.frames import Clip

# isort: split
import mlflow.models
import mlflow.pyfunc


class VideoClassifier(mlflow.pyfunc.PythonModel):  # type: ignore[name-defined]
    """Takes a table whose `video` column holds each file's bytes. It never opens a path."""

    def load_context(self, context: Any) -> None:
        self.bundle = Bundle(Path(context.artifacts["bundle"]))

    # Annotations here would make MLflow derive a signature from them.
    def predict(self, context, model_input, params=None):  # type: ignore[no-untyped-def]
        clips = enumerate(Clip(bytes(video)) for video in model_input["video"])
        done = self.bundle.score_all(Job(str(row), clip) for row, clip in clips)
        return [score.to_dict() for _, score in in_order(done)]


mlflow.models.set_model(VideoClassifier())
