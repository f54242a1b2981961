"""Where the vehicles stand."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from coarsely.city.layout import FRONTAGE, KERB, LANE, Layout, Zone, zone_at
from coarsely.city.vehicles import Kind, any_kind

_GAPS = {Zone.centre: 22.5, Zone.low_rise: 32.5, Zone.houses: 45}
"""Mean metres between vehicles."""
_CLEAR_OF_CUTS = 10


@dataclass(frozen=True)
class Vehicle:
    x: float
    y: float
    angle: float
    kind: Kind


@lru_cache(maxsize=1)
def traffic(layout: Layout) -> tuple[Vehicle, ...]:
    """Some in the lanes and more parked. None lies on a cut, so each is in one pool."""
    random, placed = np.random.default_rng([layout.seed, 2]), []
    for side in (side for street in layout.streets for side in street.sides()):
        gap = _GAPS[zone_at(side.point(side.length / 2, 0)[1])]
        for right, sparseness in ((LANE / 2, 1.6), ((LANE + KERB) / 2, 0.6)):
            along = FRONTAGE + 4
            while True:
                kind = any_kind(random)
                along += random.exponential(gap * sparseness) + 1.06 * kind.length + 0.8
                if along > side.length - FRONTAGE - 4:
                    break
                x, y = side.point(along - kind.length / 2, right + random.normal(0, 0.08))
                if min(abs(x - cut) for cut in layout.cuts) > _CLEAR_OF_CUTS:
                    placed.append(Vehicle(x, y, side.angle + random.normal(0, 0.025), kind))
    return tuple(placed)
