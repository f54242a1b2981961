"""A trained model."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
import torch
from PIL import Image, ImageOps
from torch import Tensor

from coarsely.core.classes import ClassSet, Mask
from coarsely.core.errors import CoarselyError, decoding
from coarsely.core.files import PathLike
from coarsely.core.images import ImageArray, Pixels, Rgb, open_images, resize
from coarsely.core.intensity import to_rgb
from coarsely.core.scale import side, working_size
from coarsely.inference import storage
from coarsely.inference.card import Card
from coarsely.inference.tiling import Logits, blended_rows, winners
from coarsely.networks.base import Network
from coarsely.networks.catalogue import build
from coarsely.networks.hardware import best_precision, device, own_randomness

_SIGNATURES = "signatures"
_AMBIGUOUS_FROM = 1.5
_PROBES = ((0.5, 0.5), (0.2, 0.8), (0.8, 0.2))


@dataclass(frozen=True, eq=False)
class Segmenter:
    card: Card = field(repr=False)
    network: Network = field(repr=False)
    signatures: Tensor = field(repr=False)
    """What some training images looked like to the network."""

    @cached_property
    def classes(self) -> ClassSet:
        return ClassSet(self.card.classes)

    def predict(self, image: Pixels | Image.Image | PathLike) -> Mask:
        """The class index of every pixel, at the image's full size. An array is RGB or grey."""
        rgb = to_rgb(_pixels(image), self.card.preprocessing.intensity)
        size, scale, network = (rgb.shape[0], rgb.shape[1]), self.card.preprocessing.scale, self.network
        working = resize(rgb, working_size(size, self._factor(rgb), network.cell))
        rows, columns = (scale.spans(length, network.cell) for length in working.shape[:2])
        bands = blended_rows(self._logits, working, rows, columns, network.stride)
        return winners(bands, len(working) // network.stride, size)

    def save(self, folder: PathLike) -> None:
        """Write the model to a new folder, or in place of an earlier model."""
        storage.write(Path(folder), self.card, self.network.learned_state() | {_SIGNATURES: self.signatures})

    def _logits(self, tile: Rgb) -> Logits:
        images = torch.tensor(tile[None], device=device())
        with torch.inference_mode(), best_precision():
            logits = self.network.logits(images, self.network.frozen_features(images))
        return logits[0].float().contiguous().cpu().numpy()

    def _factor(self, image: Rgb) -> float:
        """How much to resize an image.

        One that is far larger than the training images may show the same view in more pixels, as a better camera
        does, or more ground at the same pixel size, as a mosaic does. Whichever looks more familiar is taken.
        """
        size, scale = (image.shape[0], image.shape[1]), self.card.preprocessing.scale
        whole = scale.factor(size)
        if scale.usual_factor < _AMBIGUOUS_FROM * whole:
            return whole
        height, width = (min(length, round(min(scale.most_side, scale.tile) / scale.usual_factor)) for length in size)
        corners = [(round(down * (size[0] - height)), round(across * (size[1] - width))) for down, across in _PROBES]
        parts = [self._familiarity(image[y : y + height, x : x + width], scale.usual_factor) for y, x in corners]
        seen_whole = self._familiarity(image, min(whole, scale.tile / side(size)))
        return scale.usual_factor if np.mean(parts) > seen_whole else whole

    def _familiarity(self, image: Rgb, factor: float) -> float:
        view = resize(image, working_size((image.shape[0], image.shape[1]), factor, self.network.cell))
        most = 2 * self.card.preprocessing.scale.tile
        images = torch.tensor(view[None, :most, :most], device=device())
        with torch.inference_mode(), best_precision():
            features = self.network.frozen_features(images)
        return float((self.signatures.float() @ self.network.signature(images, features.float())[0].cpu()).max())


def load(model: Segmenter | PathLike, *, dense: str | None = None) -> Segmenter:
    """Open a model's folder, or the built-in model `outdoor`. `dense` says how a scene CNN reaches every pixel."""
    if isinstance(model, Segmenter):
        return model
    card, tensors = storage.read(model)
    with own_randomness(0):
        network = build(
            card.recipe.network, len(card.classes), card.recipe.settings | ({"dense": dense} if dense else {})
        )
    with decoding(model, "a model"):
        signatures = tensors.pop(_SIGNATURES)
        network.load_learned_state(tensors)
    return Segmenter(card, network.eval(), signatures)


def _pixels(image: Pixels | Image.Image | PathLike) -> Pixels:
    if isinstance(image, np.ndarray):
        return ImageArray(image).pixels()
    if isinstance(image, Image.Image):
        return _pixels(np.asarray(image if image.mode[0] in "IF" else ImageOps.exif_transpose(image).convert("RGB")))
    pages = open_images(Path(image))
    if len(pages) > 1:
        raise CoarselyError(f"{image}: is a stack of {len(pages)} images. Use coarsely.predict, which takes stacks.")
    return pages[0].pixels()
