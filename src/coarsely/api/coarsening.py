"""`coarsen`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Unpack, overload

import numpy as np

from coarsely.api.data import Data, opened, read
from coarsely.core.atomic import new_folder, require_free, require_outside
from coarsely.core.classes import Mask
from coarsely.core.dataset import Dataset, Sample
from coarsely.core.errors import CoarselyError
from coarsely.core.files import PathLike
from coarsely.core.masks import as_mask
from coarsely.core.progress import log
from coarsely.formats import own
from coarsely.formats.options import Reading
from coarsely.labels.coarsen import check_delta, coarsen_mask
from coarsely.labels.survey import Survey, survey

_NEARLY_ERASED = 0.1


@overload
def coarsen(data: np.ndarray, delta: float = ...) -> Mask: ...
@overload
def coarsen(data: Data, delta: float = ..., *, out: PathLike | None = ..., **reading: Unpack[Reading]) -> Dataset: ...
def coarsen(
    data: np.ndarray | Data, delta: float = 8, *, out: PathLike | None = None, **reading: Unpack[Reading]
) -> Mask | Dataset:
    """Simulate rough labels of quality Δ, for one mask or for a dataset, whose test/ stays exact.

    With `out`, the dataset is written there in the product's own layout.
    """
    check_delta(delta)
    if isinstance(data, np.ndarray):
        return coarsen_mask(as_mask(data, "the array"), delta)
    source = opened(data, **reading)
    if out is not None:
        require_outside(Path(out), source.roots)
        require_free(Path(out))
    before = survey(source).checked()
    if not before.labelled:
        raise CoarselyError(f"{source.where}: has no labels to coarsen.")
    rough = replace(source, samples=tuple(_roughened(sample, delta) for sample in source))
    if out is not None:
        with new_folder(Path(out)) as staged:
            own.write(rough, staged, editable=False)
        rough = read(out)
    _tell_losses(before, survey(rough.split("train", "val", None).labelled()), delta)
    return rough


def _roughened(sample: Sample, delta: float) -> Sample:
    if sample.split == "test" or not sample.labels or not delta:
        return sample
    earlier = sample.quality or "fine"
    quality = float(delta) if earlier == "fine" else earlier if earlier == "strokes" else earlier + delta
    return replace(sample.relabelled(partial(coarsen_mask, delta=delta)), quality=quality, seconds=None)


def _tell_losses(before: Survey, after: Survey, delta: float) -> None:
    had = sum(facts.pixels for facts in before.facts if facts.sample.split != "test") + 0 * after.pixels
    kept = {
        name: left / was for name, was, left in zip(before.dataset.classes.names, had, after.pixels, strict=True) if was
    }
    log.info("Coarsened %d masks at Δ=%g. Drawing them would cost %s", len(after.facts), delta, after.cost)
    if erased := [name for name, share in kept.items() if share == 0]:
        log.warning("Erased entirely: %s.", ", ".join(erased))
    if thinned := [f"{name} ({share:.1%} left)" for name, share in kept.items() if 0 < share < _NEARLY_ERASED]:
        log.warning("Nearly erased: %s.", ", ".join(thinned))
    if not erased:
        log.info("No class was erased entirely.")
