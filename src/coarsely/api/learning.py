"""`train`."""

import time
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from coarsely.api.data import Data, opened
from coarsely.core.atomic import require_outside
from coarsely.core.dataset import Dataset
from coarsely.core.errors import CoarselyError
from coarsely.core.files import PathLike
from coarsely.core.progress import log
from coarsely.formats.options import Reading
from coarsely.inference.segmenter import Segmenter
from coarsely.inference.storage import require_room
from coarsely.labels.survey import survey
from coarsely.training.run import run


def train(
    *data: Data | Sequence[Data], out: PathLike | None = None, seed: int = 0, **reading: Unpack[Reading]
) -> Segmenter:
    """Learn from the labels of one or more datasets, outside their val/ and test/.

    With `out`, the model is saved there, and an interrupted run resumes.
    """
    started = time.monotonic()
    if not 0 <= seed < 2**32:
        raise CoarselyError(f"The seed {seed} is not between 0 and {2**32 - 1}.")
    sources = [
        part
        for given in data
        for part in (given if isinstance(given, Sequence) and not isinstance(given, str) else [given])
    ]
    dataset = Dataset.merge([opened(source, ("val", "test"), **reading) for source in sources])
    folder = None if out is None else Path(out)
    if folder:
        require_outside(folder, dataset.roots)
        require_room(folder)
    found = survey(dataset).checked()
    if found.labelled:
        fine = sum(facts.quality == "fine" for facts in found.labelled)
        counts = fine, len(found.labelled) - fine, len(dataset) - len(found.labelled)
        log.info("Images: %d fine, %d rough, %d unlabelled. The labels cost %s", *counts, found.cost)
    model = run(found, seed, folder)
    log.info("Trained in %.0f s.", time.monotonic() - started)
    return model
