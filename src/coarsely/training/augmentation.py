"""Random shifts, flips, zooms and colour changes. Labels are only ever picked, never blended."""

import cv2
import numpy as np

from coarsely.core.classes import UNLABELLED, Mask
from coarsely.core.images import Rgb
from coarsely.networks.base import NEUTRAL, Network

_ZOOM = 1.3
_EXPOSURE, _TINT, _CONTRAST = 0.2, 0.05, 0.2


def augmented_crop(
    image: Rgb, labels: Mask, anchor: np.ndarray, crop: int, network: Network, random: np.random.Generator, varied: bool
) -> tuple[Rgb, Mask]:
    """What `training_logits` takes, and the labels of its outputs, one of which lies on `anchor`.

    Unless it is `varied`, the crop is only shifted.
    """
    (before, after), stride = network.margins, network.training_stride
    count = (crop - 1) // stride + 1
    zoom, flip = (_ZOOM ** random.uniform(-1, 1), random.choice([-1, 1])) if varied else (1, 1)
    steps = np.array([zoom, zoom * flip])
    # Place the crop at random over the anchor, slide it into the image where it fits, and snap it to the anchor.
    room = np.array(labels.shape) - 1 - (count - 1) * stride * zoom
    low = np.clip(anchor - random.uniform(0, (count - 1) * stride * zoom, 2), np.minimum(room, 0), np.maximum(room, 0))
    position = np.round((anchor - low) / (stride * zoom))
    origin = anchor - np.where(steps > 0, position, count - 1 - position) * stride * steps

    def sampled(
        source: np.ndarray, start: np.ndarray, step: np.ndarray, size: int, how: int, outside: object
    ) -> np.ndarray:
        inverse = np.array([[step[1], 0, start[1]], [0, step[0], start[0]]], float)
        return cv2.warpAffine(source, inverse, (size, size), flags=how | cv2.WARP_INVERSE_MAP, borderValue=outside)

    pixels = sampled(
        _recoloured(image, random) if varied else image,
        *(origin - before * steps, steps, (count - 1) * stride + 1 + before + after, cv2.INTER_LINEAR, NEUTRAL),
    )
    return pixels, sampled(labels, origin, steps * stride, count, cv2.INTER_NEAREST, UNLABELLED)


def _recoloured(image: Rgb, random: np.random.Generator) -> Rgb:
    gains = np.exp(random.uniform(-_EXPOSURE, _EXPOSURE) + random.uniform(-_TINT, _TINT, 3))
    levels = (np.arange(256)[:, None] / 255) ** np.exp(random.uniform(-_CONTRAST, _CONTRAST))
    return cv2.LUT(image, (255 * levels * gains).round().clip(0, 255).astype(np.uint8)[None])
