"""Masks as polygons, for formats that have nothing else."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from coarsely.core.classes import Mask, count_values
from coarsely.labels.shapes import Bitmap

Ring = NDArray[np.int32]

_UNDERLAP = 2


def trace(mask: Mask, *, exact: bool, undrawn: int | None = None) -> Iterator[tuple[int, Ring]]:
    """Each connected region's value and outline, largest first. A hole is joined to its outline by a slit of no width.

    Exact outlines follow the pixels' edges. The others have few enough vertices to edit, and stay within a pixel;
    each reaches a little under its smaller neighbours, so that no sliver opens between them. The class `undrawn` gets
    no outlines, and nothing reaches under it.
    """
    margin = 0 if exact else _UNDERLAP
    wide = np.pad(mask, margin, mode="edge")
    numbers, regions = np.zeros(wide.shape, np.int32), list[tuple[int, ...]]()
    for value in np.flatnonzero(count_values(mask)).tolist():
        _, found, stats, _ = cv2.connectedComponentsWithStats((wide == value).view(np.uint8), connectivity=8)
        np.add(found, len(regions) - 1, out=numbers, where=found > 0)
        regions += [(value, *row) for row in stats[1:].tolist()]
    order = np.lexsort(([-region[-1] for region in regions], [region[0] != undrawn for region in regions]))
    ranks = np.argsort(order).astype(np.int32)[numbers]
    for rank, number in enumerate(order):
        value, left, top, width, height, _ = regions[number]
        if value == undrawn:
            continue
        x, y = max(left - margin, 0), max(top - margin, 0)
        near = ranks[y : top + height + margin, x : left + width + margin]
        reach = cv2.dilate((near == rank).view(np.uint8), np.ones((2 * margin + 1,) * 2, np.uint8))
        for ring in _rings((reach > 0) & (near >= rank), exact):
            yield value, np.clip(ring + np.array([x, y]) - margin, 0, mask.shape[::-1])


def _rings(region: Bitmap, exact: bool) -> Iterator[Ring]:
    # OpenCV's outlines run through the centres of the outermost pixels. At twice the size, those round to corners.
    doubled = region.view(np.uint8).repeat(2, 0).repeat(2, 1)
    outlines, family = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings = [_fewer((outline[:, 0] + 1) // 2, exact) for outline in outlines]
    for number in np.flatnonzero(family[0, :, 3] < 0):
        ring = rings[number]
        for hole in sorted((rings[h] for h in np.flatnonzero(family[0, :, 3] == number)), key=lambda r: r[:, 1].min()):
            hole = np.roll(hole, -hole[:, 1].argmin(), 0)
            nearest = int(np.abs(ring - hole[0]).sum(1).argmin())
            ring = np.concatenate([ring[: nearest + 1], hole, hole[:1], ring[nearest:]])
        yield ring


def _fewer(ring: Ring, exact: bool) -> Ring:
    ring = ring[(ring != np.roll(ring, 1, 0)).any(1)]
    ring = ring[(np.roll(ring, -1, 0) - ring != ring - np.roll(ring, 1, 0)).any(1)]
    simple = ring if exact else cv2.approxPolyDP(ring[:, None], 0.95, True)[:, 0]
    return simple if len(simple) > 3 else ring
