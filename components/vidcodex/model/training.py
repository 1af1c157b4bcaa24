"""The one training loop. In a process group, each worker runs it on its own shard of the clips."""

import importlib
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import distributed, nn
from torch.nn.parallel import DistributedDataParallel

from vidcodex.errors import InputError
from vidcodex.model.corpus import Batch, Examples
from vidcodex.model.network import Network, new_network
from vidcodex.params import Recipe
from vidcodex.utils.cuda import use_cuda
from vidcodex.utils.parallel import core_count, map_in_forks

WEIGHT_DECAY = 0.05

Checkpoint = dict[str, Any]
OnEpoch = Callable[[int, int], None]  # Gets the epochs that are done, and their total.


@contextmanager
def one_thread() -> Iterator[None]:
    """A step is too small to share. On a busy machine, threads make it 15 times slower."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def train_network(
    examples: Examples, recipe: Recipe, *, on_epoch: OnEpoch = lambda done, total: None
) -> tuple[Network, list[float]]:
    """Give a new network that has been fitted, and each epoch's mean loss."""
    network = new_network(examples, recipe)
    return network, fit(network, examples, recipe, on_epoch=on_epoch)


@one_thread()
def fit(
    network: nn.Module,
    examples: Examples,
    recipe: Recipe,
    *,
    device: torch.device | None = None,
    on_epoch: OnEpoch = lambda done, total: None,
    checkpoint: Checkpoint | None = None,
) -> list[float]:
    """Train `network` in place, leave it on the CPU, and give each epoch's mean loss.

    A `checkpoint` is brought up to date after each epoch. Training goes on from one that is filled.
    """
    params = recipe.train
    device = device or torch.device("cuda" if use_cuda("torch") else "cpu")
    data = examples.batch(params, device)
    model = network.to(device).train()
    rank, workers = 0, 1
    if distributed.is_initialized():
        rank, workers = distributed.get_rank(), distributed.get_world_size()
        model = DistributedDataParallel(model)

    clips = int(_summed(torch.tensor(len(examples.labels), device=device)))
    # Batches of nearly equal size, none too small to give each worker a clip.
    batches = max(min(math.ceil(clips / params.batch_size), clips // workers), 1)
    epochs = params.epochs_of(batches)
    optimizer = torch.optim.AdamW(model.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, params.learning_rate, total_steps=epochs * batches, pct_start=0.1
    )
    parts: dict[str, Any] = {"network": network, "optimizer": optimizer, "schedule": schedule}
    losses: list[float] = []
    if checkpoint:
        losses = list(checkpoint["losses"])
        for name, part in parts.items():
            part.load_state_dict(checkpoint[name])

    seed = recipe.seed + rank + workers * len(losses)
    order = np.random.default_rng(seed)
    torch.manual_seed(seed)
    while len(losses) < epochs:
        total = torch.zeros((), device=device)
        drawn = torch.tensor(examples.draw_epoch(params.oversampling, order), device=device)
        for rows in drawn.tensor_split(batches):
            batch = Batch(*(tensor[rows] for tensor in data))
            loss = model(batch.mixup() if params.mixup else batch)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.detach()
        losses.append(float(_summed(total)) / batches / workers)
        if not math.isfinite(losses[-1]):
            raise InputError("Training diverged. Lower train.learning_rate.")
        if checkpoint is not None:
            checkpoint.update({name: p.state_dict() for name, p in parts.items()}, losses=losses)
        on_epoch(len(losses), epochs)
    network.cpu().eval()
    return losses


def _summed(value: torch.Tensor) -> torch.Tensor:
    """Add up the workers' values."""
    if distributed.is_initialized():
        distributed.all_reduce(value)
    return value


def train_in_parallel(*jobs: Callable[[], Any]) -> Iterator[Any]:
    """Yield each job's result, in order. On a GPU they take turns, since CUDA cannot be forked."""
    importlib.import_module("torch._dynamo")  # Or each fork would, with its first optimizer.
    # Torch's optimizers start CUDA on any GPU that it sees, even one that it cannot compute on.
    starts_cuda = use_cuda("torch") or torch.cuda.is_available()
    at_once = 1 if starts_cuda else core_count() + 1  # So that 3 jobs fill 2 cores.
    return map_in_forks(_alone, jobs, at_once=at_once)


@one_thread()
def _alone(job: Callable[[], Any]) -> Any:
    return job()
