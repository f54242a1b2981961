"""Masks as pictures."""

import base64

import cv2
import numpy as np

from coarsely.core.classes import UNLABELLED, ClassSet, Mask
from coarsely.core.images import Rgb, Size, encode, resize
from coarsely.core.masks import mask_png, resize_mask

_ROWS_AT_ONCE = 512


def overlay(image: Rgb, mask: Mask, classes: ClassSet) -> Rgb:
    """The image tinted by class, with each region outlined. Unlabelled pixels stay as they are."""
    edges = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8))
    tinted = np.empty_like(image)
    for top in range(0, len(mask), _ROWS_AT_ONCE):
        rows = slice(top, top + _ROWS_AT_ONCE)
        colours = classes.palette[mask[rows]]
        blend = np.where(edges[rows, :, None] > 0, colours, cv2.addWeighted(image[rows], 0.55, colours, 0.45, 0))
        tinted[rows] = np.where(mask[rows, :, None] == UNLABELLED, image[rows], blend)
    return tinted


def fitted(size: Size, longest: int) -> Size:
    factor = min(1, longest / max(size))
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def views(image: Rgb, mask: Mask, classes: ClassSet, longest: int = 480) -> dict[str, str]:
    """Input, overlay and labels, as addresses that a page can embed."""
    size = fitted((mask.shape[0], mask.shape[1]), longest)
    image, mask = resize(image, size), resize_mask(mask, size)
    return {
        "input": data_url(encode(image, "JPEG", quality=85), "jpeg"),
        "overlay": data_url(encode(overlay(image, mask, classes), "JPEG", quality=85), "jpeg"),
        "labels": data_url(mask_png(mask, classes), "png"),
    }


def data_url(content: bytes, kind: str) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
