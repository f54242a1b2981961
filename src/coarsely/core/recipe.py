"""How a model is trained."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
    """Every setting of one run. All of them follow from the data, and the model records them."""

    network: str
    seed: int
    steps: int
    batch: int
    crop: int
    """The side of a training crop, in pixels at the working scale."""
    learning_rate: float
    weight_decay: float
    balanced_share: float
    """The share of crops that are placed on a class drawn evenly, so that rare classes are seen."""
    class_weights: tuple[float, ...]
