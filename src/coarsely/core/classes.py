"""Classes, which are always matched by name."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from coarsely.core.errors import CoarselyError
from coarsely.core.limits import MAX_CLASSES

UNLABELLED = 255
BACKGROUND = "background"
IGNORE = "__ignore__"
"""The class that stands for unlabelled pixels in formats that have no other way to say so."""

Mask = NDArray[np.uint8]
"""Class indices of shape (height, width)."""

_FAMILIAR_COLOURS = {
    (0x30, 0x30, 0x38): ("background",),
    (0x7D, 0xC3, 0xF0): ("sky",),
    (0x1E, 0x7A, 0x3C): ("tree", "vegetation"),
    (0x9B, 0xD7, 0x5A): ("grass", "terrain"),
    (0x1F, 0x4F, 0xD0): ("water",),
    (0x80, 0x64, 0x9B): ("road",),
    (0xF0, 0xA5, 0xD2): ("sidewalk", "pavement"),
    (0xC8, 0x78, 0x46): ("building",),
}


def class_key(name: str) -> str:
    """What two names must share to mean one class."""
    return unicodedata.normalize("NFC", " ".join(name.split())).casefold()


def is_background(name: str) -> bool:
    return class_key(name).strip("_") in (BACKGROUND, "bg")


@dataclass(frozen=True)
class ClassSet:
    """Class names; a name's position is its value in masks."""

    names: tuple[str, ...]

    def __post_init__(self) -> None:
        if len(self.names) > MAX_CLASSES:
            raise CoarselyError(f"{len(self.names)} classes are past the limit of {MAX_CLASSES}. Merge or drop some.")
        for position, name in enumerate(self.names):
            if len(name.strip().splitlines()) != 1 or any(unicodedata.category(c) in ("Cc", "Cs") for c in name):
                raise CoarselyError(f"The class name {name!r} is empty or holds control characters. Rename it.")
            if self.index(name) != position:
                raise CoarselyError(f"The class {name!r} is named twice (case does not count). Rename one.")

    @classmethod
    def of(cls, names: Iterable[str]) -> "ClassSet":
        """The distinct classes among `names`, each spelled as it first appears."""
        spellings: dict[str, str] = {}
        for name in names:
            spellings.setdefault(class_key(name), name.strip())
        return cls(tuple(spellings.values()))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def listing(self) -> str:
        """The text of classes.txt."""
        return "".join(f"{name}\n" for name in self.names)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {class_key(name): position for position, name in enumerate(self.names)}

    def index(self, name: str) -> int:
        """The value of `name` in masks; UNLABELLED if it is none of these classes."""
        return self._positions.get(class_key(name), UNLABELLED)

    def table_from(self, names: Iterable[str]) -> Mask:
        """A look-up table that turns positions in `names` into values of this set."""
        values = [self.index(name) for name in names]
        return np.array(values + [UNLABELLED] * (256 - len(values)), np.uint8)

    def hex_colour(self, value: int) -> str:
        return f"#{self.palette[value].tobytes().hex()}"

    @cached_property
    def palette(self) -> NDArray[np.uint8]:
        """256 RGB colours: a distinct one for each class, and white for unlabelled."""
        colours, familiar, others = np.full((256, 3), 255, np.uint8), dict(_FAMILIAR_COLOURS), []
        for position, name in enumerate(self.names):
            if colour := next((rgb for rgb, names in familiar.items() if class_key(name) in names), None):
                colours[position] = colour
                del familiar[colour]
            else:
                others.append(position)
        spare = _spare_colours([rgb for rgb in _FAMILIAR_COLOURS if rgb not in familiar])
        for position, chosen in zip(others, spare, strict=False):
            colours[position] = chosen
        return colours


def _spare_colours(taken: list[tuple[int, int, int]]) -> Iterator[NDArray[np.uint8]]:
    """Red, yellow and cyan; then always the colour that lies farthest from black, white and all so far."""
    first = [(242, 36, 49), (242, 209, 36), (36, 242, 230)]
    grid = np.array([*first, *taken, (0, 0, 0), (255, 255, 255), *product(range(15, 256, 32), repeat=3)], np.uint8)
    yield from grid[: len(first)]
    places = cv2.cvtColor(grid[None], cv2.COLOR_RGB2Lab)[0].astype(int)
    apart = np.square(places[:, None] - places[: len(first) + len(taken) + 2]).sum(2).min(1)
    while True:
        yield grid[farthest := apart.argmax()]
        apart = np.minimum(apart, np.square(places - places[farthest]).sum(1))


def count_values(mask: Mask) -> NDArray[np.int64]:
    """How many pixels hold each of the 256 values."""
    flat = mask.ravel()
    counts = np.zeros(256, np.int64)
    for start in range(0, flat.size, 1 << 24):  # OpenCV counts in float32, which is exact this far.
        counts += cv2.calcHist([flat[None, start : start + (1 << 24)]], [0], None, [256], [0, 256]).ravel().astype(int)
    return counts
