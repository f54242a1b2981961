"""Colours, as linear reflectances. Vehicles, walls, clothes and signs draw on one set, so colour tells little."""

import numpy as np

Colour = tuple[float, ...]

_SHARED = (
    *((0.72, 0.72, 0.70), (0.55, 0.55, 0.56), (0.36, 0.37, 0.39), (0.17, 0.18, 0.20), (0.05, 0.05, 0.06)),
    *((0.62, 0.54, 0.40), (0.45, 0.33, 0.21), (0.70, 0.64, 0.52), (0.36, 0.12, 0.07), (0.45, 0.05, 0.04)),
    *((0.07, 0.14, 0.36), (0.27, 0.40, 0.54), (0.10, 0.22, 0.13), (0.68, 0.48, 0.12), (0.52, 0.23, 0.11)),
)
GLASS = (0.02, 0.03, 0.04)
RUBBER = (0.02, 0.02, 0.02)
METAL = (0.30, 0.31, 0.33)
WHITE = (0.72, 0.72, 0.68)
RED = (0.55, 0.02, 0.02)
BARK = (0.11, 0.075, 0.05)
GRASS = (0.10, 0.15, 0.045)
ASPHALT = (0.085, 0.085, 0.09)
CONCRETE = (0.34, 0.33, 0.31)


def varied(colour: Colour, random: np.random.Generator, spread: float = 0.2) -> Colour:
    shade = random.uniform(1 - spread, 1 + spread)
    return tuple(min(0.8, part * shade * (1 + spread * (random.random() - 0.5) / 2)) for part in colour)


def any_paint(random: np.random.Generator) -> Colour:
    return varied(_SHARED[random.integers(len(_SHARED))], random)
