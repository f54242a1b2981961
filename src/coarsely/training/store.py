"""Labelled tiles on disk, at the working scale, each with its frozen features."""

import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from coarsely.core.atomic import write_file
from coarsely.core.classes import UNLABELLED, Mask, count_values
from coarsely.core.images import Rgb, Size, digest, resize
from coarsely.core.intensity import to_rgb
from coarsely.core.masks import resize_mask
from coarsely.core.progress import in_threads, log
from coarsely.core.scale import working_size
from coarsely.inference.card import Preprocessing
from coarsely.labels.survey import Facts, Survey, threads_for
from coarsely.networks.base import Network
from coarsely.networks.hardware import best_precision, device


@dataclass(frozen=True)
class Tile:
    path: Path
    layout: np.dtype
    pixels: NDArray[np.int64]
    """How many of its labels each class has."""

    @property
    def area(self) -> int:
        return self.layout["image"].itemsize // 3

    def arrays(self) -> tuple[Rgb, NDArray[np.float16], Mask]:
        """Image, features and labels, mapped from disk. Dropping them frees the memory."""
        record = np.memmap(self.path, self.layout, "r", shape=()).view(np.ndarray)
        return record["image"], record["features"], record["labels"]


@dataclass(frozen=True)
class Store:
    tiles: list[Tile]
    digests: list[str]
    """Of the images that the tiles come from."""


@dataclass(frozen=True)
class _Prepared:
    digest: str
    pieces: list[tuple[Rgb, Mask]]


def fill_store(
    found: Survey, network: Network, preprocessing: Preprocessing, folder: Path, seed: int, cap: float, until: float
) -> Store:
    """Encode each labelled tile that `folder` lacks, up to `cap` bytes and the time `until`."""
    scale, classes = preprocessing.scale, len(found.dataset.classes)
    pixel_bytes = _layout((network.cell, network.cell), network).itemsize / network.cell**2
    sizes = [facts.sample.image.size for facts in found.labelled]
    tile_pixels = sum(size[0] * size[1] * scale.factor(size) ** 2 for size in sizes)
    # Where even one tile of each image cannot fit, whole images are left out instead.
    most_tiles = max(1, int(cap / pixel_bytes / scale.tile**2 / len(sizes)))
    crowded = tile_pixels * pixel_bytes > cap

    def prepare(facts: Facts) -> _Prepared:
        pixels, size = facts.sample.image.pixels(), facts.sample.image.size
        working = working_size(size, scale.factor(size), network.cell)
        image = resize(to_rgb(pixels, preprocessing.intensity), working)
        labels = resize_mask(facts.sample.mask(), (working[0] // network.stride, working[1] // network.stride))
        pieces = []
        for rows in scale.spans(working[0], network.cell):
            for columns in scale.spans(working[1], network.cell):
                part = labels[
                    tuple(slice(s.start // network.stride, s.stop // network.stride) for s in (rows, columns))
                ]
                if part.min() != UNLABELLED:
                    pieces.append((image[rows, columns], part))
        if crowded and len(pieces) > most_tiles:
            counts = np.array([count_values(part)[:classes] for _, part in pieces])
            pieces = [pieces[number] for number in _fair_order(counts, seed)[:most_tiles]]
        return _Prepared(digest(pixels), pieces)

    order = _fair_order(np.array([facts.pixels for facts in found.labelled]), seed)
    guesses = [min(sizes[n][0] * sizes[n][1] * scale.factor(sizes[n]) ** 2, most_tiles * scale.tile**2) for n in order]
    fitting = max(1, int(np.searchsorted(np.cumsum(guesses) * pixel_bytes, cap))) if crowded else len(order)
    chosen = [found.labelled[number] for number in order[:fitting]]
    tiles: dict[Path, Tile] = {}
    digests, used = [], 0
    for prepared in in_threads(prepare, chosen, "Encoding", threads_for(found.dataset)):
        if time.monotonic() > until and len(tiles) >= min(classes, len(chosen)):
            crowded = True
            break
        for image, labels in prepared.pieces:
            layout = _layout((image.shape[0], image.shape[1]), network)
            path = folder / f"{digest(image)}{digest(labels)}.tile"
            if path in tiles:
                continue
            if used + layout.itemsize > cap:
                crowded = True
                break
            if not path.exists() or path.stat().st_size != layout.itemsize:
                write_file(path, np.array((_features(network, image), image, labels), layout).tobytes())
            tiles[path] = Tile(path, layout, count_values(labels)[:classes].copy())
            used += layout.itemsize
            digests.append(prepared.digest)
    if crowded:
        log.warning(
            "To stay within its time and %g GB of disk, training takes %d tiles from %d of the %d images, "
            "chosen to cover every class.",
            *(cap / 1e9, len(tiles), len(set(digests)), len(sizes)),
        )
    return Store(list(tiles.values()), sorted(set(digests)))


def _layout(size: Size, network: Network) -> np.dtype:
    cells, labels = ([length // unit for length in size] for unit in (network.cell, network.stride))
    return np.dtype(
        [("features", "f2", (*cells, network.channels)), ("image", "u1", (*size, 3)), ("labels", "u1", tuple(labels))]
    )


def _features(network: Network, image: Rgb) -> NDArray[np.float16]:
    with torch.inference_mode(), best_precision():
        return network.frozen_features(torch.tensor(image[None], device=device()))[0].half().cpu().numpy()


def _fair_order(pixels: np.ndarray, seed: int) -> list[int]:
    """A random order of the rows in which the classes take turns, so that any prefix covers the rare ones."""
    shuffled = np.random.default_rng(seed).permutation(len(pixels))
    holds = pixels[shuffled] > 0
    turn = np.where(holds, holds.cumsum(0), len(pixels)).min(1)
    return [int(number) for number in shuffled[np.argsort(turn, kind="stable")]]
