"""Run the training loop in several workers, under Ray Train."""

from vidcodex.ops.ray import cluster

# isort: split
import io
import secrets
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
import torch
from ray import train
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from ray.train.torch import config as torch_config

from vidcodex.errors import InputError, VidcodexError
from vidcodex.model.examples import Examples
from vidcodex.model.network import Network, new_network
from vidcodex.model.training import Checkpoint, fit
from vidcodex.ops.addresses import ray_address
from vidcodex.ops.ray.shelf import Shelf
from vidcodex.params import Recipe

SECONDS_BETWEEN_CHECKPOINTS = 5
MAX_RESTARTS = 2


def fit_distributed(examples: Examples, recipe: Recipe) -> tuple[Network, list[float]]:
    with cluster.ray_session() as scratch:
        team = Team.checked(recipe.train.workers, "train.workers", scratch)
        network = new_network(examples, recipe)
        return network, team.fit(network, examples, recipe)


@dataclass(frozen=True)
class Team:
    """Workers that train with DDP: over NCCL with a GPU each, or over gloo where there is none."""

    workers: int
    on_gpus: bool
    on_one_machine: bool
    scratch: Path

    @classmethod
    def checked(cls, workers: int, parameter: str, scratch: Path) -> "Team":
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
        shelf, name = Shelf(), secrets.token_hex(8)
        shards = [ray.put(examples.shard(rank, self.workers)) for rank in range(self.workers)]
        backend = "nccl" if self.on_gpus else "gloo"
        meeting = _FileRendezvous(backend, f"file://{self.scratch}/meeting")
        job = {"network": ray.put(network), "shards": shards, "recipe": recipe, "shelf": shelf}
        try:
            _Trainer(
                _train_in_worker,
                train_loop_config=job,
                torch_config=meeting if self.on_one_machine else TorchConfig(backend),
                scaling_config=train.ScalingConfig(num_workers=self.workers, use_gpu=self.on_gpus),
                run_config=train.RunConfig(
                    name, str(self.scratch), failure_config=train.FailureConfig(MAX_RESTARTS)
                ),
            ).fit()
        except train.TrainingFailedError as error:
            raise VidcodexError(f"Training failed {MAX_RESTARTS + 1} times: {error}") from error
        if refusal := shelf.get("refusal"):
            raise refusal
        checkpoint = _last_checkpoint(shelf)
        network.load_state_dict(checkpoint["network"])
        network.eval()
        return checkpoint["losses"]


def _train_in_worker(job: dict[str, Any]) -> None:
    rank, shelf = train.get_context().get_world_rank(), job["shelf"]
    network, examples = ray.get([job["network"], job["shards"][rank]])
    checkpoint, saved = _last_checkpoint(shelf), time.monotonic()

    def save(done: int, total: int) -> None:
        nonlocal saved
        if rank == 0 and (done == total or time.monotonic() - saved > SECONDS_BETWEEN_CHECKPOINTS):
            torch.save(checkpoint, file := io.BytesIO())
            shelf.put("checkpoint", file.getvalue())
            saved = time.monotonic()

    try:
        fit(
            network,
            examples,
            job["recipe"],
            device=get_device(),
            on_epoch=save,
            checkpoint=checkpoint,
        )
    except InputError as error:  # A restart would not help.
        shelf.put("refusal", error)


def _last_checkpoint(shelf: Shelf) -> Checkpoint:
    """Ray Train's own checkpoints need storage that all nodes share."""
    saved = shelf.get("checkpoint")
    return torch.load(io.BytesIO(saved), map_location="cpu", weights_only=True) if saved else {}


class _FileBackend(torch_config._TorchBackend):
    """Lets workers meet through a file. Torch's own store listens on every interface."""

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        worker_group.execute(torch_config._set_torch_distributed_env_vars)
        file = f"{backend_config.init_method}-{secrets.token_hex(4)}"  # A restart needs a new one.
        shared = {"backend": backend_config.backend, "init_method": file}
        join, size = torch_config._setup_torch_process_group, len(worker_group)
        ray.get(
            [
                worker_group.execute_single_async(i, join, world_rank=i, world_size=size, **shared)
                for i in range(size)
            ]
        )


@dataclass
class _FileRendezvous(TorchConfig):
    @property
    def backend_cls(self) -> type[_FileBackend]:
        return _FileBackend


class _Trainer(TorchTrainer):
    def _create_default_callbacks(self) -> list[Any]:
        """Leave out the cleaner that waits for a dashboard, which Ray may not have."""
        callbacks = super()._create_default_callbacks()  # type: ignore[misc]
        return [c for c in callbacks if type(c).__name__ != "PlacementGroupCleanerCallback"]
