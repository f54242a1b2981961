"""What a user may say about how data is to be read."""

import math
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from coarsely.core.dataset import Split
from coarsely.core.errors import CoarselyError

Undrawn = Literal["background", "unlabelled"]


class Reading(TypedDict, total=False):
    """The keywords of every function that takes DATA."""

    undrawn: Undrawn | None
    rough: float
    bands: tuple[int, ...] | None


@dataclass(frozen=True)
class Options:
    undrawn: Undrawn | None = None
    rough: float = 0
    bands: tuple[int, ...] | None = None
    skipped: tuple[Split, ...] = ()
    """Splits whose files are not opened."""

    @property
    def told(self) -> dict[str, Any]:
        """As the keywords of `Reading`."""
        return {name: getattr(self, name) for name in Reading.__annotations__}

    def __post_init__(self) -> None:
        if self.undrawn not in (None, "background", "unlabelled"):
            raise CoarselyError(f"--undrawn is `background` or `unlabelled`, not {self.undrawn!r}.")
        if not (math.isfinite(self.rough) and self.rough >= 0):
            raise CoarselyError(f"--rough is a distance in pixels, so it cannot be {self.rough}.")
        if self.bands is not None and (len(self.bands) not in (1, 3) or min(self.bands) < 1):
            raise CoarselyError("--bands takes one band or three, counted from 1, as in --bands 3,2,1.")
