"""What a survey adds up to."""

from collections import Counter
from dataclasses import asdict, dataclass
from statistics import median
from typing import Any

import numpy as np

from coarsely.core.dataset import Sample
from coarsely.core.images import digest
from coarsely.labels.duplicates import lookalikes
from coarsely.labels.survey import Survey


@dataclass(frozen=True)
class Summary:
    format: str
    images: int
    labelled_images: int
    splits: dict[str, int]
    pixels: dict[str, int]
    class_images: dict[str, int]
    thickness: dict[str, float | None]
    """Each class's typical width in pixels: twice its area over its boundary."""
    coverage: float
    """The percentage of the labelled images' pixels that have a label."""
    quality: dict[str, int]
    """How many masks are fine, rough and strokes."""
    delta: float | None
    """The median Δ of the rough ones."""
    cost: str | None
    boxes: int
    tags: int
    duplicates: list[list[str]]
    near_duplicates: list[list[str]]
    shared_between_splits: list[list[str]]
    problems: list[str]
    usable: bool
    """False if a problem stops the other commands. An open question or a shared image does not make it so."""
    notes: list[str]

    @classmethod
    def of(cls, found: Survey) -> "Summary":
        dataset, labelled, names = found.dataset, found.labelled, found.dataset.classes.names
        zeros = np.zeros(len(names))
        area, outline = found.pixels, sum((facts.drawn_outline for facts in labelled), zeros)
        drawn_on = sum(facts.sample.image.size[0] * facts.sample.image.size[1] for facts in labelled)
        deltas = [facts.quality for facts in labelled if isinstance(facts.quality, float | int)]
        same, alike = _copies(found)
        shared = [group for group in _merged(same, alike) if len({sample.split for sample in group}) > 1]
        leaks = [
            f"{', '.join(_places(group))}: look the same but lie in different splits. Keep them in one."
            for group in shared
        ]
        return cls(
            format=dataset.format,
            images=len(dataset),
            labelled_images=len(dataset.labelled()),
            splits=dict(Counter(str(sample.split) for sample in dataset if sample.split)),
            pixels=dict(zip(names, found.pixels.tolist(), strict=True)),
            class_images=dict(zip(names, map(int, sum((f.pixels > 0 for f in labelled), zeros)), strict=True)),
            thickness={
                n: round(2 * float(a / o), 1) if o else None for n, a, o in zip(names, area, outline, strict=True)
            },
            coverage=100 * int(found.pixels.sum()) / max(drawn_on, 1),
            quality=dict(Counter(facts.quality if isinstance(facts.quality, str) else "rough" for facts in labelled)),
            delta=median(deltas) if deltas else None,
            cost=str(found.cost) if labelled else None,
            boxes=dataset.not_outlines[0],
            tags=dataset.not_outlines[1],
            duplicates=list(map(_places, same)),
            near_duplicates=list(map(_places, alike)),
            shared_between_splits=list(map(_places, shared)),
            problems=list(dict.fromkeys([*found.problems, *filter(None, [dataset.question]), *leaks])),
            usable=not found.problems,
            notes=list(dataset.notes),
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


def _places(group: list[Sample]) -> list[str]:
    return [sample.image.where for sample in group]


def _copies(found: Survey) -> tuple[list[list[Sample]], list[list[Sample]]]:
    """Groups of identical images, and groups that look alike without all being identical."""
    seen = [(facts.sample, facts.thumbnail) for facts in found.facts if facts.thumbnail is not None]
    same, alike = [], []
    for numbers in lookalikes([thumbnail for _, thumbnail in seen]):
        group, by_digest = [seen[number][0] for number in numbers], dict[str, list[Sample]]()
        for sample in group:
            by_digest.setdefault(digest(sample.image.pixels()), []).append(sample)
        same += [copies for copies in by_digest.values() if len(copies) > 1]
        alike += [group] * (len(by_digest) > 1)
    return same, alike


def _merged(same: list[list[Sample]], alike: list[list[Sample]]) -> list[list[Sample]]:
    covered = {sample.image.where for group in alike for sample in group}
    return [*alike, *(group for group in same if group[0].image.where not in covered)]
