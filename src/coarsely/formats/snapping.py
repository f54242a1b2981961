"""Masks whose edges were blurred by anti-aliasing or JPEG, brought back to their few real values."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from coarsely.core.classes import UNLABELLED, Mask
from coarsely.formats.mask_files import Values

_JPEG_NOISE = 24
_LEAST_SPACING = 16
_LEAST_BLENDS = 3
_SQUARE = np.ones((3, 3), np.uint8)


@dataclass
class Tally:
    """For each colour: its pixels, those amid their like, and those that lie between a lighter and a darker one."""

    pixels: Counter[int]
    flat: Counter[int]
    between: Counter[int]

    @classmethod
    def of(cls, colours: Values, lossy: bool) -> "Tally":
        image = _channels(colours).astype(np.uint8)
        least, most = cv2.erode(image, _SQUARE), cv2.dilate(image, _SQUARE)
        flat = (most - least).max(2) <= (_JPEG_NOISE // 3 if lossy else 0)
        between = ((least < image) & (image < most)).any(2)
        return cls(*(_counted(part) for part in (colours, colours[flat], colours[between])))

    def __iadd__(self, other: "Tally") -> "Tally":
        for mine, theirs in zip(vars(self).values(), vars(other).values(), strict=True):
            mine.update(theirs)
        return self


def _counted(colours: Values) -> Counter[int]:
    values, counts = np.unique(colours, return_counts=True)
    return Counter(dict(zip(values.tolist(), counts.tolist(), strict=True)))


def _channels(colours: Values | Iterable[int]) -> NDArray[np.int32]:
    packed = np.asarray(colours, np.int32)
    return np.stack([packed >> 16, packed >> 8 & 255, packed & 255], -1)


def _distance(first: int, second: int) -> int:
    return max(abs((first >> shift & 255) - (second >> shift & 255)) for shift in (0, 8, 16))


def real_colours(tally: Tally, lossy: bool, listed: Collection[int]) -> list[int] | None:
    """None if nothing is blurred, so that every colour is real."""
    if lossy:
        return _peaks(tally, listed)
    blends = {
        colour
        for colour, count in tally.pixels.items()
        if colour not in listed
        and tally.flat[colour] <= count / 10
        and (tally.between[colour] > count / 2 or count < 9)
    }
    real = [colour for colour in tally.pixels if colour not in blends]
    # The crest of a thin, blurred line is no blend of its neighbours, but neither is it a class.
    if len(blends) > 8 * _LEAST_BLENDS:
        real = [
            colour
            for colour in real
            if tally.flat[colour] > tally.pixels[colour] / 50 or colour in listed or colour in (0, 0xFFFFFF)
        ]
    if len(blends) < _LEAST_BLENDS or not 1 < len(real) <= UNLABELLED:
        return None
    apart = all(_distance(a, b) >= _LEAST_SPACING for a in real for b in real if a < b)
    return sorted(real) if apart else None


def _peaks(tally: Tally, listed: Collection[int]) -> list[int]:
    peaks: list[int] = []
    for colour, count in tally.flat.most_common(20_000):
        if count >= 16 and count > tally.pixels[colour] / 5 and all(_distance(colour, p) > _JPEG_NOISE for p in peaks):
            peaks.append(colour)
    # Thin lines have no flat inside, but JPEG leaves their black or white standing.
    peaks += [
        c
        for c in (0, 0xFFFFFF)
        if tally.pixels[c] >= 16
        and not c % 0x010101
        and all(p % 0x010101 == 0 and _distance(c, p) > 4 * _JPEG_NOISE for p in peaks)
    ]
    return sorted({_tidied(peak, listed) for peak in peaks[:UNLABELLED]})


def _tidied(colour: int, listed: Collection[int]) -> int:
    """The colour that was most likely meant."""
    nearest = min(listed, key=lambda other: _distance(colour, other), default=None)
    if nearest is not None and _distance(colour, nearest) <= _JPEG_NOISE:
        return nearest
    return int.from_bytes(
        bytes(next((m for m in (0, 128, 255) if abs(m - part) <= 2), part) for part in colour.to_bytes(3))
    )


def snap(colours: Values, real: list[int]) -> Mask:
    """Each pixel's position in `real`; UNLABELLED where it is not clearly nearest to one."""
    found, places = np.unique(colours, return_inverse=True)
    distances = np.stack([np.linalg.norm(_channels(found) - _channels([colour]), axis=1) for colour in real], 1)
    nearest, second = np.sort(distances, 1)[:, :2].T
    mask = np.where(3 * nearest <= second, distances.argmin(1), UNLABELLED).astype(np.uint8)[
        places.reshape(colours.shape)
    ]
    # A blend of two classes can have the colour of a third, but only in a seam.
    for position in range(len(real)):
        if _could_be_blend(real[position], real):
            region = (mask == position).view(np.uint8)
            mask[region > cv2.morphologyEx(region, cv2.MORPH_OPEN, _SQUARE)] = UNLABELLED
    return mask


def _could_be_blend(colour: int, real: list[int]) -> bool:
    ways = _channels([other for other in real if other != colour]) - _channels([colour])
    directions = ways / np.linalg.norm(ways, axis=1, keepdims=True)
    return bool((directions @ directions.T).min() < -0.5)
