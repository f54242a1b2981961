"""Reading DATA."""

from pathlib import Path

from coarsely.core.dataset import Dataset, Split
from coarsely.core.errors import DatasetError
from coarsely.core.files import PathLike
from coarsely.formats import own
from coarsely.labels.cost import Cost
from coarsely.labels.survey import survey

Data = Dataset | PathLike


def read(data: Data) -> Dataset:
    """Open a dataset. Images and masks are decoded when they are asked for."""
    dataset = opened(data)
    if dataset.problems:
        raise DatasetError(dataset.problems)
    return dataset


def opened(data: Data, skipped: tuple[Split, ...] = ()) -> Dataset:
    """A dataset that may have problems, for callers that report them together with those that a survey finds."""
    if isinstance(data, Dataset):
        return data.filter(lambda sample: sample.split not in skipped)
    return own.read(Path(data), skipped)


def cost(data: Data) -> Cost:
    """What a dataset's labels cost to draw."""
    return survey(opened(data).labelled()).checked().cost
