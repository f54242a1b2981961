"""All that an unfinished run needs to go on."""

from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
import torch
from torch import Tensor

from coarsely.core.atomic import write_file
from coarsely.core.progress import log
from coarsely.networks.base import Network


@dataclass
class State:
    progress: float = 0
    losses: list[float] = field(default_factory=list)
    """One for each step so far."""
    validation: list[tuple[int, float]] = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)


def save(path: Path, network: Network, optimiser: torch.optim.Optimizer, state: State) -> None:
    run = {
        name: torch.tensor(getattr(state, name), dtype=torch.float64) for name in ("progress", "losses", "validation")
    }
    groups = {"network": network.learned_state(), "best": state.best, "run": run} | optimiser.state_dict()["state"]
    tensors = {
        f"{key}/{name}": value.cpu().contiguous() for key, group in groups.items() for name, value in group.items()
    }
    write_file(path, safetensors.torch.save(tensors), durable=True)


def restore(path: Path, network: Network, optimiser: torch.optim.Optimizer) -> State:
    groups: dict[str, dict[str, Tensor]] = {}
    for key, value in safetensors.torch.load(path.read_bytes()).items():
        group, name = key.split("/")
        groups.setdefault(group, {})[name] = value
    network.load_learned_state(groups.pop("network"))
    run, best = groups.pop("run"), groups.pop("best", {})
    weights = optimiser.param_groups[0]["params"]
    # The fused optimiser needs each moment laid out in memory as its weight is.
    moments = {
        int(number): {
            name: torch.empty_like(weights[int(number)]).copy_(value) if value.ndim else value
            for name, value in group.items()
        }
        for number, group in groups.items()
    }
    optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
    log.info("Resuming from step %d.", len(run["losses"]))
    validation = [(int(step), loss) for step, loss in run["validation"].tolist()]
    return State(float(run["progress"]), run["losses"].tolist(), validation, best)
