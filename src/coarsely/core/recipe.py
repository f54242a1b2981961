"""How a model is trained."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Recipe:
    """Every setting of one run, as the model records it. The defaults are those of the default network."""

    network: str = "default"
    settings: dict[str, int | float | str] = field(default_factory=dict)
    """Of the network."""
    seed: int = 0
    steps: int = 0
    """At most."""
    minutes: float | None = None
    batch: int = 32
    crop: int = 70
    """The side of a training crop, in pixels at the working scale."""
    learning_rate: float = 4e-3
    weight_decay: float = 0.05
    until_converged: bool = False
    """Whether to hold the learning rate, watch the validation loss, and keep the weights at which that was least."""
    check_every: int = 100
    balanced_share: float = 0.5
    """The share of crops that are placed on a class drawn evenly, so that rare classes are seen."""
    overlap_weight: float = 1.0
    """Of the soft IoU in the loss."""
    class_weights: tuple[float, ...] = ()


@dataclass(frozen=True)
class History:
    """What happened in a run."""

    iterations: int = 0
    kept_iteration: int = 0
    training_loss: tuple[tuple[int, float], ...] = ()
    validation_loss: tuple[tuple[int, float], ...] = ()
