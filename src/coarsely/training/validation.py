"""The labels that say when to stop."""

from dataclasses import replace
from functools import partial
from statistics import median

import numpy as np

from coarsely.core.progress import log
from coarsely.labels.coarsen import coarsen_mask
from coarsely.labels.duplicates import lookalikes
from coarsely.labels.survey import Facts, Survey

_HELD_OUT_SHARE = 0.1
_MOST_HELD_OUT = 100


def split_for_validation(found: Survey, seed: int) -> tuple[Survey, Survey]:
    """The labels to learn from, and those to validate on: val/ if it has any, else a tenth of the others."""
    given = [facts for facts in found.labelled if facts.sample.split == "val"]
    learning = [facts for facts in found.labelled if facts.sample.split != "val"]
    if given:
        held = _as_rough_as(learning, given)
    else:
        chosen = _held_out(learning, seed)
        held, learning = [learning[n] for n in sorted(chosen)], [f for n, f in enumerate(learning) if n not in chosen]
        if held:
            log.info("Holding out %d images to tell when to stop.", len(held))
    return replace(found, facts=tuple(learning)), replace(found, facts=tuple(held))


def _as_rough_as(learning: list[Facts], given: list[Facts]) -> list[Facts]:
    """Whoever has only rough labels has them for validation too, so fine ones are coarsened to match."""
    deltas = [facts.quality for facts in learning if isinstance(facts.quality, float | int)]
    if 2 * len(deltas) <= len(learning):
        return given
    coarsen = partial(coarsen_mask, delta=median(deltas))
    return [replace(f, sample=f.sample.relabelled(coarsen)) if f.quality == "fine" else f for f in given]


def _held_out(labelled: list[Facts], seed: int) -> set[int]:
    """Images that look alike stay together, and every class keeps some labels to learn from."""
    groups = lookalikes([facts.thumbnail for facts in labelled if facts.thumbnail is not None])
    grouped = {number for group in groups for number in group}
    groups += [[number] for number in range(len(labelled)) if number not in grouped]
    pixels = np.array([facts.pixels for facts in labelled])
    wanted, total, chosen = min(int(_HELD_OUT_SHARE * len(labelled)), _MOST_HELD_OUT), pixels.sum(0), list[int]()
    for number in np.random.default_rng(seed).permutation(len(groups)):
        more = chosen + groups[number]
        if len(more) <= wanted and (pixels[more].sum(0) <= total / 2).all():
            chosen = more
    return set(chosen)
