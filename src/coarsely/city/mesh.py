"""Triangles, and the few solids that everything is built from. Metres; x is east, y north and z up."""

import math
from collections.abc import Sequence
from enum import IntEnum
from functools import cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

Triangles = NDArray[np.floating]
"""Shape (count, 3 corners, 3 axes)."""


class Label(IntEnum):
    vehicle, person, road, sidewalk, building, vegetation, pole, sky, terrain = range(9)


class Surface(IntEnum):
    plain, glossy, grain, bricks, slabs, leaves = range(6)


class Mesh:
    """Collects triangles. Each is given in the frame that `at` last set."""

    def __init__(self) -> None:
        self._corners: list[NDArray[np.float32]] = []
        self._looks: list[tuple[float, ...]] = []
        self.at(0, 0, 0)

    def at(self, x: float, y: float, angle: float, z: float = 0, scale: ArrayLike = 1) -> None:
        cos, sin = math.cos(angle), math.sin(angle)
        self._turn = np.reshape(scale, (-1, 1)) * np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        self._origin = np.array([x, y, z])

    def add(
        self, triangles: Triangles, colour: Sequence[float], label: Label, surface: Surface = Surface.plain
    ) -> None:
        self._corners.append((triangles.reshape(-1, 3) @ self._turn + self._origin).astype(np.float32))
        self._looks.append((*colour, label, surface))

    def arrays(self, *, glossy: bool) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """Corners, and for each triangle its red, green, blue, label and surface."""
        parts = [n for n, look in enumerate(self._looks) if (look[4] == Surface.glossy) == glossy]
        looks = np.array([self._looks[n] for n in parts], np.float32)
        corners = [self._corners[n] for n in parts]
        return np.concatenate(corners), looks.repeat([len(part) // 3 for part in corners], 0)


def quads(corners: ArrayLike) -> Triangles:
    return np.reshape(corners, (-1, 4, 3))[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3, 3).astype(float)


def joined(*parts: Triangles) -> Triangles:
    return np.concatenate(parts)


def mirrored(part: Triangles) -> Triangles:
    """On both sides of y = 0."""
    return joined(part, part * (1, -1, 1))


def panels(axis: int, level: float, first: ArrayLike, second: ArrayLike, size: tuple[float, float]) -> Triangles:
    """Rectangles square to `axis`, with a corner at every pair of `first` and `second` along the other two axes."""
    starts = np.stack(np.broadcast_arrays(np.reshape(first, (-1, 1)), np.reshape(second, (1, -1))), -1)
    flat = starts.reshape(-1, 1, 2) + np.array([(0, 0), (1, 0), (1, 1), (0, 1)]) * size
    corners = np.full((len(flat), 4, 3), float(level))
    corners[..., [other for other in range(3) if other != axis]] = flat
    return quads(corners)


def tube(first: ArrayLike, second: ArrayLike, *, closed: bool = True) -> Triangles:
    """The skin between two rings of points, with a lid on each if it is `closed`."""
    a, b = np.asarray(first, float), np.asarray(second, float)
    skin = quads(np.stack([a, np.roll(a, -1, 0), np.roll(b, -1, 0), b], 1))
    fan = np.array([(0, n, n + 1) for n in range(1, len(a) - 1)])
    return joined(skin, a[fan], b[fan]) if closed else skin


_CUBE = tube(*([(0, 0, z), (1, 0, z), (1, 1, z), (0, 1, z)] for z in (0, 1)))


def box(x0: float, x1: float, y0: float, y1: float, z0: float, z1: float) -> Triangles:
    return _CUBE * (x1 - x0, y1 - y0, z1 - z0) + (x0, y0, z0)


@cache
def rod(start: tuple[float, ...], end: tuple[float, ...], radius: float, tip: float = 0, sides: int = 5) -> Triangles:
    """A cylinder, which tapers to `tip` if that is given. Only those of many sides get lids."""
    along = np.subtract(end, start)
    across = np.cross(along, (1, 0, 0) if abs(along[0]) < 0.9 * np.linalg.norm(along) else (0, 1, 0))
    axes = np.array([across, np.cross(along, across)])
    angles = np.arange(sides) * 2 * np.pi / sides
    ring = np.c_[np.cos(angles), np.sin(angles)] @ (axes / np.linalg.norm(axes, axis=1, keepdims=True))
    return tube(ring * radius + start, ring * (tip or radius) + end, closed=sides > 7)


@cache
def ball(rings: int = 4, sides: int = 7) -> Triangles:
    """A sphere of radius 1."""
    angles = np.arange(sides) * 2 * np.pi / sides
    circles = [
        np.c_[math.sin(up) * np.cos(angles), math.sin(up) * np.sin(angles), np.full(sides, math.cos(up))]
        for up in np.linspace(0.1, np.pi - 0.1, rings + 1)
    ]
    return joined(*(tube(circles[n], circles[n + 1], closed=False) for n in range(rings)))
