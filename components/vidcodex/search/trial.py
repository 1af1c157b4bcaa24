"""One trial: group and prune with a recipe, train a network, and measure it on validation."""

from dataclasses import dataclass

from scipy.sparse import csc_array

from vidcodex.concepts.candidates import Visibility, find_candidates
from vidcodex.concepts.discovery import choose
from vidcodex.concepts.edits import Edits
from vidcodex.concepts.phrases import Phrases
from vidcodex.evaluation.metrics import Truth, model_metrics
from vidcodex.model.calibration import calibrated_decisions
from vidcodex.model.corpus import Corpus
from vidcodex.model.network import Network
from vidcodex.params import ConceptParams
from vidcodex.scoring.decision import Classifier, Decisions, Floats
from vidcodex.search.objective import jackknife, objective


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


class TrialEvaluator:
    """The clips that a network learns one vocabulary from, and those that it is measured on."""

    def __init__(self, corpus: Corpus, mentions: Floats) -> None:
        self.training = corpus.examples("train", mentions)
        self._validation = held = corpus.examples("val", mentions)
        self._truth = Truth(held.labels, held.mentions > 0, held.known)
        self._groups = corpus.clips["group"].iloc[corpus.rows("val")]

    def metrics(self, network: Network) -> dict[str, float]:
        """Name them so that MLflow, which sorts them, plots the objective first."""
        decisions, classifier = self._decide(network)
        metrics, size = model_metrics(decisions, classifier, self._truth), len(classifier.prior)
        named = {f"val_{name}": value for name, value in metrics.items() if value is not None}
        return {"objective": objective(metrics, size), **named, "vocabulary_size": size}

    def jackknife(self, network: Network) -> list[float]:
        return jackknife(*self._decide(network), self._truth, self._groups)

    def _decide(self, network: Network) -> tuple[Decisions, Classifier]:
        return calibrated_decisions(network, self.training, self._validation)
