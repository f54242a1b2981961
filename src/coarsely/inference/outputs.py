"""The folder that predictions go to. It replaces earlier predictions, and never anyone's labels."""

import hashlib
from collections.abc import Iterable
from contextlib import suppress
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

_STAMP, _SOURCE, _OVERLAID = "coarsely prediction", "coarsely source", "coarsely overlay"


def mask_path(out: Path, sample: Sample) -> Path:
    return out / "masks" / f"{sample.name}.png"


def _overlay_path(out: Path, sample: Sample) -> Path:
    return out / "overlays" / f"{sample.name}.jpg"


def prepare(out: Path, samples: Iterable[Sample], videos: Iterable[str], classes: ClassSet) -> None:
    """Refuse a folder in which predictions would replace labels or pass for them, then write classes.txt."""
    if child(out, "images") or (out.exists() and not out.is_dir()):
        raise CoarselyError(f"{out}: is a dataset or a file, so predictions cannot go there. Name another folder.")
    existing, clips = (
        {path for path in walk(out / "masks") if path.suffix == ".png"},
        {out / "masks" / v for v in videos},
    )
    targets = {mask_path(out, sample) for sample in samples} | {path for path in existing if path.parent in clips}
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


def _source(sample: Sample, model: str) -> str:
    """Identifies a model and an input. A file counts by the bytes that would travel to a cluster."""
    image = sample.image
    whole = image.content() if isinstance(image, ImageFile) else digest(image.pixels()).encode()
    return hashlib.sha256(model.encode() + whole).hexdigest()[:24]


def is_current(out: Path, sample: Sample, model: str, *, overlay: bool) -> bool:
    """Whether the mask there is this model's for this very image, and came with an `overlay` if one is wanted."""
    if (path := mask_path(out, sample)).exists():
        with suppress(CoarselyError, OSError), open_picture(path, path) as picture:
            pictured = not overlay or (_OVERLAID in picture.info and _overlay_path(out, sample).exists())
            return pictured and picture.info.get(_SOURCE) == _source(sample, model)
    return False


def files(sample: Sample, mask: Mask, classes: ClassSet, model: str, overlay: bytes | None) -> dict[Path, bytes]:
    """By their paths in the folder. The mask comes last, so it stands for them all."""
    path, image, made = mask_path(Path(), sample), sample.image, {}
    notes = {_STAMP: digest(mask), _SOURCE: _source(sample, model)}
    if overlay:
        made[_overlay_path(Path(), sample)], notes[_OVERLAID] = overlay, "yes"
    if isinstance(image, ImageFile) and tiff.is_tiff(first_bytes(image.source)) and tiff.geo_tags(image.source):
        colours = classes.palette.T.astype(np.uint16) * 257
        made[path.with_suffix(".tif")] = tiff.encode(stored(mask, image.orientation), image.source, colormap=colours)
    return made | {path: mask_png(mask, classes, notes)}
