"""Vehicles. Each faces along x, with its middle at the origin."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from coarsely.city import paints
from coarsely.city.mesh import Label, Mesh, Surface, Triangles, box, joined, mirrored, panels, quads, rod, tube


@dataclass(frozen=True)
class Kind:
    share: float
    length: float
    width: float
    waist: float
    height: float
    cabin: tuple[float, float, float, float]
    """Where the cabin's rear foot, rear top, front top and front foot lie, as shares of the length from the back."""
    windows: int
    wheel: float
    cargo: float = 0
    """The height of a load behind the cabin."""


KINDS = (
    Kind(0.28, 4.6, 1.80, 0.92, 1.42, (0.13, 0.27, 0.58, 0.74), 2, 0.32),  # saloon
    Kind(0.22, 3.9, 1.72, 0.92, 1.48, (0.02, 0.13, 0.56, 0.75), 2, 0.30),  # hatchback
    Kind(0.18, 4.7, 1.90, 1.10, 1.75, (0.01, 0.07, 0.60, 0.73), 3, 0.38),  # estate
    Kind(0.07, 4.3, 1.85, 0.80, 1.22, (0.08, 0.32, 0.52, 0.69), 1, 0.32),  # coupé
    Kind(0.08, 5.3, 1.92, 1.08, 1.78, (0.38, 0.41, 0.65, 0.76), 2, 0.39, 1.25),  # pick-up
    Kind(0.09, 5.2, 1.95, 1.25, 2.10, (0.00, 0.02, 0.76, 0.89), 3, 0.35),  # van
    Kind(0.05, 7.2, 2.20, 1.50, 2.45, (0.73, 0.73, 0.94, 0.98), 1, 0.46, 3.3),  # lorry
    Kind(0.03, 11.0, 2.35, 1.50, 3.00, (0.00, 0.005, 0.985, 0.998), 7, 0.49),  # bus
)


def any_kind(random: np.random.Generator) -> Kind:
    return KINDS[np.searchsorted(np.cumsum([kind.share for kind in KINDS[:-1]]), random.random())]


def add_vehicle(mesh: Mesh, kind: Kind, random: np.random.Generator) -> None:
    parts = _parts(kind)
    for name, colour, surface in (
        ("body", paints.any_paint(random), Surface.glossy),
        ("glass", paints.GLASS, Surface.glossy),
        ("trim", paints.RUBBER, Surface.plain),
        ("bright", paints.varied(paints.WHITE, random), Surface.plain),
        ("tail", paints.RED, Surface.plain),
        ("cargo", paints.any_paint(random), Surface.plain),
    ):
        if name in parts:
            mesh.add(parts[name], colour, Label.vehicle, surface)


@cache
def _parts(kind: Kind) -> dict[str, Triangles]:
    end, side, waist, floor = kind.length / 2, kind.width / 2, kind.waist, 0.62 * kind.wheel
    rear_foot, rear_top, front_top, front_foot = (kind.length * share - end for share in kind.cabin)
    nose, roof_side = waist - min(0.2, (end - front_foot) / 4), side * (0.95 if kind.length > 6 else 0.76)

    def section(x: float, half: float, low: float, top: float) -> list[tuple[float, float, float]]:
        half_ring = [(x, half - 0.06, top), (x, half, top - 0.14), (x, half, low)]
        return [*half_ring, *((x, -y, z) for x, y, z in reversed(half_ring))]

    sections = [
        section(-end, side - 0.1, floor + 0.1, waist - 0.04),
        section(0.3 - end, side, floor, waist),
        section(min(front_foot, end - 0.4), side, floor, waist),
        section(end - 0.25, side - 0.02, floor, nose + 0.04),
        section(end, side - 0.16, floor + 0.06, nose - 0.05),
    ]
    feet, roof = (
        np.array([(back, half, z), (front, half, z), (front, -half, z), (back, -half, z)])
        for back, front, half, z in (
            (rear_foot, front_foot, side - 0.07, waist),
            (rear_top, front_top, roof_side, kind.height),
        )
    )

    def pane(wall: int, start: float, stop: float) -> Triangles:
        low, high = (ring[wall] + np.outer((start, stop), ring[(wall + 1) % 4] - ring[wall]) for ring in (feet, roof))
        outwards = 0.02 * np.array([(0, 1, 0), (1, 0, 0.5), (0, -1, 0), (-1, 0, 0.5)][wall])
        return quads(np.concatenate([low + 0.08 * (high - low), (low + 0.86 * (high - low))[::-1]]) + outwards)

    step, axles = 0.94 / kind.windows, (-0.6 * end, 0.62 * end)
    panes = [pane(wall, 0.04 + n * step, 0.02 + (n + 1) * step) for wall in (0, 2) for n in range(kind.windows)]

    def discs(inner: float, outer: float, radius: float) -> Triangles:
        return mirrored(joined(*(rod((x, inner, kind.wheel), (x, outer, kind.wheel), radius, sides=10) for x in axles)))

    parts = {
        "body": joined(
            *(tube(sections[n], sections[n + 1], closed=n in (0, 3)) for n in range(4)),
            tube(feet, roof),
            mirrored(box(front_foot - 0.35, front_foot - 0.25, side - 0.08, side + 0.13, waist, waist + 0.12)),
        ),
        "glass": joined(*panes, pane(1, 0.05, 0.95), pane(3, 0.08, 0.92)),
        "trim": joined(
            discs(side - 0.25, side + 0.012, kind.wheel),
            box(-end - 0.03, end + 0.02, 0.15 - side, side - 0.15, floor + 0.02, floor + 0.17),
            panels(0, end + 0.01, -0.35, nose - 0.27, (0.7, 0.16)),
        ),
        "bright": joined(
            discs(side + 0.01, side + 0.025, 0.58 * kind.wheel).reshape(4, -1, 3, 3)[:, 20:].reshape(-1, 3, 3),
            mirrored(panels(0, end + 0.01, side - 0.5, nose - 0.26, (0.32, 0.14))),
            *(panels(0, x, -0.25, floor + 0.19, (0.5, 0.11)) for x in (-end - 0.01, end + 0.015)),
        ),
        "tail": mirrored(panels(0, -end - 0.01, side - 0.46, waist - 0.32, (0.34, 0.15))),
    }
    return parts | ({"cargo": box(-end, rear_foot - 0.08, -side, side, waist, kind.cargo)} if kind.cargo else {})
