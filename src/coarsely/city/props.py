"""Trees, people, lamps and signs. Each stands at the origin; those at a kerb have the road towards +y."""

from functools import cache

import numpy as np

from coarsely.city import paints
from coarsely.city.mesh import Label, Mesh, Surface, Triangles, ball, box, joined, rod

_CROWNS = 12
_SKINS = ((0.55, 0.35, 0.26), (0.38, 0.22, 0.13), (0.14, 0.07, 0.04))


@cache
def _crown(number: int) -> Triangles:
    """A lumpy core in a cloud of leaves, of radius about 1."""
    random = np.random.default_rng(number)
    directions = random.normal(size=(70, 1, 3))
    directions /= np.linalg.norm(directions, axis=2, keepdims=True)
    lumps = [ball(3, 5) * random.uniform(0.5, 0.7) + 0.42 * direction for direction in directions[:3]]
    return joined(*lumps, directions * random.uniform(0.7, 1.0, (70, 1, 1)) + random.normal(0, 0.17, (70, 3, 3)))


def _foliage(random: np.random.Generator) -> paints.Colour:
    return paints.varied((0.25, 0.14, 0.03) if random.random() < 0.08 else (0.07, 0.14, 0.035), random, 0.45)


def add_tree(mesh: Mesh, random: np.random.Generator) -> None:
    mesh.add(rod((0, 0, -0.2), (0, 0, 4), 0.22, 0.12), paints.BARK, Label.vegetation, Surface.grain)
    if random.random() < 0.2:
        crown = joined(*(rod((0, 0, 2.4 + 1.4 * n), (0, 0, 5.2 + 1.4 * n), 1.9 - 0.35 * n, 0.02, 7) for n in range(4)))
    else:
        crown = _crown(int(random.integers(_CROWNS))) * (2.4, 2.4, random.uniform(2, 3)) + (0, 0, 5.3)
    mesh.add(crown, _foliage(random), Label.vegetation, Surface.leaves)


def add_bush(mesh: Mesh, random: np.random.Generator) -> None:
    mesh.add(
        _crown(int(random.integers(_CROWNS)))[:120] + (0, 0, 0.5), _foliage(random), Label.vegetation, Surface.leaves
    )


def add_person(mesh: Mesh, random: np.random.Generator) -> None:
    stride = float(random.choice([0.02, 0.15, 0.28]))
    legs = joined(*(rod((way * stride, way * 0.1, 0), (0, way * 0.09, 0.92), 0.06, 0.1, 4) for way in (-1, 1)))
    arms = joined(*(rod((-way * stride, way * 0.27, 0.85), (0, way * 0.21, 1.42), 0.04, 0.06, 4) for way in (-1, 1)))
    torso = ball(3, 6) * (0.15, 0.23, 0.6)
    torso[..., 2] = torso[..., 2].clip(-0.31, 0.34)
    mesh.add(legs, paints.any_paint(random), Label.person)
    mesh.add(joined(arms, torso + (0, 0, 1.17)), paints.any_paint(random), Label.person)
    mesh.add(ball(3, 5) * (0.11, 0.1, 0.13) + (0, 0, 1.62), _SKINS[random.integers(3)], Label.person)
    mesh.add(ball(2, 5) * (0.12, 0.12, 0.1) + (-0.02, 0, 1.69), paints.varied(paints.BARK, random, 0.8), Label.person)


def add_lamp(mesh: Mesh) -> None:
    post = joined(rod((0, 0, 0), (0, 0, 7), 0.11, 0.06), rod((0, 0, 7), (0, 1.8, 7.5), 0.05))
    mesh.add(joined(post, box(-0.15, 0.15, 1.6, 2.4, 7.42, 7.56)), paints.METAL, Label.pole)


def add_sign(mesh: Mesh, random: np.random.Generator) -> None:
    mesh.add(rod((0, 0, 0), (0, 0, 2.7), 0.045), paints.METAL, Label.pole)
    round_ = random.random() < 0.5
    plate = (
        rod((-0.08, 0, 2.7), (-0.05, 0, 2.7), 0.36, sides=10) if round_ else box(-0.08, -0.05, -0.33, 0.33, 2.3, 3.1)
    )
    mesh.add(plate, paints.RED if round_ and random.random() < 0.6 else paints.any_paint(random), Label.pole)
    mesh.add(box(-0.09, -0.08, -0.22, 0.22, 2.63, 2.77), paints.WHITE, Label.pole)


def add_traffic_light(mesh: Mesh, random: np.random.Generator) -> None:
    mesh.add(joined(rod((0, 0, 0), (0, 0, 5.6), 0.1), rod((0, 0, 5.5), (0, 4.4, 5.5), 0.07)), paints.METAL, Label.pole)
    mesh.add(box(-0.2, 0.1, 4.0, 4.4, 4.7, 5.8), paints.RUBBER, Label.pole)
    height, colour = (5.5, (0.8, 0.03, 0.02)) if random.random() < 0.5 else (4.8, (0.03, 0.8, 0.25))
    mesh.add(box(-0.23, -0.2, 4.08, 4.32, height, height + 0.24), colour, Label.pole)
