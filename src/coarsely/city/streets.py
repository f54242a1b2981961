"""The whole city as triangles: roads and junctions, and all that lines them."""

import math
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from coarsely.city import paints, props
from coarsely.city.buildings import WIDTHS, add_building
from coarsely.city.layout import DEPTH, FRONTAGE, KERB, LANE, Layout, Street, Zone, zone_at
from coarsely.city.mesh import Label, Mesh, Surface, ball, box, joined, panels
from coarsely.city.traffic import traffic
from coarsely.city.vehicles import add_vehicle

_PAVEMENT = 0.15
_PAINT = 0.008
_METRES_APART = {
    "people": {Zone.centre: 14, Zone.low_rise: 25, Zone.houses: 70},
    "trees": {Zone.centre: 70, Zone.low_rise: 35, Zone.houses: 30},
}


def build(layout: Layout) -> Mesh:
    mesh, random = Mesh(), np.random.default_rng([layout.seed, 1])
    _add_land(mesh, layout, random)
    arms = defaultdict(set)
    for street in layout.streets:
        for side in street.sides():
            arms[side.start].add(round(side.angle / (math.pi / 2)) % 4)
    for (x, y), directions in arms.items():
        _add_junction(mesh, x, y, directions)
    for street in layout.streets:
        asphalt, dashed = paints.varied(paints.ASPHALT, random, 0.3), random.random() < 0.7
        for side in street.sides():
            _add_road(mesh, side, asphalt, dashed, len(arms[side.end]) > 2, random)
            _add_kerbside(mesh, side, random)
            _add_plots(mesh, side, random)
    for vehicle in traffic(layout):
        mesh.at(vehicle.x, vehicle.y, vehicle.angle, scale=random.uniform(0.94, 1.04, 3))
        add_vehicle(mesh, vehicle.kind, random)
    return mesh


def _add_land(mesh: Mesh, layout: Layout, random: np.random.Generator) -> None:
    corners = np.arange(-8000, 8000, 500)
    mesh.add(panels(2, -0.05, corners, corners, (500, 500)), paints.GRASS, Label.terrain, Surface.leaves)
    for angle in np.linspace(0, 2 * np.pi, 40):
        x, y = (layout.width + 2000) * 0.75 * math.cos(angle), (DEPTH + 2000) * 0.75 * math.sin(angle)
        mesh.at(x, y, angle, scale=(random.uniform(400, 700), random.uniform(400, 700), random.uniform(60, 190)))
        mesh.add(ball(12, 14), paints.varied(paints.GRASS, random), Label.terrain)


def _add_junction(mesh: Mesh, x: float, y: float, directions: set[int]) -> None:
    for direction in range(4):
        mesh.at(x, y, direction * math.pi / 2)
        mesh.add(panels(2, 0, 0, 0, (FRONTAGE, FRONTAGE)), paints.ASPHALT, Label.road, Surface.grain)
        pavement = box(KERB, FRONTAGE, KERB if direction in directions else -KERB, FRONTAGE, -0.1, _PAVEMENT)
        mesh.add(pavement, paints.CONCRETE, Label.sidewalk, Surface.slabs)


def _add_road(
    mesh: Mesh, side: Street, asphalt: paints.Colour, dashed: bool, crossing: bool, random: np.random.Generator
) -> None:
    """The right half of a street."""
    end, length = side.length - FRONTAGE, side.length - 2 * FRONTAGE
    mesh.at(*side.start, side.angle)
    mesh.add(panels(2, 0, FRONTAGE, -KERB, (length, KERB)), asphalt, Label.road, Surface.grain)
    paving = paints.varied(paints.CONCRETE, random, 0.3)
    mesh.add(box(FRONTAGE, end, -FRONTAGE, -KERB - 0.2, -0.1, _PAVEMENT), paving, Label.sidewalk, Surface.slabs)
    mesh.add(box(FRONTAGE, end, -KERB - 0.2, -KERB, -0.1, _PAVEMENT), (0.42, 0.42, 0.4), Label.sidewalk, Surface.grain)
    marks = [panels(2, _PAINT, FRONTAGE + 5, -LANE - 0.1, (length - 10, 0.1))]
    if crossing:
        marks += [panels(2, _PAINT, end - 3, np.arange(0.3 - KERB, 0, 1.0), (3, 0.5))]
        marks += [panels(2, _PAINT, end - 5, -LANE, (0.4, LANE))]
    if not dashed:
        mesh.add(
            panels(2, _PAINT, FRONTAGE + 5, -0.2, (length - 10, 0.12)), (0.65, 0.45, 0.05), Label.road, Surface.grain
        )
    elif side.start < side.end:
        marks += [panels(2, _PAINT, np.arange(FRONTAGE + 6, end - 8, 8), -0.07, (3, 0.14))]
    mesh.add(joined(*marks), paints.WHITE, Label.road, Surface.grain)
    if crossing:
        mesh.at(*side.point(end - 1, KERB + 0.5), side.angle)
        props.add_traffic_light(mesh, random)


def _scattered(side: Street, apart: float, random: np.random.Generator) -> Iterator[float]:
    yield from random.uniform(FRONTAGE, side.length - FRONTAGE, random.poisson(side.length / apart))


def _add_kerbside(mesh: Mesh, side: Street, random: np.random.Generator) -> None:
    zone = zone_at(side.point(side.length / 2, 0)[1])
    for along in np.arange(FRONTAGE + random.uniform(5, 25), side.length - FRONTAGE - 4, 42):
        mesh.at(*side.point(along, KERB + 0.5), side.angle)
        props.add_lamp(mesh)
    for along in _scattered(side, 55, random):
        mesh.at(*side.point(along, KERB + 0.6), side.angle)
        props.add_sign(mesh, random)
    for along in _scattered(side, _METRES_APART["trees"][zone], random):
        mesh.at(*side.point(along, KERB + 0.9), random.uniform(0, 7), scale=random.uniform(0.7, 1.2))
        props.add_tree(mesh, random)
    for along in _scattered(side, _METRES_APART["people"][zone], random):
        crossing = random.random() < 0.06
        place = side.point(along, random.uniform(0, KERB) if crossing else random.uniform(KERB + 0.4, FRONTAGE - 0.4))
        heading = side.angle + math.pi * (random.integers(2) + crossing / 2) + random.normal(0, 0.3)
        mesh.at(*place, heading, 0 if crossing else _PAVEMENT, random.uniform(0.85, 1.08))
        props.add_person(mesh, random)


def _add_plots(mesh: Mesh, side: Street, random: np.random.Generator) -> None:
    along = FRONTAGE
    while True:
        zone = zone_at(side.point(along, 0)[1])
        width, suburban = random.uniform(*WIDTHS[zone]), zone == Zone.houses
        if (along := along + width) > side.length - FRONTAGE:
            return
        if random.random() < 0.93:
            setback = random.uniform(4, 9) if suburban else random.choice([0, 0, 0, 2.5]) * (zone == Zone.low_rise)
            mesh.at(*side.point(along, FRONTAGE + setback), side.angle + math.pi)
            add_building(mesh, zone, width, random)
            if suburban:
                mesh.add(box(1, 3.5, -setback, 0, -0.1, 0.1), paints.CONCRETE, Label.sidewalk, Surface.slabs)
                mesh.at(*side.point(along - random.uniform(5, width), FRONTAGE + 1.5), along, scale=(1.5, 1.3, 0.9))
                props.add_bush(mesh, random)
        gap = random.uniform(5, 14) if suburban else random.choice([0.02, 0.02, 4])
        if gap > 1 and along + gap < side.length - FRONTAGE:
            place = side.point(along + gap / 2, FRONTAGE + random.uniform(3, 22))
            mesh.at(*place, random.uniform(0, 7), scale=random.uniform(0.9, 1.8))
            props.add_tree(mesh, random)
        along += gap
