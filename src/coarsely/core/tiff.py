"""TIFF: stacks, many bands and georeferencing."""

import io
import math
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from numpy.typing import NDArray
from PIL import Image

from coarsely.core.errors import CoarselyError
from coarsely.core.limits import check_size

Header = tuple[int, tuple[int, int], int]

_ORIENTATION = 274
_GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737)
_PLAIN = (tifffile.PHOTOMETRIC.MINISBLACK, tifffile.PHOTOMETRIC.RGB)


def is_tiff(head: bytes) -> bool:
    return head[:4] in (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def _stream(source: Path | bytes) -> Path | io.BytesIO:
    return io.BytesIO(source) if isinstance(source, bytes) else source


def _pages(file: tifffile.TiffFile) -> list[Any]:
    """The pages that are images, as opposed to overviews, thumbnails and transparency masks."""
    pages = [page.aspage() for page in file.pages]
    return [page for page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]


def _colour_bands(page: Any) -> int:
    return int(page.samplesperpixel - sum(kind != 0 for kind in page.extrasamples))


def page_headers(source: Path | bytes, where: str, bands: tuple[int, ...] | None) -> list[Header]:
    """Each page's place in the file, stored size and orientation."""
    with tifffile.TiffFile(_stream(source)) as file:
        pages = _pages(file)
        if not pages:
            raise ValueError("it has no pages")
        for page in pages:
            check_size(where, page.imagelength * page.imagedepth, page.imagewidth * math.ceil(page.samplesperpixel / 4))
            count = _colour_bands(page)
            if bands and max(bands) > page.samplesperpixel:
                raise CoarselyError(f"{where}: has {page.samplesperpixel} bands, so --bands cannot name {max(bands)}.")
            if not bands and count > 3 and page.photometric in _PLAIN:
                raise CoarselyError(f"{where}: has {count} bands. Choose one or three, as in --bands 3,2,1.")
        return [(p.index, (p.imagelength, p.imagewidth), p.tags.valueof(_ORIENTATION, 1)) for p in pages]


def read_page(
    source: Path | bytes, number: int, bands: tuple[int, ...] | None, *, values: bool = False
) -> NDArray[Any]:
    """A page's stored pixels. With `values`, a palette page gives its indices in place of its colours."""
    with tifffile.TiffFile(_stream(source)) as file:
        page = file.pages[number].aspage()
        if page.photometric not in _PLAIN and page.samplesperpixel > 1 and page.compression != 7:
            with Image.open(_stream(source), formats=["TIFF"]) as picture:
                picture.seek(page.index)
                picture.tag_v2.pop(_ORIENTATION, None)  # type: ignore[attr-defined]
                return np.asarray(picture.convert("RGB"))
        stored = page.asarray()
        if page.axes.startswith("S"):
            stored = np.moveaxis(stored, 0, -1)
        if page.photometric == tifffile.PHOTOMETRIC.PALETTE and not values:
            return _colours(page)[stored.astype(np.intp)]
        if page.photometric == tifffile.PHOTOMETRIC.MINISWHITE and stored.dtype.kind in "bu" and not values:
            return ~stored
        if stored.ndim == 2:
            return stored
        count = min(_colour_bands(page), 3)
        chosen = [band - 1 for band in bands] if bands else [0, 1, 1] if count == 2 else list(range(count))
        return stored[..., chosen if len(chosen) == 3 else chosen[0]]


def palette(source: Path | bytes, number: int) -> NDArray[np.uint8] | None:
    with tifffile.TiffFile(_stream(source)) as file:
        page = file.pages[number].aspage()
        return _colours(page) if page.photometric == tifffile.PHOTOMETRIC.PALETTE else None


def _colours(page: Any) -> NDArray[np.uint8]:
    colours = page.colormap.T
    return (colours >> 8 if colours.max() > 255 else colours).astype(np.uint8)


def geo_tags(source: Path | bytes) -> list[tuple[Any, ...]]:
    """The tags that place a GeoTIFF on the earth; empty for any other TIFF."""
    with tifffile.TiffFile(_stream(source)) as file:
        return [(t.code, t.dtype, t.count, t.value, True) for t in file.pages.first.tags if t.code in _GEO_TAGS]


def encode(pixels: NDArray[Any], placed_as: Path | bytes | None = None, **options: Any) -> bytes:
    """A TIFF, with the georeferencing of the TIFF `placed_as`."""
    content = io.BytesIO()
    tags = geo_tags(placed_as) if placed_as else []
    photometric = "rgb" if pixels.ndim == 3 else None
    tifffile.imwrite(
        content, pixels, photometric=photometric, compression="zlib", extratags=tags, metadata=None, **options
    )
    return content.getvalue()
