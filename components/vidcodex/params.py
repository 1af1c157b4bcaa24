"""Every parameter, with its default and its range. params.yaml repeats them, for the demo."""

import difflib
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from vidcodex.errors import InputError

SAMPLE = "<sample>"
MIN_STEPS = 400  # Of training.
TABLES = ("search.space", "promotion.min_recall")  # Users choose their keys, which may hold dots.

Fraction = Annotated[float, Field(ge=0, le=1)]
Method = Literal["vidcodex", "paper"]
Temporal = Literal["convolution", "lstm"]
Pooling = Literal["moments", "max"]


class Block(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        serialize_by_alias=True,
    )


class Columns(Block):
    video: str = "video"
    label: str = "label"
    explanation: str = "explanation"
    split: str = "split"
    group: str = "group"
    clip_start_s: str = "clip_start_s"
    clip_end_s: str = "clip_end_s"


class DataParams(Block):
    annotations: str = SAMPLE
    videos: str | None = None
    columns: Columns = Columns()
    ignore_labels: list[str] = []
    val_share: float = Field(default=0.15, gt=0, le=0.4)
    test_share: float = Field(default=0.2, gt=0, le=0.4)
    block_s: float | None = Field(default=None, gt=0)


class PhraseParams(Block):
    method: Method = "vidcodex"
    parser: str = "en_core_web_md"
    encoder: str = "sentence-transformers/all-MiniLM-L6-v2"
    entailment: str = "cross-encoder/nli-deberta-v3-xsmall"


class ConceptParams(Block):
    method: Method = "vidcodex"
    lambda_: float = Field(default=0.4, ge=0, le=2, alias="lambda")
    alpha: float = Field(default=0.5, gt=0, le=100)
    gamma: float = Field(default=0.98, gt=0, le=1)
    threshold: float = Field(default=0.35, ge=0, le=2)
    min_support: int = Field(default=3, ge=1)
    max_concepts: int = Field(default=78, ge=1, le=1000)
    shortlist: int | None = Field(default=115, ge=1)


class Sampling(Block):
    """Which pixels of a clip a model sees."""

    frames: int = Field(default=16, ge=1, le=512)
    size: int = Field(default=224, ge=32, le=1024)
    crop: tuple[Fraction, Fraction, Fraction, Fraction] | None = None

    @model_validator(mode="after")
    def _crop_has_an_area(self) -> Self:
        left, top, right, bottom = self.crop or (0, 0, 1, 1)
        if round(min(right - left, bottom - top), 6) < 0.05:
            raise ValueError("crop is [left, top, right, bottom], at least 0.05 wide and high")
        return self


class VideoParams(Sampling):
    backbone: str = "microsoft/xclip-base-patch32"
    second_backbone: str | None = None
    pooling: Pooling = "moments"

    @property
    def sampling(self) -> Sampling:
        return Sampling(frames=self.frames, size=self.size, crop=self.crop)

    def with_backbone(self, name: str) -> Self:
        """Give these settings for that backbone. Any other than their own stands alone."""
        changes = {"backbone": name, "second_backbone": None}
        return self if name == self.backbone else self.model_copy(update=changes)


class TrainParams(Block):
    bottleneck: Literal["attention", "plain", "none"] = "attention"
    classifier: Literal["evidence", "linear", "mlp"] = "evidence"
    temporal: Temporal = "convolution"
    beta: float = Field(default=1.0, gt=0, le=1000)
    targets: Literal["share", "any"] = "share"
    oversampling: Fraction = 0.3
    mixup: bool = True
    noise: float = Field(default=0.9, ge=0, le=10)
    epochs: int = Field(default=30, ge=1)
    batch_size: int = Field(default=64, ge=2)
    learning_rate: float = Field(default=0.003, gt=0, le=1)
    hidden: int = Field(default=512, ge=8, le=4096)
    dropout: float = Field(default=0.5, ge=0, lt=1)
    workers: int = Field(default=1, ge=1)

    def epochs_of(self, batches: int) -> int:
        """A small data set gets more than `epochs`, or it would not be learned at all."""
        return max(self.epochs, math.ceil(MIN_STEPS / batches))


class Range(Block):
    low: float
    high: float
    log: bool = False

    @model_validator(mode="after")
    def _is_ordered(self) -> Self:
        if self.low >= self.high or (self.log and self.low <= 0):
            raise ValueError("low must be below high, and above 0 on a log scale")
        return self


class SearchParams(Block):
    trials: int | None = Field(default=8, ge=0)
    minutes: float | None = Field(default=None, gt=0)
    workers: int = Field(default=1, ge=1)
    space: dict[str, Range] = {
        "concepts.lambda": Range(low=0, high=0.8),
        "concepts.alpha": Range(low=0.1, high=5, log=True),
        "concepts.gamma": Range(low=0.85, high=1),
        "train.beta": Range(low=0.5, high=4, log=True),
    }

    @model_validator(mode="after")
    def _has_a_budget(self) -> Self:
        if self.trials is None and self.minutes is None:
            raise ValueError("give trials or minutes a number, or the search would never end")
        return self


class PromotionParams(Block):
    max_f1_loss: Fraction = 0.02
    max_explanation_loss: Fraction = 0.05
    min_f1: Fraction = 0.0
    min_recall: dict[str, Fraction] = {}
    min_clips: int = Field(default=20, ge=1)
    max_changed: Fraction = 0.1


class RegistryParams(Block):
    name: str = Field(default="vidcodex", pattern=r"^[\w.-]+$")


class Recipe(Block):
    """All that a trial needs besides its data. The search chooses one, and later stages read it."""

    concepts: ConceptParams = ConceptParams()
    train: TrainParams = TrainParams()
    seed: int = Field(default=0, ge=0, lt=2**31)

    def flat(self) -> dict[str, Any]:
        """Give each parameter under its dotted name."""
        return _flatten(self.model_dump(mode="json"))

    def updated(self, values: Mapping[str, object]) -> Self:
        """Copy these parameters with some values, given by dotted name, replaced."""
        tree = self.model_dump(mode="json")
        assign(tree, values)
        return self.checked(tree)

    @classmethod
    def checked(cls, tree: object) -> Self:
        try:
            return cls.model_validate(tree)
        except ValidationError as error:
            known = list(cls().flat())
            raise InputError("\n".join(_describe(e, known) for e in error.errors())) from None


class Params(Recipe):
    data: DataParams = DataParams()
    phrases: PhraseParams = PhraseParams()
    video: VideoParams = VideoParams()
    search: SearchParams = SearchParams()
    promotion: PromotionParams = PromotionParams()
    registry: RegistryParams = RegistryParams()

    @property
    def recipe(self) -> Recipe:
        return Recipe(concepts=self.concepts, train=self.train, seed=self.seed)

    def fixing(self, values: Mapping[str, object]) -> Params:
        """Set `values`, and take those parameters out of the search."""
        params = self.updated(values)
        space = {name: bounds for name, bounds in params.search.space.items() if name not in values}
        return params.updated({"search.space": {n: b.model_dump() for n, b in space.items()}})

    @model_validator(mode="after")
    def _space_fits_the_parameters(self) -> Self:
        recipe = self.recipe
        searchable = [name for name, value in recipe.flat().items() if isinstance(value, float)]
        for name, bounds in self.search.space.items():
            if name not in searchable:
                raise ValueError(f"search.space cannot hold {name}, only {', '.join(searchable)}")
            for value in (bounds.low, bounds.high):
                try:
                    recipe.updated({name: value})
                except InputError as error:
                    raise ValueError(f"search.space goes out of range. {error}") from None
        return self


PAPER_MODEL: dict[str, object] = {
    "train.bottleneck": "attention",
    "train.classifier": "mlp",
    "train.targets": "any",
    "train.oversampling": 1.0,
    "train.mixup": False,
}
PRESETS: dict[str, dict[str, object]] = {
    "default": {},
    "fast": {"video.backbone": "mobilenetv3_large_100.ra_in1k"},
    "accurate": {"video.second_backbone": "google/siglip-base-patch16-224"},
    "paper": {
        "phrases.method": "paper",
        "phrases.parser": "en_core_web_lg",
        "phrases.encoder": "sentence-transformers/paraphrase-distilroberta-base-v1",
        "concepts.method": "paper",
        "concepts.gamma": 0.9,
        # The plain ratio adds about λ to every distance, so the threshold allows for that.
        "concepts.lambda": 0.05,
        "concepts.threshold": 0.4,
        "concepts.max_concepts": 1000,
        "concepts.shortlist": None,
        "video.backbone": "inception_v3.tv_in1k",
        "video.pooling": "max",
        "video.frames": 360,
        **PAPER_MODEL,
        "search.trials": 0,
    },
}
# What the demo adds to the fast preset, to end within a few minutes on two cores.
DEMO: dict[str, object] = {"video.size": 160, "search.trials": 4}


def preset_params(name: str, values: Mapping[str, object] | None = None) -> Params:
    """Give the preset's parameters, with `values` fixed on top."""
    if name not in PRESETS:
        raise InputError(f"There is no preset '{name}'. Choose from: {', '.join(PRESETS)}.")
    return Params().fixing(PRESETS[name]).fixing(values or {})


def read_params(path: Path) -> Params:
    try:
        return Params.checked(YAML(typ="safe").load(path))
    except (YAMLError, InputError) as error:
        raise InputError(f"{path} is not valid.\n{error}") from None


def parse_settings(settings: Iterable[str]) -> dict[str, object]:
    """Read `key=value` pairs. A value is YAML, and stays text so that the label 007 does."""
    values: dict[str, object] = {}
    for setting in settings:
        name, equals, text = (part.strip() for part in setting.partition("="))
        if not equals:
            raise InputError(f"--set takes key=value, such as concepts.gamma=0.9, not '{setting}'.")
        try:
            value = None if text in ("", "null") else YAML(typ="base").load(text)
        except YAMLError as error:
            raise InputError(f"The value in --set {setting} is not valid YAML.\n{error}") from None
        values[name] = [value] if name == "data.ignore_labels" and isinstance(value, str) else value
    return values


def assign(tree: dict[str, Any], values: Mapping[str, object]) -> None:
    """Put `values`, given by dotted name, into nested mappings."""
    for name, value in values.items():
        in_table = name.startswith(tuple(f"{table}." for table in TABLES))
        *blocks, key = name.split(".", maxsplit=2 if in_table else -1)
        node = tree
        for block in blocks:
            node = node.setdefault(block, {})
            if not isinstance(node, dict):
                raise InputError(f"There is no parameter '{name}'.")
        node[key] = value


def _flatten(tree: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in tree.items():
        if isinstance(value, dict) and prefix + key not in TABLES:
            flat |= _flatten(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _describe(problem: Mapping[str, Any], known: list[str]) -> str:
    name = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        nearest = difflib.get_close_matches(name, known, n=3, cutoff=0)
        return f"There is no parameter '{name}'. The nearest are: {', '.join(nearest)}."
    if problem["type"] == "value_error":
        return f"{name}: {problem['ctx']['error']}".removeprefix(": ")
    return f"{name or 'The file'} is {problem['input']!r}. {problem['msg']}."
