import numpy as np
import pytest
import torch

from toys import RECIPE, examples_of, stills_of
from vidcodex.model.training import train_in_parallel, train_network

pytestmark = pytest.mark.slow


def test_a_network_that_trains_beside_another_is_the_one_that_trains_alone(monkeypatch):
    monkeypatch.setattr("vidcodex.utils.processes.is_our_process", True)
    held = np.eye(4, dtype=np.float32)[np.arange(40) % 4]
    examples = examples_of(stills_of(held), np.arange(40) % 2, held)
    large = torch.ones(500, 500)
    assert (large @ large).mean() == 500  # This starts threads, which a fork does not get.
    (network, losses), product = train_in_parallel(
        lambda: train_network(examples, RECIPE), lambda: (large @ large).mean()
    )
    alone, losses_alone = train_network(examples, RECIPE)
    assert (losses, product) == (losses_alone, 500)
    assert torch.equal(network.concepts.weight, alone.concepts.weight)
