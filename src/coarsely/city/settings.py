"""Everything that decides what a city's frames look like."""

from dataclasses import dataclass

from coarsely.city.mesh import Label
from coarsely.core.classes import BACKGROUND, ClassSet
from coarsely.core.errors import CoarselyError
from coarsely.core.images import Size

FORMAT_VERSION = 1


@dataclass(frozen=True)
class CitySettings:
    seed: int = 0
    area_km2: float = 15
    width: int = 768
    samples: int = 2
    denoise: bool = True
    vehicles_only: bool = False

    def __post_init__(self) -> None:
        for name, least, most in (
            ("seed", 0, 2**32 - 1),
            ("area_km2", 1, 60),
            ("width", 32, 4096),
            ("samples", 1, 4096),
        ):
            if not least <= getattr(self, name) <= most:
                raise CoarselyError(
                    f"The city's {name} must lie between {least} and {most}, not at {getattr(self, name)}."
                )

    @property
    def size(self) -> Size:
        return self.width * 3 // 4, self.width

    @property
    def classes(self) -> ClassSet:
        return ClassSet((BACKGROUND, "vehicle") if self.vehicles_only else tuple(label.name for label in Label))
