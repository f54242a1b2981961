"""Which images each seed trains on, and which it is scored on."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

import numpy as np

from coarsely.core.dataset import Quality
from coarsely.core.errors import CoarselyError
from coarsely.labels.duplicates import families
from coarsely.labels.survey import Facts, Survey
from coarsely.planning.mix import Mix

_FEWEST_FOLDS = 3
_MOST_HELD_OUT = 150
_FEW_FINE = 15
_SAME_STRIPS = "Every seed trains on the same strips, so the spread leaves out the luck of which images were labelled."


@dataclass(frozen=True)
class Fold:
    pool: list[Facts]
    """In the order in which sets take them, so that a larger set holds the smaller ones."""
    test: list[Facts]


@dataclass(frozen=True)
class Material:
    folds: list[Fold]
    """One for each seed."""
    validation: list[Facts]
    drawn: Quality | None
    """The quality that stands for all the rough labels at hand."""
    had: Mix
    available: int
    rotating: bool
    """Whether each seed is scored on other images."""
    notes: list[str]


def divide(found: Survey, seeds: int, order: Sequence[str] | None = None) -> Material:
    """Score on test/, else on val/, else on fine labels that are held out. `order` replaces the shuffle, by name."""
    learning = [facts for facts in found.labelled if facts.sample.split in ("train", None)]
    fine = [facts for facts in learning if facts.quality == "fine"]
    rough: list[Quality] = [facts.quality for facts in learning if facts.quality and facts.quality != "fine"]
    kin = families([facts.thumbnail for facts in found.labelled if facts.thumbnail is not None])
    family = dict(zip(map(id, found.labelled), kin.tolist(), strict=True))
    given = {
        split: [facts for facts in found.labelled if facts.sample.split == split and facts.quality == "fine"]
        for split in ("test", "val")
    }
    split = next((split for split, exact in given.items() if exact), None)
    if split:
        tests, note = [given[split]] * seeds, f"Scored on the {len(given[split])} fine labels of {split}/."
    elif not fine:
        raise CoarselyError(
            f"{found.dataset.where}: has no fine label to score on. Label about five images finely, and say so in "
            "labels.csv, or name a set of them with --test."
        )
    elif len(fine) < _FEW_FINE and len(rough) >= 2 * len(fine):
        tests, note = [fine] * seeds, f"Scored on all {len(fine)} fine labels, so none is trained on."
    else:
        tests = _rotating(fine, [family[id(facts)] for facts in fine], seeds, found.dataset.where)
        note = f"Each seed holds out about {len(tests[0])} other fine labels, and a cell's score pools them all."
    folds, place = [], {name: number for number, name in enumerate(order or ())}
    if order is not None and (unplaced := [facts for facts in learning if facts.sample.name not in place]):
        raise CoarselyError(
            f"{unplaced[0].sample.image.where}: has no position in frames.csv, which strip sampling needs. "
            "Finish the city by running its command again, or use random sampling."
        )
    for seed, test in enumerate(tests):
        # A test set that the user chose stays as it is, however like the training images it looks.
        barred = set() if split else {family[id(facts)] for facts in test}
        pool = [facts for facts in learning if family[id(facts)] not in barred]
        pool = [pool[number] for number in np.random.default_rng(seed).permutation(len(pool))]
        folds.append(Fold(sorted(pool, key=lambda facts: place.get(facts.sample.name, 0)), test))
    deltas = [quality for quality in rough if not isinstance(quality, str)]
    drawn: Quality | None = None if not rough else float(median(deltas)) if 2 * len(deltas) >= len(rough) else "strokes"
    return Material(
        folds,
        [] if split == "val" else [facts for facts in found.labelled if facts.sample.split == "val"],
        drawn,
        Mix.of([("fine", len(fine)), (drawn, len(rough))]),
        len(found.dataset.split("train", None)),
        len({id(test) for test in tests}) > 1,
        [note, *[_SAME_STRIPS] * (order is not None and seeds > 1)],
    )


def _rotating(fine: list[Facts], kin: list[int], seeds: int, where: str) -> list[list[Facts]]:
    """Folds of equal size, as far as look-alikes allow, which stay together."""
    groups: dict[int, list[Facts]] = {}
    for number in np.random.default_rng(0).permutation(len(fine)):
        groups.setdefault(kin[number], []).append(fine[number])
    if len(groups) < _FEWEST_FOLDS:
        raise CoarselyError(
            f"{where}: has only {len(groups)} fine labels of images that differ, too few to hold any out. "
            "Label more, or name a set to score on with --test."
        )
    folds: list[list[Facts]] = [[] for _ in range(min(max(seeds, _FEWEST_FOLDS), len(groups)))]
    for group in sorted(groups.values(), key=len, reverse=True):
        min(folds, key=len).extend(group)
    folds = [fold[:_MOST_HELD_OUT] for fold in folds]
    return [folds[seed % len(folds)] for seed in range(seeds)]
