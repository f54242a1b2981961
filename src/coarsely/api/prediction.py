"""`predict`."""

from dataclasses import replace
from functools import partial
from pathlib import Path

from coarsely.api.inputs import gather
from coarsely.core.atomic import new_folder, require_free, require_outside, write_file
from coarsely.core.classes import Mask
from coarsely.core.dataset import Dataset
from coarsely.core.errors import DatasetError, collecting
from coarsely.core.files import PathLike
from coarsely.core.images import encode
from coarsely.core.intensity import to_rgb
from coarsely.core.progress import log, track
from coarsely.formats.mask_files import MaskFile
from coarsely.formats.options import Options
from coarsely.formats.table import writer
from coarsely.inference import outputs
from coarsely.inference.segmenter import Segmenter, load
from coarsely.report.pictures import overlay


def predict(
    model: Segmenter | PathLike,
    *inputs: PathLike,
    out: PathLike,
    overlays: bool = False,
    to: str | None = None,
    bands: tuple[int, ...] | None = None,
) -> list[Path]:
    """Write OUT/masks/NAME.png for every image in the given files, folders and URLs, and return those paths.

    `to` names a format in which to write them as pre-labels too, with copies of the images, in OUT/FORMAT.
    An input that cannot be read does not stop the others: its error is raised at the end.
    """
    folder, images = Path(out), gather(inputs, Options(bands=bands))
    require_outside(folder, images.roots)
    if to:
        writer(to)
        require_free(folder / to)
    problems, written, labelled = list(images.problems), [], []
    if images:
        model = load(model)
        outputs.prepare(folder, images, model.classes)
        for sample in track(images, "Predicting", len(images)):
            with collecting(problems):
                image = to_rgb(sample.image.pixels(), model.card.preprocessing.intensity)
                mask = model.predict(image)
                written.append(outputs.write_mask(folder, sample, mask, model.classes))
                labelled.append(replace(sample, labels=partial(_stored, written[-1])))
                if overlays:
                    picture = encode(overlay(image, mask, model.classes), "JPEG", quality=90)
                    write_file(folder / "overlays" / f"{sample.name}.jpg", picture)
        log.info("Wrote %d masks to %s.", len(written), folder / "masks")
        if to and labelled:
            with new_folder(folder / to) as staged:
                writer(to)(Dataset(model.classes, tuple(labelled)), staged, True)
            log.info("Wrote pre-labels to %s.", folder / to)
    if problems:
        raise DatasetError(problems)
    return written


def _stored(path: Path) -> Mask:
    return MaskFile(path).raw().values.astype("uint8")
