"""Scores, as percentages."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from coarsely.core.classes import ClassSet, Mask
from coarsely.metrics.confusion import Counts, boundary_confusion, confusion, iou


@dataclass(frozen=True, eq=False)
class Scores:
    """A class that is neither in the truth nor predicted is not measured: it scores None, and means leave it out."""

    classes: ClassSet
    confusion: Counts = field(repr=False)
    """Labelled pixels, with a row for each true class and a column for each predicted one."""
    boundary_counts: Counts = field(repr=False)
    images: int = 0
    split: str = "all"
    left_out: int = 0
    """Images that were not scored, because the model was trained on them."""
    training_score: bool = False
    rough_images: int = 0
    """Scored images whose labels are rough."""

    @classmethod
    def empty(cls, classes: ClassSet) -> "Scores":
        count = len(classes)
        return cls(classes, np.zeros((count, count), np.int64), np.zeros((count + 1, count + 1), np.int64))

    @classmethod
    def of(cls, truth: Mask, predicted: Mask, classes: ClassSet) -> "Scores":
        count = len(classes)
        return cls(
            classes, confusion(truth, predicted, count)[:-1, :-1], boundary_confusion(truth, predicted, count), 1
        )

    def __add__(self, other: "Scores") -> "Scores":
        boundary = self.boundary_counts + other.boundary_counts
        return Scores(self.classes, self.confusion + other.confusion, boundary, self.images + other.images)

    def __repr__(self) -> str:
        return f"Scores(miou={self.miou:.1f}, pixel_accuracy={self.pixel_accuracy:.1f}, images={self.images})"

    @property
    def iou(self) -> dict[str, float | None]:
        return dict(zip(self.classes.names, iou(self.confusion), strict=True))

    @property
    def miou(self) -> float:
        return _mean(self.iou.values()) or 0.0

    @property
    def pixel_accuracy(self) -> float:
        return 100 * int(self.confusion.trace()) / max(int(self.confusion.sum()), 1)

    @property
    def boundary_iou(self) -> dict[str, float | None]:
        return dict(zip(self.classes.names, iou(self.boundary_counts)[:-1], strict=True))

    @property
    def boundary_miou(self) -> float | None:
        return _mean(self.boundary_iou.values())

    @property
    def notes(self) -> list[str]:
        """What a reader must know to interpret these scores."""
        notes = [f"Scored on {self.images} images from {'all the data' if self.split == 'all' else self.split + '/'}."]
        if self.training_score:
            notes.append("This is a training score: the model learned from every one of these images, so it flatters.")
        if self.left_out:
            notes.append(f"Left out {self.left_out} images that the model was trained on.")
        if self.rough_images:
            notes.append(
                f"This is a score against coarse labels ({self.rough_images} of {self.images} images): "
                "it leaves out the boundaries, so it flatters."
            )
        return notes

    def to_json(self) -> dict[str, Any]:
        plain = "miou pixel_accuracy iou boundary_miou boundary_iou images split left_out training_score rough_images"
        return {
            **{name: getattr(self, name) for name in plain.split()},
            "classes": list(self.classes.names),
            "confusion": self.confusion.tolist(),
            "notes": self.notes,
        }


def _mean(scores: Iterable[float | None]) -> float | None:
    measured = [score for score in scores if score is not None]
    return fmean(measured) if measured else None


def shown(score: float | None) -> str:
    return "not measured" if score is None else f"{score:.1f}"
