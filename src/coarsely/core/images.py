"""The one image loader. Pixels come upright, as a viewer shows them, at their own bit depth."""

import hashlib
import io
import logging
import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image

from coarsely.core import tiff
from coarsely.core.errors import CoarselyError, decoding
from coarsely.core.limits import MAX_PIXELS, check_size

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".jfif", ".png", ".tif", ".tiff", ".bmp", ".webp", ".gif", ".ppm", ".pgm", ".avif"}

Pixels = NDArray[Any]
"""Shape (height, width) or (height, width, 3), of any numeric type."""

Rgb = NDArray[np.uint8]
"""Shape (height, width, 3)."""

Size = tuple[int, int]
"""Height and width."""

_DECODERS = ("JPEG", "PNG", "TIFF", "BMP", "WEBP", "GIF", "PPM", "AVIF")
_PNG_DEPTH_BYTE = 24

if Image.MAX_IMAGE_PIXELS:
    Image.MAX_IMAGE_PIXELS = max(Image.MAX_IMAGE_PIXELS, MAX_PIXELS)
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # check_size gives the message.
logging.getLogger("tifffile").addHandler(logging.NullHandler())


def upright(pixels: Pixels, orientation: int) -> Pixels:
    """Apply an EXIF orientation."""
    turned = pixels.swapaxes(0, 1) if orientation >= 5 else pixels
    rows, columns = (-1 if orientation in (3, 4, 7, 8) else 1), (-1 if orientation in (2, 3, 6, 7) else 1)
    return np.ascontiguousarray(turned[::rows, ::columns])


def stored(seen: Pixels, orientation: int) -> Pixels:
    """Undo an EXIF orientation."""
    return upright(seen, {6: 8, 8: 6}.get(orientation, orientation))


def open_picture(source: Path | bytes, name: object) -> Image.Image:
    """Pillow's lazy view of a file, checked against the size limit before any pixel is decoded."""
    Image.init()
    try:
        stream = io.BytesIO(source) if isinstance(source, bytes) else source
        picture = Image.open(stream, formats=[kind for kind in _DECODERS if kind in Image.OPEN])
    except Image.DecompressionBombError as error:
        raise CoarselyError(f"{name}: is past the limit of {MAX_PIXELS // 10**6} megapixels. Cut it up.") from error
    except Image.UnidentifiedImageError as error:
        raise CoarselyError(f"{name}: is not an image, or is damaged. Replace or remove it.") from error
    check_size(name, picture.height, picture.width)
    return picture


def first_bytes(source: Path | bytes, count: int = 32) -> bytes:
    if isinstance(source, bytes):
        return source[:count]
    with source.open("rb") as file:
        return file.read(count)


def deep_colour_png(source: Path | bytes) -> Pixels | None:
    """The pixels of a 16-bit colour PNG, which Pillow would cut to 8 bits. None for any other file."""
    head = first_bytes(source)
    if not head.startswith(b"\x89PNG") or head[_PNG_DEPTH_BYTE] != 16 or head[_PNG_DEPTH_BYTE + 1] == 0:
        return None
    content = source if isinstance(source, bytes) else source.read_bytes()
    return cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_UNCHANGED)[..., 2::-1]


@dataclass(frozen=True)
class ImageFile:
    """One image in a file, or in the bytes of one."""

    source: Path | bytes = field(repr=False)
    where: str
    size: Size
    orientation: int = 1
    page: int | None = None
    """Its place in a TIFF stack; None where the file holds one image."""
    bands: tuple[int, ...] | None = None

    @property
    def is_whole_file(self) -> bool:
        """Whether a plain copy of its file would be read as this image."""
        return self.page is None and self.bands is None

    @property
    def suffix(self) -> str:
        """The extension that a copy of it gets."""
        return Path(self.where).suffix if self.is_whole_file else ".tif"

    def content(self) -> bytes:
        """A file that holds this image alone, without loss."""
        if not self.is_whole_file:
            return tiff.encode(self.pixels(), self.source)
        return self.source if isinstance(self.source, bytes) else self.source.read_bytes()

    def pixels(self, *, at_least: int | None = None) -> Pixels:
        """Decode. With `at_least`, the result may be shrunk as far as that many pixels a side, if it is faster."""
        with decoding(self.where, "an image"):
            if tiff.is_tiff(first_bytes(self.source)):
                return upright(tiff.read_page(self.source, self.page or 0, self.bands), self.orientation)
            with open_picture(self.source, self.where) as picture:
                decoded = deep_colour_png(self.source)
                if decoded is None:
                    if at_least:
                        picture.draft(None, (at_least, at_least))
                    plain = picture.mode in ("RGB", "L", "I", "F") or picture.mode.startswith("I;16")
                    decoded = np.asarray(picture if plain else picture.convert("RGBA").convert("RGB"))
            return upright(decoded, self.orientation)


@dataclass(frozen=True, eq=False)
class ImageArray:
    """One image in memory."""

    array: Pixels = field(repr=False)
    where: str = "the array"
    orientation: int = 1

    def __post_init__(self) -> None:
        shape = self.array.shape
        if self.array.dtype.kind not in "buif" or len(shape) not in (2, 3) or shape[2:] not in ((), (1,), (3,), (4,)):
            raise CoarselyError(
                f"{self.where}: an image holds numbers in the shape (height, width) or (height, width, 1, 3 or 4), "
                f"not {self.array.dtype} in the shape {shape}."
            )
        check_size(self.where, *self.size)

    @property
    def size(self) -> Size:
        return self.array.shape[0], self.array.shape[1]

    @property
    def suffix(self) -> str:
        return ".png" if self.array.dtype == np.uint8 else ".tif"

    def content(self) -> bytes:
        return encode(self.pixels(), "PNG") if self.suffix == ".png" else tiff.encode(self.pixels())

    def pixels(self, *, at_least: int | None = None) -> Pixels:
        bands = np.atleast_3d(self.array)
        return np.ascontiguousarray(bands[..., 0] if bands.shape[2] == 1 else bands[..., :3])


ImageSource = ImageFile | ImageArray


def open_images(source: Path | bytes, where: str = "", bands: tuple[int, ...] | None = None) -> list[ImageFile]:
    """The images of a file, from its header alone: one, or one for each page of a TIFF stack."""
    where = where or str(source)
    with decoding(where, "an image"):
        if tiff.is_tiff(first_bytes(source)):
            headers = tiff.page_headers(source, where, bands)
        else:
            with open_picture(source, where) as picture:
                # The base method reads only the header; PNG's own would decode every pixel to look behind them.
                orientation = Image.Image.getexif(picture).get(ExifTags.Base.Orientation, 1)
                headers = [(0, (picture.height, picture.width), orientation)]
    images = []
    for page, (height, width), orientation in headers:
        turn = int(orientation) if orientation in range(1, 9) else 1
        size = (width, height) if turn >= 5 else (height, width)
        if len(headers) == 1 and page == 0:
            return [ImageFile(source, where, size, turn, None, bands)]
        images.append(ImageFile(source, f"{where}, page {page + 1}", size, turn, page, bands))
    return images


def page_name(stem: str, image: ImageFile) -> str:
    return stem if image.page is None else f"{stem}_{image.page:04d}"


def digest(pixels: Pixels) -> str:
    """Identifies an image by its pixels, whatever its file is called and whatever else the file holds."""
    if pixels.ndim == 3 and all(_same_band(pixels, band) for band in (1, 2)):
        pixels = pixels[..., 0]
    hashed = hashlib.sha256(repr(pixels.shape).encode())
    hashed.update(np.ascontiguousarray(pixels).data)
    return hashed.hexdigest()[:24]


def _same_band(pixels: Pixels, band: int) -> bool:
    return all(np.array_equal(pixels[::step, :, 0], pixels[::step, :, band]) for step in (64, 1))


def resize(image: Pixels, size: Size) -> Pixels:
    if image.shape[:2] == size:
        return image
    shrinks = size[0] * size[1] < 0.8 * image.shape[0] * image.shape[1]
    return cv2.resize(image, size[::-1], interpolation=cv2.INTER_AREA if shrinks else cv2.INTER_LINEAR)


def encode(pixels: Pixels, kind: str, **options: Any) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, kind, **options)
    return content.getvalue()
