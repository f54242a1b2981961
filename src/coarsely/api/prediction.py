"""`predict`."""

from pathlib import Path

from coarsely.api.inputs import gather
from coarsely.core.atomic import require_outside, write_file
from coarsely.core.errors import DatasetError, collecting
from coarsely.core.files import PathLike
from coarsely.core.images import encode
from coarsely.core.intensity import to_rgb
from coarsely.core.progress import log, track
from coarsely.inference import outputs
from coarsely.inference.segmenter import Segmenter, load
from coarsely.report.pictures import overlay


def predict(model: Segmenter | PathLike, *inputs: PathLike, out: PathLike, overlays: bool = False) -> list[Path]:
    """Write OUT/masks/NAME.png for every image in the given files, folders and URLs, and return those paths.

    An input that cannot be read does not stop the others: its error is raised at the end.
    """
    folder, images = Path(out), gather(inputs)
    require_outside(folder, images.roots)
    problems, written = list(images.problems), []
    if images:
        model = load(model)
        outputs.prepare(folder, images, model.classes)
        for sample in track(images, "Predicting", len(images)):
            with collecting(problems):
                image = to_rgb(sample.image.pixels(), model.card.preprocessing.intensity)
                mask = model.predict(image)
                written.append(outputs.write_mask(folder, sample, mask, model.classes))
                if overlays:
                    picture = encode(overlay(image, mask, model.classes), "JPEG", quality=90)
                    write_file(folder / "overlays" / f"{sample.name}.jpg", picture)
        log.info("Wrote %d masks to %s.", len(written), folder / "masks")
    if problems:
        raise DatasetError(problems)
    return written
