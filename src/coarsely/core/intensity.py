"""The rule that brings images deeper than 8 bits to 8 bits."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coarsely.core.images import Pixels, Rgb

Spread = tuple[float, float, float, float]
"""An image's least value, the bounds of all but 0.2% of its values, and its greatest value."""

_TAIL_LEVELS = 15.0
_ROWS_AT_ONCE = 256


def spread(pixels: Pixels) -> Spread | None:
    """None for an image that needs no rule."""
    if pixels.dtype in (np.uint8, np.bool_):
        return None
    step = max(1, round((pixels.size / 1e6) ** 0.5))
    real = np.isfinite(pixels) & (pixels > -1e30)  # GIS tools mark missing data with the lowest float.
    some = pixels[::step, ::step][real[::step, ::step]]
    if not some.size:
        return None
    low, high = np.percentile(some, (0.1, 99.9))
    least, greatest = pixels.min(where=real, initial=some[0]), pixels.max(where=real, initial=some[0])
    return float(least), float(low), float(high), float(greatest)


@dataclass(frozen=True)
class Intensity:
    """A piecewise linear map from stored `values` to `levels` between 0 and 255."""

    values: tuple[float, ...]
    levels: tuple[float, ...]

    @classmethod
    def fit(cls, spreads: Sequence[Spread]) -> "Intensity":
        """One line over the whole range. Far outliers, such as hot pixels, are squeezed instead of clipped."""
        table = np.array(spreads)
        least, low = table[:, :2].min(0).tolist()
        high, greatest = table[:, 2:].max(0).tolist()
        knots = [(least, 0.0)]
        if low - least > high - low > 0:
            knots.append((low, _TAIL_LEVELS))
        if greatest - high > high - low > 0:
            knots.append((high, 255 - _TAIL_LEVELS))
        knots.append((greatest if greatest > least else least + 1, 255.0))
        return cls(*zip(*knots, strict=True))


def to_rgb(pixels: Pixels, rule: Intensity | None = None) -> Rgb:
    """8-bit RGB. 8-bit images pass unchanged, and with no rule a deeper one gets a rule of its own."""
    if pixels.dtype == np.bool_:
        pixels = pixels.astype(np.uint8) * 255
    elif pixels.dtype != np.uint8:
        rule = rule or _own_rule(pixels)
        deep, pixels = pixels, np.empty(pixels.shape, np.uint8)
        for top in range(0, len(deep), _ROWS_AT_ONCE):
            rows = slice(top, top + _ROWS_AT_ONCE)
            pixels[rows] = np.nan_to_num(np.interp(deep[rows], rule.values, rule.levels)).round()
    return cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels


def _own_rule(pixels: Pixels) -> Intensity:
    """The usual scale that the image fills at least half of, or else its own range."""
    found = spread(pixels) or (0, 0, 1, 1)
    for full in (1, 255, 4095, 65535):
        if found[0] >= 0 and found[2] >= full / 2 and found[3] <= full:
            return Intensity((0, full), (0, 255))
    return Intensity.fit([found])
