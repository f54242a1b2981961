"""A map of the city, its pools and its frames."""

import io
from collections.abc import Sequence

from PIL import Image, ImageDraw, ImageFont

from coarsely.city.layout import DEPTH, Layout, Zone, zone_at
from coarsely.city.shots import Shot
from coarsely.city.traffic import traffic
from coarsely.core.dataset import SPLITS

_METRES_A_PIXEL, _TOP, _LEFT = 4, 70, 90
_ZONES = {Zone.centre: "#d3cfe0", Zone.low_rise: "#efe3cf", Zone.houses: "#dfecd5"}
_POOLS = {"train": "#1f5fd0", "val": "#d97a00", "test": "#d0203c"}


def draw_map(layout: Layout, shots: Sequence[Shot]) -> bytes:
    def at(x: float, y: float) -> tuple[float, float]:
        return _LEFT + (x + layout.width / 2) / _METRES_A_PIXEL, _TOP + (DEPTH / 2 - y) / _METRES_A_PIXEL

    right, bottom = at(layout.width / 2, -DEPTH / 2)
    picture = Image.new("RGB", (max(round(right) + 20, 640), round(bottom) + 20), "white")
    draw, font = ImageDraw.Draw(picture), ImageFont.load_default(16)
    for y in range(-int(DEPTH) // 2, int(DEPTH) // 2, _METRES_A_PIXEL):
        draw.line([at(-layout.width / 2, y), at(layout.width / 2, y)], _ZONES[zone_at(y)])
    for y in (-1050, -365, 0, 365, 1050):
        draw.text((_LEFT - 8, at(0, y)[1]), zone_at(y).name.replace("_", "-"), "dimgrey", font, "rm")
    for street in layout.streets:
        draw.line([at(*street.start), at(*street.end)], "#777", 3)
    for cut in layout.cuts:
        draw.line([at(cut, DEPTH / 2 + 100), at(cut, -DEPTH / 2)], "black")
    for shot in shots:
        draw.circle(at(shot.x, shot.y), 4, _POOLS[layout.pool_at(shot.x)], "white")
    for pool in SPLITS:
        middle = sum(max(-layout.width / 2, min(layout.width / 2, edge)) for edge in layout.bounds(pool)) / 2
        draw.text(at(middle, DEPTH / 2 + 50), pool, _POOLS[pool], font, "mm")
    facts = (
        f"{layout.width * DEPTH / 1e6:.0f} sq km, {layout.road_km:.0f} km of road, {len(traffic(layout)):,} vehicles"
    )
    draw.text((_LEFT, 12), f"Auto City {layout.seed}: {facts}, {len(shots):,} frames", "black", font)
    picture.save(content := io.BytesIO(), "PNG")
    return content.getvalue()
