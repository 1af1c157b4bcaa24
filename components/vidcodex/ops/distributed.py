"""Run the training loop in several workers, under Ray Train."""

from vidcodex.ops.cluster import gpu_count, ray_session

# isort: split
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ray
from ray import train
from ray.train.torch import TorchConfig, TorchTrainer, get_device
from ray.train.torch import config as torch_config
from safetensors.torch import load_file, save_file

from vidcodex.errors import InputError
from vidcodex.model.examples import Examples
from vidcodex.model.network import Network, new_network
from vidcodex.model.training import fit
from vidcodex.params import Recipe
from vidcodex.video.workers import core_count

WEIGHTS = "weights.safetensors"


def fit_distributed(examples: Examples, recipe: Recipe) -> tuple[Network, list[float]]:
    """Train with DDP: over NCCL with a GPU for each worker, or over gloo where there are none."""
    workers = recipe.train.workers
    with ray_session() as scratch:
        gpus = gpu_count()
        # Ray would wait for the missing ones without end.
        limit, what = (min(gpus, core_count()), "GPUs") if gpus else (core_count(), "cores")
        if workers > limit:
            raise InputError(f"train.workers is {workers}, but this machine has {limit} {what}.")
        result = _LocalTrainer(
            _train_in_worker,
            train_loop_config={"examples": ray.put(examples), "recipe": recipe},
            torch_config=_FileRendezvous("nccl" if gpus else "gloo", f"file://{scratch}/meet"),
            scaling_config=train.ScalingConfig(num_workers=workers, use_gpu=gpus > 0),
            run_config=train.RunConfig(storage_path=str(scratch)),
        ).fit()
        assert result.checkpoint
        assert result.metrics
        network = new_network(examples, recipe)
        network.load_state_dict(load_file(Path(result.checkpoint.path) / WEIGHTS))
    return network.eval(), result.metrics["losses"]


def _train_in_worker(config: dict[str, Any]) -> None:
    examples, recipe = ray.get(config["examples"]), config["recipe"]
    network = new_network(examples, recipe)
    losses = fit(network, examples, recipe, device=get_device())
    with tempfile.TemporaryDirectory() as folder:
        checkpoint = None
        if train.get_context().get_world_rank() == 0:
            save_file(network.state_dict(), Path(folder) / WEIGHTS)
            checkpoint = train.Checkpoint.from_directory(folder)
        train.report({"losses": losses}, checkpoint=checkpoint)


class _FileBackend(torch_config._TorchBackend):
    """Lets workers meet through a file. Torch's own store listens on every interface."""

    def on_start(self, worker_group: Any, backend_config: Any) -> None:
        worker_group.execute(torch_config._set_torch_distributed_env_vars)
        shared = {"backend": backend_config.backend, "init_method": backend_config.init_method}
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


class _LocalTrainer(TorchTrainer):
    def _create_default_callbacks(self) -> list[Any]:
        """Leave out the cleaner that waits for a dashboard, which our Ray does not start."""
        callbacks = super()._create_default_callbacks()  # type: ignore[misc]
        return [c for c in callbacks if type(c).__name__ != "PlacementGroupCleanerCallback"]
