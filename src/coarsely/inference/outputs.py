"""The folder that predictions go to. It replaces earlier predictions, and never anyone's labels."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from coarsely.core import tiff
from coarsely.core.atomic import write_file
from coarsely.core.classes import ClassSet, Mask
from coarsely.core.dataset import Sample
from coarsely.core.errors import CoarselyError, DatasetError, collecting, decoding
from coarsely.core.files import child, read_text, walk
from coarsely.core.images import ImageFile, digest, first_bytes, open_picture, stored
from coarsely.core.masks import mask_png

_STAMP = "coarsely prediction"


def mask_path(out: Path, sample: Sample) -> Path:
    return out / "masks" / f"{sample.name}.png"


def prepare(out: Path, samples: Iterable[Sample], classes: ClassSet) -> None:
    """Refuse a folder in which predictions would replace labels or pass for them, then write classes.txt."""
    if child(out, "images") or (out.exists() and not out.is_dir()):
        raise CoarselyError(f"{out}: is a dataset or a file, so predictions cannot go there. Name another folder.")
    targets = {mask_path(out, sample) for sample in samples}
    existing = {path for path in walk(out / "masks") if path.suffix == ".png"}
    problems: list[str] = []
    for path in sorted(existing):
        with collecting(problems):
            if not _is_prediction(path, unedited=path in targets):
                raise CoarselyError(
                    f"{path}: is not an unedited prediction, so it may be a label. Name another folder."
                )
    listing = out / "classes.txt"
    if listing.exists() and read_text(listing) != classes.listing and (not existing or existing - targets):
        problems.append(f"{listing}: lists other classes than this model's. Name another folder.")
    if problems:
        raise DatasetError(problems)
    write_file(listing, classes.listing.encode())


def _is_prediction(path: Path, *, unedited: bool) -> bool:
    with decoding(path, "a mask"), open_picture(path, path) as picture:
        return _STAMP in picture.info and (not unedited or picture.info[_STAMP] == digest(np.asarray(picture)))


def write_mask(out: Path, sample: Sample, mask: Mask, classes: ClassSet) -> Path:
    path, image = mask_path(out, sample), sample.image
    write_file(path, mask_png(mask, classes, {_STAMP: digest(mask)}))
    if isinstance(image, ImageFile) and tiff.is_tiff(first_bytes(image.source)) and tiff.geo_tags(image.source):
        colours = classes.palette.T.astype(np.uint16) * 257
        write_file(
            path.with_suffix(".tif"), tiff.encode(stored(mask, image.orientation), image.source, colormap=colours)
        )
    return path
