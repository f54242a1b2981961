"""Large images in blended tiles. Only one row of tiles is ever held as logits."""

from collections.abc import Callable, Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from coarsely.core.classes import Mask
from coarsely.core.images import Rgb, Size
from coarsely.core.progress import track

Logits = NDArray[np.float32]
"""Shape (classes, height, width)."""

_PIXELS_AT_ONCE = 1 << 19
_TILES_WORTH_A_BAR = 12


def blended_rows(
    run: Callable[[Rgb], Logits], image: Rgb, rows: list[slice], columns: list[slice], stride: int
) -> Iterator[Logits]:
    """The logits of the whole image, as bands from top to bottom."""
    down, across = _weights(rows, stride), _weights(columns, stride)
    carried: Logits | None = None
    steps = track(rows, "Tiling", len(rows)) if len(rows) * len(columns) > _TILES_WORTH_A_BAR else rows
    for number, row in enumerate(steps):
        band = np.zeros(0, np.float32)
        for column, weight in zip(columns, across, strict=True):
            logits = run(image[row, column])
            if not band.size:
                band = np.zeros((*logits.shape[:2], image.shape[1] // stride), np.float32)
            band[..., column.start // stride : column.stop // stride] += logits * weight
        band *= down[number][:, None]
        if carried is not None:
            band[:, : carried.shape[1]] += carried
        finished = ((rows[number + 1].start if row != rows[-1] else row.stop) - row.start) // stride
        carried = band[:, finished:].copy()
        yield band[:, :finished]


def _weights(spans: list[slice], stride: int) -> list[Logits]:
    """For each span, a bell that falls to nothing at its ends. Where spans overlap, the bells add up to one."""
    length = (spans[0].stop - spans[0].start) // stride
    bell = np.sin(np.pi * (np.arange(length, dtype=np.float32) + 0.5) / length) ** 2
    places = [slice(span.start // stride, span.stop // stride) for span in spans]
    total = np.zeros(places[-1].stop, np.float32)
    for place in places:
        total[place] += bell
    return [bell / total[place] for place in places]


def winners(bands: Iterator[Logits], height: int, size: Size) -> Mask:
    """The best class at each pixel of `size`, from bilinear interpolation of logits that are `height` rows in all."""
    mask = np.empty(size, np.uint8)
    source = np.clip((np.arange(size[0]) + 0.5) * height / size[0] - 0.5, 0, height - 1)
    top, done, last = 0, 0, None
    for band in bands:
        if last is not None:
            band = np.concatenate([last, band], 1)
        bottom = top + band.shape[1] - 1
        reached = int(np.searchsorted(source, bottom, side="right"))
        step = max(1, _PIXELS_AT_ONCE // max(size[1], band.shape[2]))
        for start in range(done, reached, step):
            rows = slice(start, min(start + step, reached))
            mask[rows] = _best(band, source[rows] - top, size[1])
        top, done, last = bottom, reached, band[:, -1:]
    return mask


def _best(band: Logits, rows: np.ndarray, width: int) -> Mask:
    above = rows.astype(int)
    below, blend = np.minimum(above + 1, band.shape[1] - 1), (rows - above).astype(np.float32)[:, None]
    best, mask = np.full((len(rows), width), -np.inf, np.float32), np.zeros((len(rows), width), np.uint8)
    for value, plane in enumerate(band):
        logits = cv2.resize(plane[above] * (1 - blend) + plane[below] * blend, (width, len(rows)))
        np.copyto(mask, value, where=logits > best)
        np.maximum(best, logits, out=best)
    return mask
