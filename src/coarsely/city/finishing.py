"""From light to a photo: surface textures, haze and exposure."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from coarsely.city.mesh import Label, Surface
from coarsely.city.renderer import Floats, Hits
from coarsely.city.shots import Shot
from coarsely.core.images import Rgb

_TEXELS, _TEXELS_A_METRE = 512, 40
_HAZE = np.array([0.95, 1.05, 1.2], np.float32)
_TEXTURE_FADES_BY = 45.0


@cache
def _textures() -> NDArray[np.float32]:
    """For each surface, a tile of relative changes in its reflectance."""
    random = np.random.default_rng(0)

    def noise(grain: float) -> np.ndarray:
        frequency = np.hypot(*np.meshgrid(*[np.fft.fftfreq(_TEXELS)] * 2))
        field = np.fft.ifft2(
            np.fft.fft2(random.normal(size=frequency.shape)) * np.exp(-((grain * frequency) ** 2))
        ).real
        return field / field.std()

    def courses(height: int, width: int, joint: float) -> np.ndarray:
        row, column = np.indices((_TEXELS, _TEXELS))
        column = (column + row // height % 2 * width // 2) % _TEXELS
        shade = random.normal(0, 0.07, (_TEXELS, _TEXELS))[row // height, column // width]
        return np.where((row % height == 0) | (column % width == 0), joint, shade)

    grain = 0.05 * noise(2) + 0.04 * noise(20) + 0.06 * noise(150)
    tiles = np.zeros((len(Surface), _TEXELS, _TEXELS), np.float32)
    tiles[Surface.grain], tiles[Surface.leaves] = grain, 0.25 * noise(10) + 0.12 * noise(100)
    tiles[Surface.bricks], tiles[Surface.slabs] = grain + courses(8, 16, 0.3), grain + courses(32, 32, -0.35)
    return tiles.clip(-0.7, 0.7)


def finish(light: Floats, hits: Hits, shot: Shot) -> Rgb:
    x, y, z = np.moveaxis(hits.points, 2, 0)
    sky = hits.labels == Label.sky
    distance = np.where(sky, 0, np.hypot(x - shot.x, y - shot.y))
    flat = z < 0.16
    rows, columns = (
        (_TEXELS_A_METRE * way).astype(np.int32) % _TEXELS for way in (np.where(flat, y, z), np.where(flat, x, x + y))
    )
    # Texels shrink below a pixel with distance, where they would only flicker.
    texture = 1 + _textures()[hits.surfaces, rows, columns] * np.exp(-distance / _TEXTURE_FADES_BY)
    typical = np.exp(np.log(cv2.resize(light, (48, 36), interpolation=cv2.INTER_AREA).mean(2) + 1e-4).mean())
    clear = cv2.GaussianBlur(np.exp(-distance / shot.visibility), (3, 3), 0.5)[..., None]
    exposed = light * (0.24 / typical) * texture[..., None] * clear + _HAZE * (1 - clear)
    return (255 * (1 - np.exp(-exposed)) ** (1 / 2.2) + 0.5).astype(np.uint8)
