"""A model beside its controls, on the same clips."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vidcodex.evaluation import measures
from vidcodex.evaluation.measures import Truth
from vidcodex.scoring.decision import Classifier, Decisions, Floats

FORMAT = 1


@dataclass(frozen=True)
class Assessment:
    truth: Truth
    classifier: Classifier
    decisions: Decisions
    black_box: Floats  # [clips, labels] probabilities
    shuffled_concepts: NDArray[np.intp]  # [clips] labels
    majority_label: int
    rates: Floats  # [labels, concepts], in training

    @property
    def answers(self) -> dict[str, NDArray[np.intp]]:
        """Give the labels that the model and each control answer."""
        return {
            "model": self.decisions.labels,
            "black_box": self.black_box.argmax(axis=1),
            "shuffled_concepts": self.shuffled_concepts,
            "majority_label": np.full_like(self.truth.labels, self.majority_label),
        }

    @property
    def right(self) -> dict[str, NDArray[np.bool_]]:
        return {name: labels == self.truth.labels for name, labels in self.answers.items()}

    @property
    def confusion(self) -> NDArray[np.intp]:
        return measures.confusion(self.decisions.labels, self.truth.labels, len(self.rates))

    @property
    def concept_aucs(self) -> NDArray[np.float64]:
        has_concepts = len(self.classifier.usual) > 0
        return (
            measures.concept_aucs(self.decisions.concepts, self.truth)
            if has_concepts
            else np.zeros(0)
        )

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """Give what reports/metrics.json holds."""
        truth, shown_counts = self.truth, self.decisions.shown_present.sum(axis=1)
        return {
            "format": FORMAT,
            "concepts": len(self.classifier.usual),
            "test_clips": len(truth.labels),
            **{
                name: measures.measure_labels(labels, truth.labels)
                for name, labels in self.answers.items()
            },
            "model": measures.measure_model(self.decisions, self.classifier, truth),
            "label_only": measures.measure_label_only(
                self.black_box, self.rates, shown_counts, truth
            ),
        }
