"""Random crops of stored tiles."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from coarsely.core.classes import UNLABELLED
from coarsely.core.recipe import Recipe
from coarsely.networks.base import Network
from coarsely.networks.hardware import device
from coarsely.training.augmentation import augmented_crop
from coarsely.training.store import Tile


@dataclass(frozen=True)
class Batch:
    images: Tensor
    features: Tensor
    labels: Tensor


class Crops:
    """Each crop lies on a labelled pixel, so that no step is wasted on gaps, however sparse the labels are."""

    def __init__(self, tiles: list[Tile], network: Network, recipe: Recipe, *, varied: bool = True) -> None:
        self._tiles, self._network, self._recipe, self._varied = tiles, network, recipe, varied
        pixels = np.array([tile.pixels for tile in tiles], float)
        by_area, by_class = pixels / pixels.sum(), np.sqrt(pixels) / np.sqrt(pixels).sum(0).clip(1)
        chances = (1 - recipe.balanced_share) * by_area + recipe.balanced_share * by_class / by_class.sum()
        self._cumulative = chances.ravel().cumsum()

    def batch(self, step: int) -> Batch:
        """The same step always gets the same crops."""
        random, crops = np.random.default_rng([self._recipe.seed, step]), []
        for draw in np.searchsorted(
            self._cumulative, random.random(self._recipe.batch) * self._cumulative[-1], "right"
        ):
            number, value = divmod(int(draw), self._network.classes)
            image, features, labels = self._tiles[number].arrays()
            places = np.flatnonzero(labels == value)
            anchor = np.array(divmod(places[random.integers(len(places))], labels.shape[1]))
            if self._network.channels:
                crops.append(self._of_cells([image, features, labels], anchor, random))
            else:
                image, labels = augmented_crop(
                    image, labels, anchor, self._recipe.crop, self._network, random, self._varied
                )
                crops.append([image, np.empty(0), labels])
        return Batch(*(torch.from_numpy(np.stack(part)).to(device()) for part in zip(*crops, strict=True)))

    def _of_cells(self, arrays: list[np.ndarray], anchor: np.ndarray, random: np.random.Generator) -> list[np.ndarray]:
        """Frozen features belong to the image as it was encoded, so these crops are not augmented."""
        cell, per_cell = self._network.cell, self._network.cell // self._network.stride
        cells = self._recipe.crop // cell
        room = np.maximum(np.array(arrays[1].shape[:2]) - cells, 0)
        top, left = np.clip(anchor // per_cell - random.integers(cells, size=2), 0, room)
        crops = []
        for source, unit, filler in zip(arrays, (cell, 1, per_cell), (0, 0, UNLABELLED), strict=True):
            part = source[top * unit : (top + cells) * unit, left * unit : (left + cells) * unit]
            crops.append(np.full((cells * unit, cells * unit, *source.shape[2:]), filler, source.dtype))
            crops[-1][: part.shape[0], : part.shape[1]] = part
        return crops
