"""Random crops of stored tiles."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from coarsely.core.classes import UNLABELLED
from coarsely.core.recipe import Recipe
from coarsely.networks.base import Network
from coarsely.networks.hardware import device
from coarsely.training.store import Tile


@dataclass(frozen=True)
class Batch:
    images: Tensor
    features: Tensor
    labels: Tensor


class Crops:
    """Each crop lies on a labelled pixel, so that no step is wasted on gaps, however sparse the labels are."""

    def __init__(self, tiles: list[Tile], network: Network, recipe: Recipe) -> None:
        self._tiles, self._network, self._recipe = tiles, network, recipe
        pixels = np.array([tile.pixels for tile in tiles], float)
        by_area, by_class = pixels / pixels.sum(), np.sqrt(pixels) / np.sqrt(pixels).sum(0).clip(1)
        chances = (1 - recipe.balanced_share) * by_area + recipe.balanced_share * by_class / by_class.sum()
        self._cumulative = chances.ravel().cumsum()

    def batch(self, step: int) -> Batch:
        """The same step always gets the same crops."""
        recipe, network = self._recipe, self._network
        random = np.random.default_rng([recipe.seed, step])
        cells, per_cell = recipe.crop // network.cell, network.cell // network.stride
        images = np.zeros((recipe.batch, recipe.crop, recipe.crop, 3), np.uint8)
        features = np.zeros((recipe.batch, cells, cells, network.channels), np.float16)
        labels = np.full((recipe.batch, cells * per_cell, cells * per_cell), UNLABELLED, np.uint8)
        targets: list[np.ndarray] = [images, features, labels]
        draws = np.searchsorted(self._cumulative, random.random(recipe.batch) * self._cumulative[-1], side="right")
        for slot, draw in enumerate(draws):
            number, value = divmod(int(draw), len(recipe.class_weights))
            arrays: list[np.ndarray] = list(self._tiles[number].arrays())
            places = np.flatnonzero(arrays[2] == value)
            anchor = np.array(divmod(places[random.integers(len(places))], arrays[2].shape[1])) // per_cell
            room = np.maximum(np.array(arrays[1].shape[:2]) - cells, 0)
            top, left = np.clip(anchor - random.integers(cells, size=2), 0, room)
            for target, source, unit in zip(targets, arrays, (network.cell, 1, per_cell), strict=True):
                part = source[top * unit : (top + cells) * unit, left * unit : (left + cells) * unit]
                target[slot, : part.shape[0], : part.shape[1]] = part
        return Batch(*(torch.from_numpy(array).to(device()) for array in targets))
