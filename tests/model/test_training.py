from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from toys import RECIPE, crossing_spots, decisions, examples_of, pca_of, stills_of, train
from vidcodex.model.network import MOTION_LAYERS, new_network
from vidcodex.model.training import fit
from vidcodex.params import PAPER_MODEL
from vidcodex.utils.parallel import core_count

pytestmark = pytest.mark.slow

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def moving(tmp_path_factory):
    """Training and held-out clips."""
    features, labels = crossing_spots(120)
    _, inputs = pca_of(tmp_path_factory.mktemp("f"), features)
    parts = np.split(np.arange(120), [80])
    return [examples_of(inputs[rows], labels[rows], np.eye(2)[labels[rows]]) for rows in parts]


@pytest.fixture(scope="module")
def trained(moving):
    network = new_network(moving[0], RECIPE)
    return network, fit(network, moving[0], RECIPE, device=CPU)


def test_it_tells_clips_apart_by_the_order_of_their_frames(trained, moving):
    found = decisions(trained[0], moving[0], moving[1].inputs)
    assert (found.labels == moving[1].labels).all()
    assert (found.shown == moving[1].mentions).all()


@pytest.mark.parametrize("layer", sorted(set(MOTION_LAYERS) - {RECIPE.train.temporal}))
def test_so_does_every_other_motion_layer(moving, layer):
    network = train(moving[0], RECIPE.updated({"train.temporal": layer, "train.hidden": 256}))
    assert (decisions(network, moving[0], moving[1].inputs).labels == moving[1].labels).all()


def test_the_same_seed_gives_the_same_losses(trained, moving):
    assert fit(new_network(moving[0], RECIPE), moving[0], RECIPE, device=CPU) == trained[1]


def test_the_loss_is_the_papers_with_unexplained_clips_left_out_of_its_concept_part(moving):
    examples = examples_of(
        moving[0].inputs, moving[0].labels, moving[0].mentions, np.arange(80) < 20
    )
    network = new_network(examples, RECIPE.updated({"train.beta": 3})).eval()
    # Untrained, both labels and both concepts have a probability of one half.
    expected = np.log(2) + 3 * (2 * np.log(2))
    assert network(examples.batch(RECIPE.train, CPU)).item() == pytest.approx(expected)


def test_shuffled_concepts_carry_the_label_in_the_papers_model_and_not_in_ours():
    labels, rng = np.arange(400) % 4, np.random.default_rng(0)
    unrelated = rng.random((400, 8)) < 0.3
    examples = examples_of(stills_of(np.eye(4)[labels]), labels, unrelated)
    ours, papers = (
        (decisions(train(examples, recipe), examples, examples.inputs).labels == labels).mean()
        for recipe in (RECIPE, RECIPE.updated(PAPER_MODEL))
    )
    assert ours <= 0.5
    assert papers > 0.9


@pytest.mark.parametrize("defects", [1, 3])
def test_a_label_with_no_concept_is_learned_and_shown_as_absences(defects):
    labels = np.minimum(np.arange(180) % 5, defects)
    concepts = np.eye(defects + 1)[labels, :defects]
    examples = examples_of(stills_of(concepts), labels, concepts)
    found = decisions(train(examples), examples, stills_of(concepts, seed=1))
    assert (found.labels == labels).all()
    assert (found.shown_present == concepts).all()
    assert found.shown[labels == defects].any(axis=1).all()


def test_clips_with_no_explanation_teach_the_classifier():
    # Both labels' explanations say the same, and only the unexplained clips tell which is commoner.
    labels, explained = np.r_[np.arange(20) % 2, np.ones(80, int)], np.arange(100) < 20
    same = np.ones((100, 1))
    examples = examples_of(stills_of(same), labels, same, explained)
    flipped = replace(examples, labels=1 - labels)
    assert decisions(train(examples), examples, examples.inputs).labels.all()
    assert not decisions(train(flipped), flipped, examples.inputs).labels.any()


def test_a_label_of_one_clip_in_twenty_is_still_found():
    labels = (np.arange(105) % 21 == 0).astype(int)
    concepts = np.eye(2)[labels]
    examples = examples_of(stills_of(concepts), labels, concepts)
    assert (
        decisions(train(examples), examples, stills_of(concepts, seed=1)).labels == labels
    ).all()


@given(st.lists(st.integers(1, 40), min_size=2, max_size=5), st.integers(0, 99))
def test_oversampling_runs_from_each_clip_once_to_each_label_equally(counts, seed):
    labels, rng = np.repeat(range(len(counts)), counts), np.random.default_rng(seed)
    examples = examples_of(None, labels, np.ones((len(labels), 1)))
    assert sorted(examples.draw_epoch(0, rng)) == list(range(len(labels)))
    drawn = np.mean(
        [np.bincount(labels[examples.draw_epoch(1, rng)], minlength=5) for _ in range(50)], 0
    )
    assert drawn[: len(counts)] == pytest.approx(len(labels) / len(counts), abs=1.5)


def test_stills_have_no_change_to_learn_from(tmp_path):
    stills = np.random.default_rng(0).normal(size=(9, 1, 8)).repeat(7, axis=1)
    _, inputs = pca_of(tmp_path, stills)
    assert not inputs.change.any()
    look, trend = np.split(inputs.pooled, [8], axis=1)
    assert np.square(look).mean() == pytest.approx(1, abs=1e-4)
    assert not trend.any()


def test_training_goes_on_from_a_checkpoint(trained, moving):
    def crash_halfway(done, total):
        if done == total // 2:
            raise ConnectionError

    checkpoint, epochs = {}, []
    with pytest.raises(ConnectionError):
        fit(
            new_network(moving[0], RECIPE),
            moving[0],
            RECIPE,
            on_epoch=crash_halfway,
            checkpoint=checkpoint,
        )
    half, network = len(checkpoint["losses"]), new_network(moving[0], RECIPE)
    losses = fit(
        network, moving[0], RECIPE, on_epoch=lambda n, _: epochs.append(n), checkpoint=checkpoint
    )
    assert (epochs[0], losses[:half]) == (half + 1, trained[1][:half])
    assert losses[half : half + 5] == pytest.approx(trained[1][half : half + 5], rel=0.5)
    assert (decisions(network, moving[0], moving[1].inputs).labels == moving[1].labels).all()


def test_shards_hold_each_clip_once_and_each_label_evenly(moving):
    shards = [moving[0].shard(rank, 3) for rank in range(3)]
    stills = np.concatenate([shard.inputs.pooled for shard in shards])
    assert sorted(stills[:, 0]) == sorted(moving[0].inputs.pooled[:, 0])
    assert np.ptp([np.bincount(shard.labels) for shard in shards], axis=0).max() <= 1


def test_two_workers_learn_what_one_does(trained, moving):
    from vidcodex.ops.ray.train import fit_distributed

    if core_count() < 2 or torch.cuda.device_count() == 1:
        pytest.skip("needs two cores, and no GPU or two")
    network, losses = fit_distributed(moving[0], RECIPE.updated({"train.workers": 2}))
    assert losses != trained[1]
    assert np.mean(losses[-20:]) == pytest.approx(np.mean(trained[1][-20:]), abs=0.1)
    assert (decisions(network, moving[0], moving[1].inputs).labels == moving[1].labels).all()
