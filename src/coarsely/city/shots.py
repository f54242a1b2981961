"""Where the camera stands, and under what sky."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from coarsely.city.layout import LANE, Layout
from coarsely.city.traffic import traffic
from coarsely.core.dataset import SPLITS, Split

EYE_HEIGHT = 1.5
FIELD_OF_VIEW = 65.0
_CLEARANCE = 2.0


@dataclass(frozen=True)
class Shot:
    x: float
    y: float
    heading: float
    """Degrees anticlockwise from east, as the sun's azimuth is."""
    sun_azimuth: float
    sun_elevation: float
    turbidity: float
    visibility: float
    """The metres over which haze takes all but 1/e of the contrast."""


def shots(layout: Layout, pool: Split, number: int) -> Iterator[Shot]:
    """Endless candidates for one frame, in the middle of a free lane. They depend on nothing but these arguments."""
    random = np.random.default_rng([layout.seed, 3, SPLITS.index(pool), number])
    ends = np.cumsum([street.length for street in layout.streets])
    vehicles = np.array([(v.x, v.y, v.angle, v.kind.length) for v in traffic(layout)])
    while True:
        side = layout.streets[np.searchsorted(ends, random.uniform(0, ends[-1]))].sides()[random.integers(2)]
        x, y = side.point(random.uniform(0, side.length), LANE / 2)
        east, north, cos, sin = x - vehicles[:, 0], y - vehicles[:, 1], np.cos(vehicles[:, 2]), np.sin(vehicles[:, 2])
        blocked = (abs(east * cos + north * sin) < vehicles[:, 3] / 2 + _CLEARANCE) & (
            abs(north * cos - east * sin) < 1.6
        )
        if layout.pool_at(x) == pool and not blocked.any():
            heading = (math.degrees(side.angle) + random.normal(0, 9)) % 360
            sky = random.uniform(0, 360), random.uniform(12, 68), random.uniform(2, 6), 300 * 12 ** random.random()
            yield Shot(*(round(float(value), 2) for value in (x, y, heading, *sky)))
