"""What every writer needs: distinct names, copies of the images, and a mask's regions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from coarsely.core.classes import IGNORE, UNLABELLED, Mask, count_values
from coarsely.core.dataset import Dataset, Sample, Split
from coarsely.core.naming import distinct_names
from coarsely.core.progress import in_threads
from coarsely.formats import labels_csv
from coarsely.labels.shapes import Bitmap

T = TypeVar("T")


@dataclass(frozen=True)
class Export:
    """One part of a dataset on its way into a folder. Its samples have distinct names."""

    dataset: Dataset
    folder: Path
    editable: bool
    """Whether these are predictions for people to correct, as opposed to labels to keep exact."""

    @classmethod
    def of(cls, dataset: Dataset, folder: Path, editable: bool) -> "Export":
        names = distinct_names([[s.name, *([f"{s.split}_{s.name}"] if s.split else [])] for s in dataset])
        samples = tuple(replace(sample, name=name) for sample, name in zip(dataset, names, strict=True))
        return cls(replace(dataset, samples=samples), folder, editable)

    @property
    def names(self) -> list[str]:
        """The classes, and last the one that stands for unlabelled pixels."""
        return [*self.dataset.classes.names, IGNORE]

    def position(self, value: int) -> int:
        return len(self.dataset.classes) if value == UNLABELLED else value

    def hex_colour(self, position: int) -> str:
        return self.dataset.classes.hex_colour(position)

    def put(self, name: str, content: bytes | str) -> None:
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def each(self, images: str, work: Callable[[Sample], T], tables: str = ".") -> list[T]:
        """Copy every image into the folder `images` and do `work` for it. labels.csv goes into `tables`."""

        def both(sample: Sample) -> T:
            self.put(f"{images}/{file_name(sample)}", sample.image.content())
            return work(sample)

        if table := labels_csv.to_text(self.dataset.samples):
            self.put(f"{tables}/{labels_csv.NAME}", table)
        return list(in_threads(both, self.dataset.samples, "Writing"))

    def regions(self, mask: Mask) -> Iterator[tuple[int, Bitmap]]:
        """Each class's position in `names`, and its pixels."""
        for value in np.flatnonzero(count_values(mask)):
            yield self.position(int(value)), mask == value


def file_name(sample: Sample) -> str:
    return sample.name + sample.image.suffix


def by_split(dataset: Dataset, folder: Path, editable: bool) -> Iterator[tuple[Split | None, Export]]:
    """Each split as an export of its own, in a subfolder of its name."""
    for split in dict.fromkeys(sample.split for sample in dataset):
        yield split, Export.of(dataset.split(split), folder / (split or ""), editable)
