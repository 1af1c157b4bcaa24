"""One trial: group and prune with a recipe, train a network, and measure it on validation."""

from dataclasses import dataclass

from vidcodex.concepts.candidates import find_candidates
from vidcodex.concepts.curate import Edits
from vidcodex.concepts.discovery import choose
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.shortlist import Visibility
from vidcodex.evaluation.measures import Measures, Truth, measure_model
from vidcodex.experiments.corpus import Corpus
from vidcodex.model.calibration import calibrate
from vidcodex.model.inference import classifier_of, encode
from vidcodex.model.network import new_network
from vidcodex.model.training import fit
from vidcodex.params import Recipe
from vidcodex.scoring.decision import Floats, decide


@dataclass(frozen=True)
class TrialInputs:
    """What all trials share."""

    corpus: Corpus
    phrases: Phrases
    edits: Edits
    visibility: Visibility


@dataclass(frozen=True)
class TrialResult:
    metrics: dict[str, float]
    losses: list[float]


def run_trial(recipe: Recipe, inputs: TrialInputs) -> TrialResult:
    candidates = find_candidates(inputs.phrases, inputs.corpus.clips, recipe.concepts, inputs.edits)
    kept = choose(candidates, recipe.concepts, inputs.visibility).kept
    measures, losses = validate(inputs.corpus, candidates.mentions[:, kept].toarray(), recipe)
    metrics = {f"val_{name}": value for name, value in measures.items() if value is not None}
    metrics["objective"] = objective(measures)
    return TrialResult(metrics | {"concepts": len(kept)}, losses)


def objective(measures: Measures) -> float:
    """Accuracy alone would choose the model that leaks most, and precision one that says least."""
    of = {name: value or 0 for name, value in measures.items()}
    precise_reasons = of["shown_precision"] * of["explained"]
    return (of["macro_f1"] + of["shown_accuracy"] + precise_reasons + of["concept_auc"]) / 4


def validate(corpus: Corpus, mentions: Floats, recipe: Recipe) -> tuple[Measures, list[float]]:
    """Train a network on these concepts. Give its measures on validation, and its losses."""
    training, validation = (corpus.examples(split, mentions) for split in ("train", "val"))
    network = new_network(training, recipe)
    losses = fit(network, training, recipe)
    calibrate(network, validation)

    classifier = classifier_of(network, training)
    decisions = decide(encode(network, validation.inputs), classifier)
    truth = Truth(validation.labels, validation.mentions > 0, validation.known)
    return measure_model(decisions, classifier, truth), losses
