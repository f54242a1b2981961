"""Images with their labels. Pixels stay on disk until they are asked for."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from coarsely.core.classes import ClassSet, Mask
from coarsely.core.errors import CoarselyError
from coarsely.core.images import ImageArray, ImageSource, Pixels
from coarsely.core.masks import as_mask

Quality = Literal["fine", "strokes"] | float
"""A number is Δ: the largest distance in pixels between an outline and the true boundary."""

Split = Literal["train", "val", "test"]
SPLITS: tuple[Split, ...] = ("train", "val", "test")


@dataclass(frozen=True)
class Sample:
    """One image, with or without labels."""

    name: str
    """A relative path without extension, unique in its split."""
    image: ImageSource
    labels: Callable[[], Mask] | None = field(default=None, repr=False)
    split: Split | None = None
    quality: Quality | None = None
    """As recorded; None leaves it to be estimated from the mask."""
    seconds: float | None = None

    def mask(self) -> Mask:
        """Class indices, upright and at the image's size."""
        if self.labels is None:
            raise CoarselyError(f"{self.image.where}: has no labels.")
        return self.labels()

    def relabelled(self, change: Callable[[Mask], Mask]) -> "Sample":
        return replace(self, labels=partial(_changed, self.labels, change)) if self.labels else self


def _changed(labels: Callable[[], Mask], change: Callable[[Mask], Mask]) -> Mask:
    return change(labels())


def _looked_up(table: Mask, mask: Mask) -> Mask:
    return cv2.LUT(mask, table)


@dataclass(frozen=True)
class Dataset:
    """Samples that share one set of classes."""

    classes: ClassSet
    samples: tuple[Sample, ...] = field(repr=False)
    format: str = "arrays"
    roots: tuple[Path, ...] = ()
    """The folders that it was read from, into which nothing is written."""
    problems: tuple[str, ...] = ()
    """What is wrong with its files. Nothing but `inspect` uses a dataset that has problems."""
    question: str | None = None
    """Set where undrawn pixels could mean either of two things. Until that is answered, they are unlabelled."""
    notes: tuple[str, ...] = ()
    """How it was read, where its owner might expect otherwise."""
    not_outlines: tuple[int, int] = (0, 0)
    """How many boxes and tags it has."""

    @classmethod
    def from_arrays(
        cls, images: Sequence[Pixels], masks: Sequence[np.ndarray | None], classes: Sequence[str]
    ) -> "Dataset":
        """A mask holds positions in `classes`, and 255 where it is unlabelled. None marks an unlabelled image."""
        if len(images) != len(masks):
            raise CoarselyError(f"There are {len(images)} images and {len(masks)} masks. Use None for a missing mask.")
        samples = []
        for number, (image, mask) in enumerate(zip(images, masks, strict=True)):
            labels = None if mask is None else as_mask(np.asarray(mask), f"mask {number}").copy
            samples.append(Sample(f"{number:05d}", ImageArray(np.asarray(image), f"image {number}"), labels))
        return cls(ClassSet(tuple(classes)), tuple(samples))

    @classmethod
    def merge(cls, parts: Sequence["Dataset"]) -> "Dataset":
        """Join datasets, matching their classes by name."""
        classes = ClassSet.of(name for part in parts for name in part.classes.names)
        return cls(
            classes,
            tuple(sample for part in parts for sample in part.with_classes(classes)),
            "+".join(dict.fromkeys(part.format for part in parts)),
            tuple(root for part in parts for root in part.roots),
            tuple(problem for part in parts for problem in part.problems),
        )

    def __len__(self) -> int:
        return len(self.samples)

    def __iter__(self) -> Iterator[Sample]:
        return iter(self.samples)

    @property
    def where(self) -> str:
        return ", ".join(map(str, self.roots)) or "the dataset"

    def filter(self, keep: Callable[[Sample], object]) -> "Dataset":
        return replace(self, samples=tuple(filter(keep, self.samples)))

    def labelled(self) -> "Dataset":
        return self.filter(lambda sample: sample.labels)

    def split(self, *names: Split | None) -> "Dataset":
        return self.filter(lambda sample: sample.split in names)

    def with_classes(self, classes: ClassSet, renamed: Sequence[str] | None = None) -> "Dataset":
        """Express the masks in `classes`, after giving this set's classes the names in `renamed`.

        A class that `classes` lacks becomes unlabelled.
        """
        table = classes.table_from(renamed or self.classes.names)
        if table[: len(self.classes)].tolist() == list(range(len(self.classes))):
            return replace(self, classes=classes)
        change = partial(_looked_up, table)
        return replace(self, classes=classes, samples=tuple(sample.relabelled(change) for sample in self))
