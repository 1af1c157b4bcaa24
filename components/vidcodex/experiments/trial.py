"""One trial: group and prune with a recipe, train a network, and measure it on validation."""

import copy
from dataclasses import dataclass

from scipy.sparse import csc_array

from vidcodex.concepts.candidates import find_candidates
from vidcodex.concepts.curate import Edits
from vidcodex.concepts.discovery import choose
from vidcodex.concepts.phrases import Phrases
from vidcodex.concepts.shortlist import Visibility
from vidcodex.evaluation.measures import Measures, Truth, measure_model
from vidcodex.experiments.corpus import Corpus
from vidcodex.experiments.objective import jackknife, objective
from vidcodex.model.calibration import calibrate
from vidcodex.model.inference import classifier_of, encode
from vidcodex.model.network import Network
from vidcodex.model.training import train_network
from vidcodex.params import ConceptParams, Recipe
from vidcodex.scoring.decision import Classifier, Decisions, Floats, decide


@dataclass(frozen=True)
class TrialInputs:
    """What all trials share."""

    corpus: Corpus
    phrases: Phrases
    edits: Edits
    visibility: Visibility

    def mentions(self, params: ConceptParams) -> csc_array:
        """Give the vocabulary, as [clips, concepts]."""
        candidates = find_candidates(self.phrases, self.corpus.clips, params, self.edits)
        return candidates.mentions[:, choose(candidates, params, self.visibility).kept]


class Exam:
    """The clips that a network learns one vocabulary from, and those that it is measured on."""

    def __init__(self, corpus: Corpus, mentions: Floats) -> None:
        self.training = corpus.examples("train", mentions)
        self._validation = held = corpus.examples("val", mentions)
        self._truth = Truth(held.labels, held.mentions > 0, held.known)
        self._groups = corpus.clips["group"].iloc[corpus.rows("val")]

    def measures(self, network: Network) -> Measures:
        return measure_model(*self._decide(network), self._truth)

    def metrics(self, network: Network) -> dict[str, float]:
        """Name them so that MLflow, which sorts them, plots the objective first."""
        decisions, classifier = self._decide(network)
        measures, size = measure_model(decisions, classifier, self._truth), len(classifier.usual)
        named = {f"val_{name}": value for name, value in measures.items() if value is not None}
        return {"objective": objective(measures, size), **named, "vocabulary_size": size}

    def jackknife(self, network: Network) -> list[float]:
        return jackknife(*self._decide(network), self._truth, self._groups)

    def _decide(self, network: Network) -> tuple[Decisions, Classifier]:
        network = copy.deepcopy(network).cpu().eval()  # It may be in the middle of training.
        calibrate(network, self._validation)
        classifier = classifier_of(network, self.training)
        return decide(encode(network, self._validation.inputs), classifier), classifier


def validate(corpus: Corpus, mentions: Floats, recipe: Recipe) -> Measures:
    """Train a network on these concepts, and give its measures on validation."""
    exam = Exam(corpus, mentions)
    return exam.measures(train_network(exam.training, recipe)[0])
