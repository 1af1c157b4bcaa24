import numpy as np
import pytest
import torch

from toys import RECIPE, examples_of, pca_of
from vidcodex.features.shards import FeatureShards
from vidcodex.model.localizer import train_localizer
from vidcodex.scoring.spans import evidence_of, strongest_run

pytestmark = pytest.mark.slow


def test_each_half_of_two_joined_clips_is_found_with_no_times_to_learn_from(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(160) % 4
    features = 4 * np.eye(8)[labels, None] + 0.3 * rng.normal(size=(160, 10, 8))
    examples = examples_of(pca_of(tmp_path, features)[1], labels, np.eye(4)[labels])
    localizer = train_localizer(examples, FeatureShards(tmp_path), np.arange(160), RECIPE)

    joined = np.concatenate([features[0, :4], features[1, 4:]])
    with torch.no_grad():
        curves = localizer.eval()(torch.tensor(joined[None]).float())[0].numpy()
    spans = [strongest_run(evidence_of(curves[:, k], prior=0.25)) for k in (0, 1)]
    assert spans == [(0, 4), (4, 10)]
