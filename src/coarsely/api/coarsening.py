"""`coarsen`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Literal, Unpack, overload

import numpy as np

from coarsely.api.data import Data, opened, read
from coarsely.core.atomic import new_folder, require_free, require_outside
from coarsely.core.classes import Mask
from coarsely.core.dataset import Dataset, Quality, Sample
from coarsely.core.errors import CoarselyError
from coarsely.core.files import PathLike
from coarsely.core.masks import as_mask
from coarsely.core.progress import log
from coarsely.formats import own
from coarsely.formats.options import Reading
from coarsely.labels.coarsen import check_delta, coarsen_mask
from coarsely.labels.strokes import stroke_mask
from coarsely.labels.survey import Survey, survey

Marks = Literal["strokes", "points"]

_NEARLY_ERASED = 0.1


@overload
def coarsen(data: np.ndarray, delta: float = ..., *, marks: Marks | None = ...) -> Mask: ...
@overload
def coarsen(
    data: Data, delta: float = ..., *, marks: Marks | None = ..., out: PathLike | None = ..., **reading: Unpack[Reading]
) -> Dataset: ...
def coarsen(
    data: np.ndarray | Data,
    delta: float = 8,
    *,
    marks: Marks | None = None,
    out: PathLike | None = None,
    **reading: Unpack[Reading],
) -> Mask | Dataset:
    """Simulate rough outlines of quality Δ, or `marks` in their place, for one mask or for a dataset.

    A dataset's test/ stays exact. With `out`, it is written there in the product's own layout.
    """
    check_delta(delta)
    if marks not in (None, "strokes", "points"):
        raise CoarselyError(f"--marks is `strokes` or `points`, not {marks!r}.")
    change = partial(stroke_mask, points=marks == "points") if marks else partial(coarsen_mask, delta=delta)
    if isinstance(data, np.ndarray):
        return change(as_mask(data, "the array"))
    source = opened(data, **reading)
    if out is not None:
        require_outside(Path(out), source.roots)
        require_free(Path(out))
    before = survey(source).checked()
    if not before.labelled:
        raise CoarselyError(f"{source.where}: has no labels to coarsen.")
    quality: Quality = "strokes" if marks else float(delta)
    rough = replace(source, samples=tuple(_roughened(sample, change, quality) for sample in source))
    if out is not None:
        with new_folder(Path(out)) as staged:
            own.write(rough, staged, editable=False)
        rough = read(out)
    _tell_losses(before, survey(rough.split("train", "val", None).labelled()), 0 if marks else _NEARLY_ERASED)
    return rough


def _roughened(sample: Sample, change: Callable[[Mask], Mask], quality: Quality) -> Sample:
    if sample.split == "test" or not sample.labels or not quality:
        return sample
    if sample.quality and sample.quality != "fine" and not isinstance(quality, str):
        quality = sample.quality if isinstance(sample.quality, str) else sample.quality + quality
    return replace(sample.relabelled(change), quality=quality, seconds=None)


def _tell_losses(before: Survey, after: Survey, too_little: float) -> None:
    had = sum(facts.pixels for facts in before.facts if facts.sample.split != "test") + 0 * after.pixels
    kept = {
        name: left / was for name, was, left in zip(before.dataset.classes.names, had, after.pixels, strict=True) if was
    }
    log.info("Coarsened %d masks. Drawing them would cost %s", len(after.facts), after.cost)
    if erased := [name for name, share in kept.items() if share == 0]:
        log.warning("Erased entirely: %s.", ", ".join(erased))
    if thinned := [f"{name} ({share:.1%} left)" for name, share in kept.items() if 0 < share < too_little]:
        log.warning("Nearly erased: %s.", ", ".join(thinned))
    if not erased:
        log.info("No class was erased entirely.")
