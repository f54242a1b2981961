"""`inspect`."""

import math
from pathlib import Path
from typing import Unpack

from coarsely.api.data import Data, found
from coarsely.core.atomic import require_outside, write_file
from coarsely.core.classes import ClassSet
from coarsely.core.dataset import Dataset
from coarsely.core.errors import CoarselyError
from coarsely.core.files import PathLike
from coarsely.core.intensity import to_rgb
from coarsely.formats.options import Reading
from coarsely.labels.summary import Summary
from coarsely.labels.survey import survey
from coarsely.report.sheet import contact_sheet, is_sheet

_SHEET_IMAGES = 24


def inspect(data: Data, *, sheet: PathLike | None = None, **reading: Unpack[Reading]) -> Summary:
    """Describe a dataset and list every problem that it has. `sheet` names a new PNG or JPEG of overlays to write."""
    try:
        dataset = found(data, **reading)
    except CoarselyError as error:
        if isinstance(data, Dataset) or not Path(data).exists():
            raise
        dataset = Dataset(ClassSet(()), (), "unknown", problems=(str(error),))
    if sheet is not None:
        require_outside(Path(sheet), dataset.roots)
        if Path(sheet).suffix.lower() not in (".png", ".jpg", ".jpeg"):
            raise CoarselyError(f"{sheet}: the contact sheet is a picture, so its name must end in .png or .jpg.")
        if Path(sheet).exists() and not is_sheet(Path(sheet)):
            raise CoarselyError(f"{sheet}: already exists, and nothing is overwritten. Name a new file.")
    surveyed = survey(dataset)
    shown = [facts.sample for facts in surveyed.labelled or surveyed.facts if not facts.problems]
    if sheet is not None and shown:
        rule = surveyed.intensity
        cells = (
            (s.name, to_rgb(s.image.pixels(), rule), s.mask() if s.labels else None)
            for s in shown[:: math.ceil(len(shown) / _SHEET_IMAGES)]
        )
        write_file(Path(sheet), contact_sheet(cells, dataset.classes, Path(sheet).suffix))
    return Summary.of(surveyed)
