"""One contract for every kind of model."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from helpers import linear_classifier
from toys import RECIPE, crossing_spots, examples_of, pca_of, untrained_localizer
from vidcodex import VidcodexError
from vidcodex.features.shards import FeatureShards
from vidcodex.model.export import ConceptDetector, concept_entries
from vidcodex.model.network import MOTION_LAYERS, new_network
from vidcodex.model.novelty import Novelty
from vidcodex.utils.onnx_export import check_graph, export_graph

pytestmark = pytest.mark.slow

KINDS = [
    {"train.bottleneck": bottleneck, "train.classifier": classifier}
    for bottleneck in ("attention", "plain", "none")
    for classifier in ("evidence", "linear", "mlp")
] + [{"train.temporal": name} for name in MOTION_LAYERS]


@pytest.fixture(params=KINDS, ids=lambda kind: "-".join(kind.values()))
def model(request, tmp_path):
    """A detector with random weights, and its features."""
    (features, labels), recipe = crossing_spots(40), RECIPE.updated(request.param)
    pca, inputs = pca_of(tmp_path, features)
    examples = examples_of(inputs, labels, np.eye(10)[np.arange(40) % 10])
    novelty = Novelty(features.mean(axis=1).astype(np.float32)[:20], limit=5.0)
    network = new_network(examples, recipe)
    localizer = untrained_localizer(FeatureShards(tmp_path), examples)
    detector = ConceptDetector(pca, network, localizer, novelty)
    for parameter in detector.parameters():
        torch.nn.init.normal_(parameter, std=0.2)
    return detector.eval().requires_grad_(False), torch.tensor(features).float()


def test_its_graphs_match_torch_at_any_batch_size(model, tmp_path):
    detector, features = model
    parts = [(detector, features, 3), (detector.network.classifier, detector(features)[0], 3)]
    for module, inputs, outputs in parts:
        names = list("abc")[:outputs]
        export_graph(module, tmp_path / "g.onnx", examples=inputs, takes="x", gives=names)
        check_graph(module, tmp_path / "g.onnx", examples=inputs[:3])


def test_its_weights_times_its_concepts_give_its_logits_but_for_a_base(model):
    detector, features = model
    classifier, concepts = detector.network.classifier, detector(features)[0]
    logits, attention, weights = classifier(concepts)
    # With attention held still, a small step along the concepts shows the slope of each logit.
    gate, _ = classifier.attention(concepts)
    read = [classifier.head.double()((gate * concepts).double() * f) for f in (1, 1 + 1e-7)]
    slope = (read[1] - read[0]) / 1e-7
    expected = slope - slope.mean(dim=1, keepdim=True)
    assert (weights * concepts[:, None]).sum(2).numpy() == pytest.approx(expected.numpy(), abs=1e-3)
    assert logits.sum(dim=1).numpy() == pytest.approx(0, abs=1e-3)
    assert (attention.sum(dim=1) <= 1.0001).all()


def test_a_concept_leads_to_one_that_comes_with_it_and_is_told_later():
    told = {"hit": 0.2, "flies": 0.7, "swing": 0.1, "runs": 0.9}
    concepts = [SimpleNamespace(id=name, name=name, position=at) for name, at in told.items()]
    mentions = np.array([[1, 1, 1, 0], [1, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]])
    entries = concept_entries(concepts, linear_classifier(np.ones((2, 4)), [0, 0]), mentions)
    assert [entry.leads_to for entry in entries] == [[1], [], [1], []]


def test_a_graph_that_differs_from_torch_is_refused(tmp_path):
    layer, examples = torch.nn.Linear(3, 2), torch.ones(4, 3)
    export_graph(layer, tmp_path / "g.onnx", examples=examples, takes="x", gives=["y"])
    layer.bias.data += 0.1
    with pytest.raises(VidcodexError, match=r"'y' differs from torch by 0\.1"):
        check_graph(layer, tmp_path / "g.onnx", examples=examples)
