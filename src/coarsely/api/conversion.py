"""`convert`."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Unpack

from coarsely.api.data import Data, opened
from coarsely.core.atomic import new_folder, require_free, require_outside
from coarsely.core.classes import IGNORE, UNLABELLED, ClassSet
from coarsely.core.dataset import Dataset
from coarsely.core.errors import CoarselyError
from coarsely.core.files import PathLike
from coarsely.core.progress import log
from coarsely.formats.options import Reading
from coarsely.formats.table import OWN, writer
from coarsely.labels.survey import survey


def convert(
    data: Data,
    out: PathLike,
    to: str = OWN,
    *,
    rename: Mapping[str, str] | None = None,
    drop: Iterable[str] = (),
    **reading: Unpack[Reading],
) -> None:
    """Write a whole dataset in another format.

    Classes that `rename` gives one name are merged. The pixels of those in `drop` become unlabelled.
    """
    write, dataset = writer(to), opened(data, **reading)
    require_outside(Path(out), dataset.roots)
    require_free(Path(out))
    survey(dataset).checked()
    dataset = _renamed(dataset, {**(rename or {}), **dict.fromkeys([drop] if isinstance(drop, str) else drop, IGNORE)})
    with new_folder(Path(out)) as staged:
        write(dataset, staged, False)
    log.info("Wrote %d images, %d of them labelled, to %s.", len(dataset), len(dataset.labelled()), out)


def _renamed(dataset: Dataset, changes: Mapping[str, str]) -> Dataset:
    names = list(dataset.classes.names)
    for old, new in changes.items():
        if (position := dataset.classes.index(old)) == UNLABELLED:
            raise CoarselyError(f"{dataset.where}: has no class {old!r}. It has: {', '.join(dataset.classes.names)}.")
        names[position] = new
    classes = ClassSet.of(name for name in names if name != IGNORE)
    if names and not classes:
        raise CoarselyError(f"{dataset.where}: dropping these leaves no class. Keep at least one.")
    return dataset.with_classes(classes, names)
