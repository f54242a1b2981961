"""The working scale and the recipe, as they follow from the network and the data."""

from dataclasses import dataclass, replace

import numpy as np
from pydantic import BaseModel, Field

from coarsely.core.recipe import Recipe
from coarsely.core.scale import Scale, side
from coarsely.labels.survey import Survey
from coarsely.networks.base import Network

_THINNEST_PIXELS = 10.0
_SPECK_SHARE = 1e-5
_FINE_TUNING_RATE = 0.3
_MOST_PASSES = 300


@dataclass(frozen=True)
class Profile:
    """A network's own recipe, and its rules for what depends on the data."""

    recipe: Recipe
    steps: tuple[int, int]
    """The fewest and the most."""
    least_side: float
    """Smaller images are enlarged to this."""
    kept_side: float
    """Larger images shrink towards this, as far as their thinnest class allows."""
    rarity: float = 0
    """Classes are weighted by their frequency to the power of minus this."""
    disk_cap: float = 20e9


_CONVERGING = Recipe(weight_decay=0, until_converged=True, balanced_share=0, overlap_weight=0)
_SCENE = Recipe(learning_rate=3e-3, balanced_share=0.2, overlap_weight=0)

PROFILES = {
    "default": Profile(Recipe(), (120, 1500), 224, 448, rarity=0.1, disk_cap=2e9),
    "fusionnet": Profile(replace(_CONVERGING, batch=8, crop=128, learning_rate=2e-3), (500, 200_000), 32, 672),
    "fcn16": Profile(replace(_CONVERGING, batch=2, crop=224, learning_rate=1e-5), (500, 200_000), 64, 672),
    "deeplab": Profile(replace(_CONVERGING, batch=4, crop=224, learning_rate=5e-5), (500, 200_000), 64, 672),
    "scene-cnn": Profile(replace(_SCENE, batch=16, crop=64), (300, 4000), 32, 112, rarity=0.2),
    "scene-cnn-deep": Profile(replace(_SCENE, batch=8, crop=96), (300, 8000), 32, 112, rarity=0.2),
}


class Overrides(BaseModel):
    """What a user may set for any network, in place of what would follow from the data."""

    scale: float | None = Field(None, ge=0.01, le=8)
    steps: int | None = Field(None, ge=1)
    batch: int | None = Field(None, ge=2, le=4096)
    crop: int | None = Field(None, ge=8, le=2048)
    learning_rate: float | None = Field(None, gt=0, le=1)
    check_every: int | None = Field(None, ge=1)


def choose_scale(found: Survey, profile: Profile, factor: float | None = None) -> Scale:
    sides = np.array([side(facts.sample.image.size) for facts in found.labelled])
    if factor:
        return Scale(factor * float(sides.min()), factor * float(sides.max()), factor)
    area = np.sum([facts.area / length**2 for facts, length in zip(found.labelled, sides, strict=True)], 0)
    outline = np.sum([facts.outline / length for facts, length in zip(found.labelled, sides, strict=True)], 0)
    real = (outline > 0) & (area > _SPECK_SHARE * len(sides))
    thinnest = np.min(2 * area[real] / outline[real], initial=1.0)
    least = profile.least_side
    most = max(least, min(sides.max(), max(profile.kept_side, _THINNEST_PIXELS / thinnest)))
    return Scale(least, round(float(most), 1), float(np.median(sides.clip(least, most) / sides)))


def choose_recipe(
    wanted: Recipe, network: Network, overrides: Overrides, pixels: np.ndarray, area: int, *, continues: bool
) -> Recipe:
    """Complete `wanted`. `pixels` counts the labels of each class, and `area` the pixels of the labelled tiles."""
    profile = PROFILES[wanted.network]
    recipe = replace(wanted, learning_rate=wanted.learning_rate * (_FINE_TUNING_RATE if continues else 1))
    recipe = replace(recipe, **overrides.model_dump(exclude_none=True, exclude={"scale"}))
    share = (pixels + 1) / (pixels + 1).sum()
    weights = np.where(pixels > 0, np.maximum(share, 1e-4) ** -profile.rarity, 0)
    # A head on frozen features needs few passes over the data. A whole network goes on gaining from hundreds.
    steps = (
        2.5 * area**0.5 / network.cell if network.channels else _MOST_PASSES * area / (recipe.batch * recipe.crop**2)
    )
    fewest, most = profile.steps
    unbounded = wanted.minutes and not network.channels
    return replace(
        recipe,
        steps=overrides.steps or int(max(steps, fewest) if unbounded else np.clip(steps, fewest, most)),
        crop=max(1, round(recipe.crop / network.cell)) * network.cell,
        class_weights=tuple((weights / (weights * share).sum()).round(4).tolist()),
    )
