"""One frame, from its number to its files' bytes. This runs in worker processes."""

import json
from dataclasses import asdict
from functools import lru_cache

import numpy as np

from coarsely.city.finishing import finish
from coarsely.city.layout import Layout, plan
from coarsely.city.mesh import Label
from coarsely.city.pools import SHOT_NOTE, Frame
from coarsely.city.renderer import Hits, Renderer
from coarsely.city.settings import CitySettings
from coarsely.city.shots import Shot, shots
from coarsely.core.images import encode
from coarsely.core.masks import mask_png


@lru_cache(maxsize=1)
def stage(settings: CitySettings, variant: str, threads: int) -> tuple[Layout, Renderer]:
    layout = plan(settings.seed, settings.area_km2)
    return layout, Renderer(layout, settings.size, variant, threads)


def first_usable(layout: Layout, renderer: Renderer, frame: Frame) -> tuple[Shot, Hits]:
    """The first candidate that shows a vehicle, and none that stands in another pool. Nothing is shaded for this."""
    west, east = layout.bounds(frame.pool)
    candidates = shots(layout, frame.pool, frame.number)
    while True:
        hits = renderer.hits(shot := next(candidates))
        longitudes = hits.points[hits.labels == Label.vehicle, 0]
        if longitudes.size and west < longitudes.min() and longitudes.max() < east:
            return shot, hits


def render(settings: CitySettings, variant: str, threads: int, frame: Frame) -> tuple[bytes, bytes]:
    """The image and the mask, which carries the shot."""
    layout, renderer = stage(settings, variant, threads)
    shot, hits = first_usable(layout, renderer, frame)
    image = finish(renderer.light(shot, settings.samples, settings.denoise, frame.number), hits, shot)
    mask = (hits.labels == Label.vehicle).view(np.uint8) if settings.vehicles_only else hits.labels
    notes = {SHOT_NOTE: json.dumps(asdict(shot))}
    return encode(image, "JPEG", quality=95, subsampling=0), mask_png(mask, settings.classes, notes)
