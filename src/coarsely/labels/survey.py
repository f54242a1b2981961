"""One pass over a dataset's files, which finds every problem before any work is done."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from coarsely.core.classes import UNLABELLED, count_values
from coarsely.core.dataset import Dataset, Quality, Sample
from coarsely.core.errors import CoarselyError, DatasetError, collecting
from coarsely.core.intensity import Intensity, Spread, spread, to_rgb
from coarsely.core.progress import in_threads
from coarsely.labels.cost import Cost
from coarsely.labels.duplicates import Thumbnail, thumbnail
from coarsely.labels.geometry import measure

_GLANCE = 64
_LARGE_PIXELS = 50_000_000


@dataclass
class Facts:
    """What one sample holds. The arrays have an entry for each class."""

    sample: Sample
    pixels: NDArray[np.int64]
    area: NDArray[np.float64]
    outline: NDArray[np.float64]
    drawn_outline: NDArray[np.float64]
    quality: Quality | None = None
    """As recorded, or else as estimated. None if nothing is labelled."""
    spread: Spread | None = None
    thumbnail: Thumbnail | None = None
    problems: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Survey:
    dataset: Dataset
    facts: tuple[Facts, ...]

    @property
    def problems(self) -> list[str]:
        return [*self.dataset.problems, *(p for facts in self.facts for p in facts.problems), *self._clashing_depths()]

    def _clashing_depths(self) -> list[str]:
        """One rule scales all deep images, so fractions beside thousands would come out black."""
        tops = [(facts.spread, facts.sample.image.where) for facts in self.facts if facts.spread]
        fractions = [where for (least, *_, greatest), where in tops if 0 <= least < greatest <= 1]
        large = [where for (_, _, high, _), where in tops if high > 200]
        if not (fractions and large):
            return []
        return [f"{fractions[0]}: holds values up to 1, but {large[0]} holds hundreds or more. Save them on one scale."]

    @property
    def labelled(self) -> list[Facts]:
        return [facts for facts in self.facts if facts.quality is not None]

    @property
    def pixels(self) -> NDArray[np.int64]:
        return sum((facts.pixels for facts in self.facts), np.zeros(len(self.dataset.classes), np.int64))

    @property
    def intensity(self) -> Intensity | None:
        spreads = [facts.spread for facts in self.facts if facts.spread]
        return Intensity.fit(spreads) if spreads else None

    @property
    def cost(self) -> Cost:
        return Cost.of([(facts.quality, facts.sample.seconds) for facts in self.facts if facts.quality])

    def checked(self) -> "Survey":
        if problems := self.problems:
            raise DatasetError(problems)
        return self


def survey(dataset: Dataset) -> Survey:
    def examine(sample: Sample) -> Facts:
        count = len(dataset.classes)
        facts = Facts(sample, np.zeros(count, np.int64), np.zeros(count), np.zeros(count), np.zeros(count))
        with collecting(facts.problems):
            pixels = sample.image.pixels(at_least=_GLANCE)
            facts.spread, step = spread(pixels), max(1, min(pixels.shape[:2]) // (4 * _GLANCE))
            facts.thumbnail = thumbnail(to_rgb(np.ascontiguousarray(pixels[::step, ::step])))
        if sample.labels:
            with collecting(facts.problems):
                _examine_mask(facts, count)
        return facts

    return Survey(dataset, tuple(in_threads(examine, dataset.samples, "Checking", threads_for(dataset))))


def threads_for(dataset: Dataset) -> int:
    """One thread where images are so large that several at once would strain memory; else the default."""
    return int(any(sample.image.size[0] * sample.image.size[1] > _LARGE_PIXELS for sample in dataset))


def _examine_mask(facts: Facts, classes: int) -> None:
    sample = facts.sample
    mask = sample.mask()
    if mask.shape != sample.image.size:
        raise CoarselyError(f"{sample.image.where}: has the shape {sample.image.size}, but its mask has {mask.shape}.")
    counts = count_values(mask)
    if strays := (np.flatnonzero(counts[classes:UNLABELLED]) + classes).tolist():
        raise CoarselyError(f"{sample.image.where}: its mask holds {strays[:8]}, but there are only {classes} classes.")
    facts.pixels = counts[:classes].copy()
    if facts.pixels.any():
        geometry = measure(mask, classes)
        facts.area, facts.outline, facts.drawn_outline = geometry.area, geometry.outline, geometry.drawn_outline
        facts.quality = sample.quality or geometry.quality
