import numpy as np
import pytest
import torch

from toys import RECIPE, examples_of, pca_of
from vidcodex.model.localizer import train_localizer
from vidcodex.scoring.explanation import time_span


@pytest.mark.slow
def test_a_faint_event_is_timed_at_itself_and_not_at_its_plain_consequence(tmp_path):
    rng, labels = np.random.default_rng(0), np.arange(120) % 2
    moments, features = rng.integers(1, 6, size=120), rng.normal(size=(120, 1, 8)).repeat(10, 1)
    features[np.arange(120), moments, 0] += labels
    features[np.arange(120), moments + 3, 1] += 3 * labels
    _, inputs = pca_of(tmp_path, features)
    localizer = train_localizer(examples_of(inputs, labels, labels[:, None]), RECIPE)

    beliefs = (
        localizer.logits(torch.tensor(inputs.change)).sigmoid().detach().numpy()[labels == 1, :, 0]
    )
    middles = [sum(time_span(belief, np.arange(11.0), surprise=0.5)) / 2 for belief in beliefs]
    assert middles == pytest.approx(moments[labels == 1] + 0.5)
