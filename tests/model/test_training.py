from dataclasses import replace

import numpy as np
import pytest
import torch

from vidcodex import VidcodexError
from vidcodex.model.examples import Examples, new_bottleneck
from vidcodex.model.inference import classifier_of, detect_concepts
from vidcodex.model.onnx_graph import check_graph, export_graph
from vidcodex.model.reduction import Reduction
from vidcodex.model.training import fit
from vidcodex.params import Recipe
from vidcodex.scoring.decision import decide
from vidcodex.video.shards import FeatureShards, write_shards
from vidcodex.video.workers import core_count

RECIPE = Recipe().updated({"train.hidden": 32})
CPU = torch.device("cpu")


def reduced(folder, features):
    write_shards(folder, features.astype(np.float16), shape=features.shape[1:], appearance_width=8)
    shards = FeatureShards(folder)
    return Reduction(shards, np.arange(len(features))).reduce(shards)


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    """Training and held-out clips of a spot that crosses a random background, one way or back."""
    labels = np.arange(120) % 2
    spots = np.stack([np.eye(8)[:: 1 - 2 * label] for label in labels])
    features = spots + np.random.default_rng(0).normal(size=(120, 1, 8))
    inputs, concepts = (
        reduced(tmp_path_factory.mktemp("f"), features),
        np.eye(2, dtype=bool)[labels],
    )
    return [
        Examples(inputs[rows], labels[rows], concepts[rows], np.ones(len(rows), bool), 2)
        for rows in np.split(np.arange(120), [80])
    ]


@pytest.fixture(scope="module")
def trained(moving):
    network = new_bottleneck(moving[0], RECIPE)
    return network, fit(network, moving[0], RECIPE, device=CPU)


def decisions(network, examples):
    return decide(detect_concepts(network, examples.inputs), classifier_of(network))


def test_it_tells_clips_apart_by_the_order_of_their_frames(trained, moving):
    found = decisions(trained[0], moving[1])
    assert (found.labels == moving[1].labels).all()
    assert (found.shown == moving[1].concepts).all()


def test_contributions_and_base_add_up_to_the_logit(trained, moving):
    found, bases = decisions(trained[0], moving[1]), trained[0].classifier.base.detach().numpy()
    total = found.contributions.sum(axis=1) + bases[found.labels]
    assert total == pytest.approx(found.logits.max(axis=1), abs=1e-4)


def test_the_same_seed_gives_the_same_losses(trained, moving):
    assert fit(new_bottleneck(moving[0], RECIPE), moving[0], RECIPE, device=CPU) == trained[1]


def test_the_loss_is_the_papers_with_unexplained_clips_left_out_of_its_concept_part(moving):
    examples = replace(moving[0], explained=np.arange(80) < 20)
    network = new_bottleneck(examples, RECIPE.updated({"train.beta": 3})).eval()
    torch.nn.init.zeros_(network.concepts.weight)  # Every probability is now one half.
    expected = np.log(2) + 3 * (2 * np.log(2)) * 20 / 80
    assert network(examples.batch(CPU)).item() == pytest.approx(expected)


def test_stills_have_no_change_to_learn_from(tmp_path):
    inputs = reduced(tmp_path, np.random.default_rng(0).normal(size=(9, 1, 8)).repeat(7, axis=1))
    assert not inputs.change.any()
    assert np.square(inputs.still).mean() == pytest.approx(1)


def test_a_graph_that_differs_from_torch_is_refused(tmp_path):
    layer, examples = torch.nn.Linear(3, 2), torch.ones(4, 3)
    export_graph(layer, tmp_path / "g.onnx", examples=examples, takes="x", gives=["y"])
    layer.bias.data += 0.1
    with pytest.raises(VidcodexError, match=r"'y' differs from torch by 0\.1"):
        check_graph(layer, tmp_path / "g.onnx", examples=examples)


@pytest.mark.slow
def test_two_workers_learn_what_one_does(trained, moving):
    from vidcodex.ops.distributed import fit_distributed

    if core_count() < 2 or torch.cuda.device_count() == 1:
        pytest.skip("needs two cores, and no GPU or two")
    network, losses = fit_distributed(moving[0], RECIPE.updated({"train.workers": 2}))
    assert losses != trained[1]
    assert losses[-1] == pytest.approx(trained[1][-1], abs=0.1)
    assert (decisions(network, moving[1]).labels == moving[1].labels).all()
