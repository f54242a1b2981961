"""Reading DATA."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Unpack

from coarsely.core.dataset import Dataset, Split
from coarsely.core.errors import CoarselyError, DatasetError
from coarsely.core.files import PathLike
from coarsely.core.progress import log
from coarsely.formats import table
from coarsely.formats.options import Options, Reading
from coarsely.labels.cost import Cost
from coarsely.labels.survey import survey

Data = Dataset | PathLike


def read(data: Data, **reading: Unpack[Reading]) -> Dataset:
    """Open a dataset in any format. Images and masks are decoded when they are asked for."""
    dataset = opened(data, **reading)
    if dataset.problems:
        raise DatasetError(dataset.problems)
    return dataset


def found(data: Data, skipped: tuple[Split, ...] = (), **reading: Unpack[Reading]) -> Dataset:
    """A dataset as it is, with its problems and its open question."""
    if isinstance(data, Dataset):
        return data.filter(lambda sample: sample.split not in skipped)
    if not isinstance(data, str | os.PathLike):
        raise CoarselyError(
            f"DATA is a path or a Dataset, not {type(data).__name__}. For arrays, use Dataset.from_arrays."
        )
    return table.read(Path(data), Options(**reading, skipped=skipped))


def opened(data: Data, skipped: tuple[Split, ...] = (), **reading: Unpack[Reading]) -> Dataset:
    """A dataset that may have problems, for callers that report them together with those that a survey finds."""
    dataset = found(data, skipped, **reading)
    if dataset.question:
        raise DatasetError([*dataset.problems, dataset.question])
    for note in dataset.notes:
        log.warning("%s", note)
    return replace(dataset, notes=())


def cost(data: Data, **reading: Unpack[Reading]) -> Cost:
    """What a dataset's labels cost to draw."""
    return survey(opened(data, **reading).labelled()).checked().cost
