"""The city's plan: its streets, zones and pools."""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property
from itertools import pairwise

import numpy as np

from coarsely.core.dataset import Split

LANE, KERB, FRONTAGE = 3.4, 5.8, 9.0
"""From a street's middle to the edge of its lanes, of its parking strips and of its pavements."""

DEPTH = 3000.0
_BLOCK = 185.0
_ROWS = (-1450, -950, -420, -70, 70, 420, 1000, 1450)
_CENTRE_ROW = 3


class Zone(IntEnum):
    centre, low_rise, houses = range(3)


def zone_at(y: float) -> Zone:
    """Zones are bands from east to west, so that every strip of longitude crosses all three."""
    return Zone.centre if abs(y) < 130 else Zone.low_rise if abs(y) < 600 else Zone.houses


@dataclass(frozen=True)
class Street:
    """A straight stretch between two junctions."""

    start: tuple[float, float]
    end: tuple[float, float]

    @cached_property
    def length(self) -> float:
        return math.dist(self.start, self.end)

    @cached_property
    def angle(self) -> float:
        return math.atan2(self.end[1] - self.start[1], self.end[0] - self.start[0])

    def sides(self) -> tuple["Street", "Street"]:
        """Each direction. Traffic keeps to the right."""
        return self, Street(self.end, self.start)

    def point(self, along: float, right: float) -> tuple[float, float]:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        return self.start[0] + along * cos + right * sin, self.start[1] + along * sin - right * cos


@dataclass(frozen=True)
class Layout:
    seed: int
    width: float
    streets: tuple[Street, ...]
    cuts: tuple[float, float]
    """The longitudes between test and val, and between val and train."""

    def pool_at(self, x: float) -> Split:
        return "test" if x < self.cuts[0] else "val" if x < self.cuts[1] else "train"

    def bounds(self, pool: Split) -> tuple[float, float]:
        edges = (-math.inf, *self.cuts, math.inf)
        return dict(zip(("test", "val", "train"), pairwise(edges), strict=True))[pool]

    @property
    def road_km(self) -> float:
        return sum(street.length for street in self.streets) / 1000


def plan(seed: int, area_km2: float) -> Layout:
    """Two avenues with close cross streets, long roads from north to south, and some links between those."""
    random = np.random.default_rng([seed, 0])
    count = max(3, round(area_km2 * 1e6 / DEPTH / _BLOCK))
    xs = ((np.arange(count) - (count - 1) / 2) * _BLOCK + random.uniform(-30, 30, count)).round().tolist()
    ys = [row + (0 if abs(row) < 100 else round(random.uniform(-40, 40))) for row in _ROWS]
    margin = int(count > 6)
    mains = np.linspace(margin, count - 1 - margin, max(3, round(count / 5.4))).round().astype(int).tolist()
    across = {(column, row) for column in range(count - 1) for row in (_CENTRE_ROW, _CENTRE_ROW + 1)}
    links = [(span, row) for span in pairwise(mains) for row in (1, 2, 5, 6)]
    for number in random.permutation(len(links))[: round(0.75 * len(links))]:
        across |= {(column, links[number][1]) for column in range(*links[number][0])}
    down = {(column, _CENTRE_ROW) for column in range(count)} | {(c, row) for c in mains for row in range(len(ys) - 1)}
    streets = [Street((xs[c], ys[r]), (xs[c + 1], ys[r])) for c, r in sorted(across)]
    streets += [Street((xs[c], ys[r]), (xs[c], ys[r + 1])) for c, r in sorted(down)]
    first, second = ((xs[column] + xs[column + 1]) / 2 for column in ((a + b) // 2 for a, b in pairwise(mains[:3])))
    return Layout(seed, count * _BLOCK, tuple(streets), (first, second))
