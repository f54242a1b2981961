"""The one training loop."""

import math
import time
from collections.abc import Callable
from pathlib import Path

import safetensors.torch
import torch

from coarsely.core.atomic import write_file
from coarsely.core.progress import log, track
from coarsely.core.recipe import Recipe
from coarsely.networks.base import Network
from coarsely.networks.hardware import best_precision, device
from coarsely.training.batches import Batch
from coarsely.training.loss import segmentation_loss

CHECKPOINT_SECONDS = 20.0
_WARM_UP_SHARE = 0.1


def fit(network: Network, batch_at: Callable[[int], Batch], recipe: Recipe, checkpoint: Path) -> None:
    """Train in place. A run that finds its checkpoint ends with the weights that an unbroken run would have."""
    learning = [weight for weight in network.parameters() if weight.requires_grad]
    optimiser = torch.optim.AdamW(learning, weight_decay=recipe.weight_decay, fused=True)
    class_weights = torch.tensor(recipe.class_weights, device=device())
    first = _restore(checkpoint, network, optimiser) if checkpoint.exists() else 0
    saved = time.monotonic()
    network.train()
    for step in track(range(first, recipe.steps), "Training", recipe.steps - first):
        torch.manual_seed(recipe.seed * 1_000_003 + step)
        optimiser.param_groups[0]["lr"] = recipe.learning_rate * _schedule((step + 0.5) / recipe.steps)
        batch = batch_at(step)
        with best_precision():
            logits = network.logits(batch.images, batch.features)
        optimiser.zero_grad()
        segmentation_loss(logits, batch.labels, class_weights).backward()
        optimiser.step()
        if time.monotonic() - saved > CHECKPOINT_SECONDS:
            _save(checkpoint, network, optimiser, step + 1)
            saved = time.monotonic()
    network.eval()


def _schedule(progress: float) -> float:
    if progress < _WARM_UP_SHARE:
        return progress / _WARM_UP_SHARE
    return (1 + math.cos(math.pi * (progress - _WARM_UP_SHARE) / (1 - _WARM_UP_SHARE))) / 2


def _save(path: Path, network: Network, optimiser: torch.optim.Optimizer, step: int) -> None:
    tensors = {f"network/{name}": value for name, value in network.learned_state().items()}
    for number, state in optimiser.state_dict()["state"].items():
        tensors |= {f"{number}/{name}": value.cpu().contiguous() for name, value in state.items()}
    write_file(path, safetensors.torch.save(tensors | {"run/step": torch.tensor(step)}), durable=True)


def _restore(path: Path, network: Network, optimiser: torch.optim.Optimizer) -> int:
    groups: dict[str, dict[str, torch.Tensor]] = {}
    for key, value in safetensors.torch.load(path.read_bytes()).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = value
    network.load_learned_state(groups.pop("network"))
    step = int(groups.pop("run")["step"])
    weights = optimiser.param_groups[0]["params"]
    # The fused optimiser needs each moment laid out in memory as its weight is.
    state = {
        int(number): {
            name: torch.empty_like(weights[int(number)]).copy_(value) if value.ndim else value
            for name, value in moments.items()
        }
        for number, moments in groups.items()
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": state})
    log.info("Resuming from step %d.", step)
    return step
