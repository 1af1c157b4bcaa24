"""One trial: group and prune with a recipe, train a bottleneck, and measure it on validation."""

from dataclasses import dataclass

from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.vocabulary import build_vocabulary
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
class TrialResult:
    metrics: dict[str, float]
    losses: list[float]


def run_trial(recipe: Recipe, corpus: Corpus, phrases: Phrases) -> TrialResult:
    vocabulary = build_vocabulary(phrases, corpus.clips, recipe.concepts)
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
