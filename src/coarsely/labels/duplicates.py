"""Images that are the same, or nearly."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from coarsely.core.images import Rgb

Thumbnail = NDArray[np.uint8]

_SIDE = 16
_LEAST_CORRELATION = 0.985
_ROWS_AT_ONCE = 512


def thumbnail(image: Rgb) -> Thumbnail:
    return cv2.cvtColor(cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2GRAY).ravel()


def lookalikes(thumbnails: Sequence[Thumbnail]) -> list[list[int]]:
    """Groups of positions whose images differ by little more than size, compression or exposure."""
    group = families(thumbnails)
    return [np.flatnonzero(group == first).tolist() for first in np.flatnonzero(np.bincount(group) > 1)]


def families(thumbnails: Sequence[Thumbnail]) -> NDArray[np.int_]:
    """A number for each image, which it shares with its look-alikes, and with theirs."""
    vectors = np.array(thumbnails, np.float32).reshape(-1, _SIDE**2)
    vectors -= vectors.mean(1, keepdims=True)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-3
    group = np.arange(len(vectors))
    for start in range(0, len(vectors), _ROWS_AT_ONCE):
        alike = vectors[start : start + _ROWS_AT_ONCE] @ vectors[: start + _ROWS_AT_ONCE].T > _LEAST_CORRELATION
        for row in np.flatnonzero(alike.sum(1) > 1):
            joined = np.unique(group[: alike.shape[1]][alike[row]])
            if len(joined) > 1:
                group[np.isin(group, joined)] = joined[0]
    return group
