"""One trial: group and prune with a recipe, train a bottleneck, and measure it on validation."""

from dataclasses import dataclass

from vidcodex.concepts.curate import Edits
from vidcodex.concepts.discovery import discover_concepts
from vidcodex.concepts.phrases import Phrases
from vidcodex.evaluation.measures import Truth, measure_model
from vidcodex.experiments.corpus import Corpus
from vidcodex.model.examples import new_bottleneck
from vidcodex.model.inference import classifier_of, detect_concepts
from vidcodex.model.training import fit
from vidcodex.params import Recipe
from vidcodex.scoring.decision import decide

# Accuracy alone would choose the model that leaks the most.
OBJECTIVE = ("macro_f1", "shown_accuracy", "shown_precision", "concept_auc")


@dataclass(frozen=True)
class TrialInputs:
    """What all trials share."""

    corpus: Corpus
    phrases: Phrases
    edits: Edits


@dataclass(frozen=True)
class TrialResult:
    metrics: dict[str, float]
    losses: list[float]


def run_trial(recipe: Recipe, inputs: TrialInputs) -> TrialResult:
    corpus, phrases, edits = inputs.corpus, inputs.phrases, inputs.edits
    vocabulary = discover_concepts(phrases, corpus.clips, recipe.concepts, edits).vocabulary
    training, validation = (corpus.examples(split, vocabulary.matrix) for split in ("train", "val"))
    network = new_bottleneck(training, recipe)
    losses = fit(network, training, recipe)

    classifier = classifier_of(network)
    decisions = decide(detect_concepts(network, validation.inputs), classifier)
    truth = Truth(validation.labels, validation.concepts, validation.explained)
    measures = measure_model(decisions, classifier, truth)
    metrics = {f"val_{name}": value for name, value in measures.items() if value is not None}
    metrics["objective"] = sum(measures[name] or 0 for name in OBJECTIVE) / len(OBJECTIVE)
    return TrialResult(metrics | {"concepts": len(vocabulary.concepts)}, losses)
