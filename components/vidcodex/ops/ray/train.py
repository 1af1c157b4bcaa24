"""Run the training loop in several workers, under Ray Train."""

import io
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import torch
from ray import train
from ray.train.torch import TorchConfig, get_device

from vidcodex.errors import InputError, ray_failure
from vidcodex.model.corpus import Examples
from vidcodex.model.network import Network, new_network
from vidcodex.model.training import Checkpoint, fit
from vidcodex.ops.addresses import ray_address
from vidcodex.ops.ray import cluster, internals
from vidcodex.ops.ray.object_store import SharedStore
from vidcodex.params import Recipe

SECONDS_BETWEEN_CHECKPOINTS = 5
MAX_RESTARTS = 2


def fit_distributed(examples: Examples, recipe: Recipe) -> tuple[Network, list[float]]:
    with cluster.ray_session() as scratch:
        group = WorkerGroup.checked(recipe.train.workers, "train.workers", scratch)
        network = new_network(examples, recipe)
        return network, group.fit(network, examples, recipe)


@dataclass(frozen=True)
class WorkerGroup:
    """Workers that train with DDP: over NCCL with a GPU each, or over gloo where there is none."""

    workers: int
    on_gpus: bool
    on_one_machine: bool
    scratch: Path

    @classmethod
    def checked(cls, workers: int, parameter: str, scratch: Path) -> WorkerGroup:
        on_gpus, reason = cluster.gpu_count() > 0, f"{parameter} is {workers}, so training"
        cpus, gpus = (0, workers) if on_gpus else (workers, 0)
        cluster.require(cpus=cpus, gpus=gpus, reason=reason)
        return cls(workers, on_gpus, not ray_address(), scratch)

    def fit(self, network: Network, examples: Examples, recipe: Recipe) -> list[float]:
        """Like the plain `fit`. If a worker is lost, all go on from the last checkpoint."""
        if self.workers > len(examples.labels):
            raise InputError(
                f"{len(examples.labels)} clips are too few for {self.workers} workers."
            )
        store, name = SharedStore(), secrets.token_hex(8)
        shards = [ray.put(examples.shard(rank, self.workers)) for rank in range(self.workers)]
        backend = "nccl" if self.on_gpus else "gloo"
        meeting = internals.file_rendezvous(backend, f"file://{self.scratch}/meeting")
        job = {"network": ray.put(network), "shards": shards, "recipe": recipe, "store": store}
        job["on_gpus"] = self.on_gpus
        try:
            internals.torch_trainer(
                _train_in_worker,
                train_loop_config=job,
                torch_config=meeting if self.on_one_machine else TorchConfig(backend),
                scaling_config=train.ScalingConfig(num_workers=self.workers, use_gpu=self.on_gpus),
                run_config=train.RunConfig(
                    name, str(self.scratch), failure_config=train.FailureConfig(MAX_RESTARTS)
                ),
            ).fit()
        except train.TrainingFailedError as error:
            raise ray_failure(f"Training failed {MAX_RESTARTS + 1} times: {error}") from error
        if refusal := store.get("refusal"):
            raise refusal
        checkpoint = _last_checkpoint(store)
        network.load_state_dict(checkpoint["network"])
        network.eval()
        return checkpoint["losses"]


def _train_in_worker(job: dict[str, Any]) -> None:
    rank, store = train.get_context().get_world_rank(), job["store"]
    network, examples = ray.get([job["network"], job["shards"][rank]])
    checkpoint, saved = _last_checkpoint(store), time.monotonic()

    def save(done: int, total: int) -> None:
        nonlocal saved
        if rank == 0 and (done == total or time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS):
            torch.save(checkpoint, file := io.BytesIO())
            store.put("checkpoint", file.getvalue())
            saved = time.monotonic()

    try:
        fit(
            network,
            examples,
            job["recipe"],
            # Ray Train would name the first GPU even to a worker that was given none.
            device=get_device() if job["on_gpus"] else torch.device("cpu"),
            on_epoch=save,
            checkpoint=checkpoint,
        )
    except InputError as error:  # A restart would not help.
        store.put("refusal", error)


def _last_checkpoint(store: SharedStore) -> Checkpoint:
    """Ray Train's own checkpoints need storage that all nodes share."""
    saved = store.get("checkpoint")
    return torch.load(io.BytesIO(saved), map_location="cpu", weights_only=True) if saved else {}
