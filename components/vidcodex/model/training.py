"""The one training loop. In a process group, each worker takes its share of every batch."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from vidcodex.errors import InputError
from vidcodex.model.examples import Batch, Examples
from vidcodex.params import Recipe

MIN_STEPS = 400  # A small data set gets more epochs, or it would not be learned at all.
WEIGHT_DECAY = 0.05


@contextmanager
def _one_thread() -> Iterator[None]:
    """A step is too small to share. On a busy machine, threads make it 15 times slower."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


@_one_thread()
def fit(
    network: nn.Module,
    examples: Examples,
    recipe: Recipe,
    *,
    device: torch.device | None = None,
    on_epoch: Callable[[int, int], None] = lambda done, total: None,
) -> list[float]:
    """Train `network` in place, leave it on the CPU, and give each epoch's mean loss."""
    params = recipe.train
    device = device or torch.device("cuda" if torch.cuda.is_available() else "cpu")
    data = examples.batch(params, device)
    model = network.to(device).train()
    rank, workers = 0, 1
    if distributed.is_initialized():
        rank, workers = distributed.get_rank(), distributed.get_world_size()
        model = DistributedDataParallel(model)

    clips = len(examples.labels)
    # Batches of nearly equal size, none too small to give each worker a clip.
    batches = max(min(math.ceil(clips / params.batch_size), clips // workers), 1)
    epochs = max(params.epochs, math.ceil(MIN_STEPS / batches))
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, params.learning_rate, total_steps=epochs * batches, pct_start=0.1
    )
    order = np.random.default_rng(recipe.seed)  # The same in every worker.
    torch.manual_seed(recipe.seed + rank)
    losses = []
    for epoch in range(1, epochs + 1):
        total = torch.zeros((), device=device)
        drawn = torch.tensor(examples.draw_epoch(params.oversampling, order), device=device)
        for rows in drawn.tensor_split(batches):
            batch = Batch(*(tensor[rows[rank::workers]] for tensor in data))
            loss = model(batch.blended() if params.mixup else batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.detach()
        losses.append(float(total) / batches)
        if not math.isfinite(losses[-1]):
            raise InputError("Training diverged. Lower train.learning_rate.")
        on_epoch(epoch, epochs)
    network.cpu().eval()
    return losses
