"""Rough labels simulated from exact ones, after Zlateski et al. (CVPR 2018)."""

import math

import cv2
import numpy as np

from coarsely.core.classes import UNLABELLED, Mask, count_values
from coarsely.core.errors import CoarselyError


def check_delta(delta: float) -> None:
    if not (math.isfinite(delta) and delta >= 0):
        raise CoarselyError(f"Δ is a distance in pixels, so it cannot be {delta}. Try 8.")


def coarsen_mask(mask: Mask, delta: float) -> Mask:
    """Erode each class by Δ/2 and simplify its outlines with tolerance Δ/2. What that leaves out is unlabelled."""
    check_delta(delta)
    if delta == 0:
        return mask.copy()
    # Regions continue past the image's border, so that neither step mistakes it for a boundary.
    margin = min(math.ceil(delta) + 1, max(mask.shape))
    wide = cv2.copyMakeBorder(mask, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    coarse = np.full_like(wide, UNLABELLED)
    for value in np.flatnonzero(count_values(mask)[:UNLABELLED]):
        region = (wide == value).view(np.uint8)
        left, top, width, height = cv2.boundingRect(region)
        box = np.s_[max(top - 1, 0) : top + height + 1, max(left - 1, 0) : left + width + 1]
        coarse[box][_rough_inside(region[box], delta / 2)] = value
    return coarse[margin:-margin, margin:-margin].copy()


def _rough_inside(region: Mask, reach: float) -> np.ndarray:
    if region.all():
        return region > 0
    core = (cv2.distanceTransform(region, cv2.DIST_L2, cv2.DIST_MASK_PRECISE) > reach).view(np.uint8)
    outlines, _ = cv2.findContours(core, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    drawn = np.zeros_like(core)
    if outlines:
        cv2.fillPoly(drawn, [cv2.approxPolyDP(outline, reach, True) for outline in outlines], 1)
    return (drawn & region) > 0
