"""The least that each kind of work could take here with these libraries and models, in seconds.

A library's floor is one start of it, alone. The others are the bare computation for all of a
project's clips, timed on a part of it, with every core busy and everything loaded.
"""

import shlex
from collections.abc import Callable
from functools import partial

import pandas as pd
from clock import wall_seconds
from interfaces_user import User

import vidcodex
from vidcodex.concepts.parse import load_parser
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.vocabulary import Vocabulary
from vidcodex.data.footage import clips_at
from vidcodex.evaluation.ablation import plan_tables, variants_to_run
from vidcodex.evaluation.baselines import NETWORK_SETTINGS
from vidcodex.features.backbone import Backbone
from vidcodex.features.cache import extract
from vidcodex.model.corpus import Corpus
from vidcodex.model.training import train_network
from vidcodex.utils.files import read_json
from vidcodex.utils.parallel import core_count, map_on_cores
from vidcodex.utils.privacy import from_disk_first
from vidcodex.video.timeline import survey

CLIPS_TIMED = 100
OTHER_FINAL_FITS = 3  # Beside the black boxes: the model, its localizer and the shuffled one.

TRAINING = "import dvc.repo, mlflow, torch"
LANGUAGE = "import sentence_transformers, spacy"
STARTS = {
    "pandas": "import pandas",
    "ONNX Runtime": "import av, onnxruntime",
    "DVC": "import dvc.repo",
    "MLflow": "import mlflow; mlflow.MlflowClient().search_registered_models()",
    "Prefect": "import prefect.server.api.server as server; server.create_app(ephemeral=True)",
    "Ray": "from vidcodex.ops.ray.cluster import ray_session\nwith ray_session(): pass",
    "language libraries": LANGUAGE,
    "training libraries": TRAINING,
    "all libraries": f"{TRAINING}; {LANGUAGE}; import timm",
}


def measure_floors(user: User) -> dict[str, float]:
    quickly = "from vidcodex.utils.processes import claim_process; claim_process()"
    starts = {
        name: user.run(shlex.join(["python", "-c", f"{quickly}; {program}"])).seconds
        for name, program in STARTS.items()
    }
    project = vidcodex.Project(user.place)
    return starts | _video(project) | _text(project) | _training(project)


def _video(project: vidcodex.Project) -> dict[str, float]:
    layout, params = project.layout, project.params
    clips = clips_at(pd.read_parquet(layout.clips), layout.videos(params.data))
    timed, backbone = clips[:CLIPS_TIMED], Backbone(layout.backbone)

    def for_all(work: Callable[..., object]) -> float:
        list(map_on_cores(work, clips[-2 * core_count() :]))  # This starts the decoders.
        return wall_seconds(lambda: list(map_on_cores(work, timed))) * len(clips) / len(timed)

    return {
        "surveys": for_all(lambda clip: survey(clip.video)),
        "features": for_all(partial(extract, backbone=backbone, sampling=params.video.sampling)),
    }


def _text(project: vidcodex.Project) -> dict[str, float]:
    from sentence_transformers import SentenceTransformer

    from vidcodex.concepts.encoder import as_graph

    phrases, params = Phrases.load(project.layout.phrases), project.params.phrases
    parser = load_parser(params.parser)
    model = from_disk_first(lambda: SentenceTransformer(params.encoder))
    plain = partial(model.encode, normalize_embeddings=True)
    encode = as_graph(model, plain) or plain
    parsing = wall_seconds(lambda: list(parser.pipe(phrases.explanations))) / core_count()
    return {"phrases": parsing + wall_seconds(lambda: encode(phrases.texts))}


def _training(project: vidcodex.Project) -> dict[str, float]:
    layout, params = project.layout, project.params
    corpus = Corpus.load(pd.read_parquet(layout.clips), layout.pca, layout.grounding)
    examples = corpus.examples("train", Vocabulary.load(layout.concepts).for_training())
    _, losses = train_network(examples, params.recipe)
    fit = wall_seconds(lambda: train_network(examples, params.recipe)) / core_count()
    epochs = sum(len(trial["losses"]) for trial in read_json(layout.search_results)["trials"])
    variants = variants_to_run(plan_tables(params.recipe, [params.video.backbone]))
    return {
        "final fits": fit * (len(NETWORK_SETTINGS) + OTHER_FINAL_FITS),
        "trials": fit * epochs / len(losses),
        "ablations": fit * sum(bool(variant.backbone) for variant in variants),
    }
