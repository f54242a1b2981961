"""The working scale and the recipe, as they follow from the data."""

import numpy as np

from coarsely.core.recipe import Recipe
from coarsely.core.scale import Scale, side
from coarsely.labels.survey import Survey

STEPS = (120, 1500)
_LEAST_SIDE = 224.0
_ALWAYS_KEPT_SIDE = 448.0
_THINNEST_PIXELS = 10.0
_SPECK_SHARE = 1e-5


def choose_scale(found: Survey) -> Scale:
    """Shrink large images as far as their thinnest class allows, and enlarge very small ones."""
    sides = np.array([side(facts.sample.image.size) for facts in found.labelled])
    area = sum(facts.area / length**2 for facts, length in zip(found.labelled, sides, strict=True))
    outline = sum(facts.outline / length for facts, length in zip(found.labelled, sides, strict=True))
    real = (np.asarray(outline) > 0) & (area > _SPECK_SHARE * len(sides))
    thinnest = np.min(2 * np.asarray(area)[real] / np.asarray(outline)[real], initial=1.0)
    most = max(_LEAST_SIDE, min(sides.max(), max(_ALWAYS_KEPT_SIDE, _THINNEST_PIXELS / thinnest)))
    return Scale(_LEAST_SIDE, round(float(most), 1), float(np.median(sides.clip(_LEAST_SIDE, most) / sides)))


def choose_recipe(pixels: np.ndarray, cells: int, seed: int) -> Recipe:
    """`pixels` counts the labels of each class, and `cells` the encoder's patches in the labelled images."""
    share = (pixels + 1) / (pixels + 1).sum()
    weights = np.where(pixels > 0, np.maximum(share, 1e-4) ** -0.1, 0)
    return Recipe(
        network="default",
        seed=seed,
        steps=int(np.clip(2.5 * cells**0.5, *STEPS)),
        batch=32,
        crop=70,
        learning_rate=4e-3,
        weight_decay=0.05,
        balanced_share=0.5,
        class_weights=tuple((weights / (weights * share).sum()).round(4).tolist()),
    )
