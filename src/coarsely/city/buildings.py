"""Buildings. Each stands with its front on y = 0, facing -y, from x = 0 to its width."""

import numpy as np

from coarsely.city import paints
from coarsely.city.layout import Zone
from coarsely.city.mesh import Label, Mesh, Surface, Triangles, box, joined, panels, quads

WIDTHS = {Zone.centre: (18, 36), Zone.low_rise: (12, 26), Zone.houses: (8, 13)}
_FLOORS = {Zone.centre: (5, 26), Zone.low_rise: (2, 6), Zone.houses: (1, 3)}
_STOREY = 3.2


def add_building(mesh: Mesh, zone: Zone, width: float, random: np.random.Generator) -> None:
    floors = round(np.interp(random.random() ** 2, (0, 0.9), _FLOORS[zone]) - 0.3)
    depth, height = width * random.uniform(0.7, 1.0), floors * _STOREY + 0.6
    wall, trim = paints.any_paint(random), paints.any_paint(random)
    wall = tuple(0.8 * part + 0.07 for part in wall)
    finish = Surface.bricks if zone != Zone.centre and random.random() < 0.45 else Surface.grain
    mesh.add(box(0, width, 0, depth, 0, height), wall, Label.building, finish)

    ribbons = zone == Zone.centre and random.random() < 0.6
    pitch, pane = random.uniform(2.6, 3.8), (random.uniform(1.1, 2.0), random.uniform(1.3, 2.0))
    shop = zone != Zone.houses and random.random() < 0.7
    sills = 1.0 + _STOREY * np.arange(int(shop), floors)

    def windows(proud: float, rim: float, sides: bool) -> Triangles:
        walls = [(1, -proud, width), *([(0, -proud, depth), (0, width + proud, depth)] if sides else [])]
        parts = []
        for axis, level, length in walls:
            count = 1 if ribbons else max(1, int(length / (pitch if axis else 1.5 * pitch)))
            across = length - 1.5 if ribbons else pane[0]
            lefts = (np.arange(count) + 0.5) * length / count - across / 2
            parts.append(panels(axis, level, lefts - rim, sills - rim, (across + 2 * rim, pane[1] + 2 * rim)))
        return joined(*parts)

    tint = (0.03, 0.07, 0.11) if zone == Zone.centre and random.random() < 0.6 else paints.GLASS
    mesh.add(windows(0.05, 0, True), paints.varied(tint, random, 0.5), Label.building, Surface.glossy)
    if zone != Zone.centre:
        mesh.add(windows(0.025, 0.12, False), paints.WHITE if random.random() < 0.6 else trim, Label.building)
    elif ribbons:
        mesh.add(
            panels(1, -0.08, np.arange(0.7, width, pitch), _STOREY, (0.35, height - _STOREY)), wall, Label.building
        )
    door = random.uniform(0.5, width - 2)
    mesh.add(box(door, door + 1.2, -0.12, 0, 0, 2.3), trim, Label.building)
    if shop:
        _add_shops(mesh, width, random)
    if zone == Zone.houses:
        _add_roof(mesh, width, depth, height, wall, random)
    else:
        mesh.add(box(-0.2, width + 0.2, -0.3, depth + 0.2, height, height + 0.4), trim, Label.building)
        if zone == Zone.low_rise and random.random() < 0.4:
            for sill in sills[sills > _STOREY]:
                mesh.add(box(0.3 * width, 0.7 * width, -1.1, 0, sill - 0.8, sill + 0.2), trim, Label.building)


def _add_shops(mesh: Mesh, width: float, random: np.random.Generator) -> None:
    each = width / max(1, round(width / 8))
    for left in np.arange(0, width - 1, each):
        glass = panels(1, -0.05, left + 0.5 + np.arange(2) * (each - 0.8) / 2, 0.5, ((each - 1.2) / 2, 2.1))
        mesh.add(glass, paints.GLASS, Label.building, Surface.glossy)
        reach = 1.4 if random.random() < 0.35 else 0.15
        fascia = [
            (left + 0.3, -reach, 2.7),
            (left + each - 0.3, -reach, 2.7),
            (left + each - 0.3, -0.1, 3.5),
            (left + 0.3, -0.1, 3.5),
        ]
        mesh.add(quads(fascia), paints.any_paint(random), Label.building, Surface.glossy)


def _add_roof(
    mesh: Mesh, width: float, depth: float, eaves: float, wall: paints.Colour, random: np.random.Generator
) -> None:
    ridge = eaves + random.uniform(1.8, 3.2)
    slopes = quads(
        [
            [(-0.04, y, eaves - 0.1), (1.04, y, eaves - 0.1), (1.04, 0.5, ridge), (-0.04, 0.5, ridge)]
            for y in (-0.05, 1.05)
        ]
    )
    gables = np.array([[(x, 0, eaves), (x, 1, eaves), (x, 0.5, ridge)] for x in (0, 1)])
    axes, size = ([1, 0, 2] if random.random() < 0.4 else [0, 1, 2]), (width, depth, 1)
    tiles = (0.22, 0.08, 0.05) if random.random() < 0.5 else (0.08, 0.08, 0.09)
    mesh.add(slopes[..., axes] * size, paints.varied(tiles, random), Label.building, Surface.bricks)
    mesh.add(
        joined(gables[..., axes] * size, box(1, 1.7, depth / 2, depth / 2 + 0.7, eaves, ridge + 0.7)),
        wall,
        Label.building,
    )
