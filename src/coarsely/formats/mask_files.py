"""The values in a mask file, before anything is made of them."""

from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from coarsely.core import tiff
from coarsely.core.errors import CoarselyError, decoding
from coarsely.core.files import read_text
from coarsely.core.images import deep_colour_png, first_bytes, open_images, open_picture, upright
from coarsely.core.limits import MAX_PIXELS, check_size
from coarsely.formats.documents import check_bytes

Values = NDArray[np.integer]

GREY = 0x010101


@dataclass(frozen=True)
class Raw:
    values: Values
    """Palette indices, grey levels, or colours as 0xRRGGBB."""
    palette: NDArray[np.int32] | None = None
    is_colour: bool = False

    def colours(self) -> Values:
        if self.palette is not None:
            return self.palette[self.values]
        return self.values if self.is_colour else self.values.astype(np.int32) * GREY


@dataclass(frozen=True)
class MaskFile:
    path: Path
    page: int = 0
    orientation: int = 1

    @property
    def is_lossy(self) -> bool:
        return first_bytes(self.path).startswith(b"\xff\xd8")

    def palette(self) -> bytes | None:
        """From the header alone."""
        if self.path.suffix.lower() != ".png":
            return None
        with decoding(self.path, "a mask"), open_picture(self.path, self.path) as picture:
            return bytes(picture.palette.palette) if picture.mode == "P" and picture.palette else None

    def raw(self) -> Raw:
        with decoding(self.path, "a mask"):
            pixels, palette = self._pixels()
            return _plain(upright(pixels, self.orientation), palette, self.path)

    def _pixels(self) -> tuple[np.ndarray, np.ndarray | None]:
        suffix = self.path.suffix.lower()
        if suffix == ".txt":
            check_bytes(self.path, MAX_PIXELS)
            lines = read_text(self.path).replace(",", " ").replace(";", " ").split("\n")
            if not any(map(str.strip, lines)):
                raise ValueError("it is empty")
            return np.loadtxt(lines, np.float32, ndmin=2), None
        if suffix == ".npy":
            array = np.load(self.path, "r").squeeze()
            check_size(self.path, len(array), array.size // len(array))
            return np.array(array), None
        if tiff.is_tiff(first_bytes(self.path)):
            return tiff.read_page(self.path, self.page, None, values=True), tiff.palette(self.path, self.page)
        with open_picture(self.path, self.path) as picture:
            if (deep := deep_colour_png(self.path)) is not None:
                return deep, None
            if picture.mode == "P":
                return np.asarray(picture), np.array(picture.getpalette() or [0, 0, 0]).reshape(-1, 3)
            return np.asarray(picture.convert("RGBA") if picture.mode in ("LA", "PA", "CMYK") else picture), None


def mask_files(path: Path) -> list[MaskFile]:
    """One for each page."""
    if path.suffix.lower() in (".txt", ".npy"):
        return [MaskFile(path)]
    return [MaskFile(path, page.page or 0, page.orientation) for page in open_images(path)]


def _plain(pixels: np.ndarray, palette: np.ndarray | None, path: Path) -> Raw:
    if pixels.ndim == 3 and pixels.shape[2] == 4:
        opaque = pixels[..., 3] >= 128
        # What is transparent is the background. Black ink on it shows in the alpha alone.
        pixels = pixels[..., :3] * opaque[..., None] if pixels[opaque, :3].any() or opaque.all() else opaque
    if pixels.ndim == 3 and pixels.shape[2] == 3:
        red, green, blue = pixels.transpose(2, 0, 1)
        if pixels.dtype == np.uint8 and not ((red == green) & (red == blue)).all():
            return Raw(_packed(pixels), is_colour=True)
        pixels = red  # SYNTHIA keeps the class in the first of three 16-bit channels.
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, nan=-1, neginf=-1).clip(-1, 1 << 30)
        if not (pixels == pixels.round()).all():
            raise CoarselyError(f"{path}: holds fractions, not classes. Save it with one whole number for each class.")
        pixels = pixels.astype(np.int32)
    if pixels.ndim != 2 or pixels.dtype.kind not in "bui":
        raise CoarselyError(f"{path}: has the shape {pixels.shape}, so it is no mask. Save one class for each pixel.")
    if pixels.dtype == bool:
        pixels = np.where(pixels, np.uint8(255), np.uint8(0))
    colours = None if palette is None else np.pad(_packed(palette), (0, max(0, 256 - len(palette))))
    return Raw(pixels, colours)


def _packed(rgb: np.ndarray) -> NDArray[np.int32]:
    return rgb[..., 0].astype(np.int32) << 16 | rgb[..., 1].astype(np.int32) << 8 | rgb[..., 2].astype(np.int32)


def distinct(values: Values) -> list[int]:
    flat = values.ravel()
    return np.unique(flat[np.r_[True, flat[1:] != flat[:-1]]]).tolist()


def looked_up(values: Values, table: dict[int, int], otherwise: int) -> NDArray[np.uint8]:
    if values.dtype == np.uint8:
        return cv2.LUT(np.ascontiguousarray(values), np.array([table.get(v, otherwise) for v in range(256)], np.uint8))
    flat = values.ravel()
    starts = np.flatnonzero(np.r_[True, flat[1:] != flat[:-1]])
    found, places = np.unique(flat[starts], return_inverse=True)
    results = np.array([table.get(value, otherwise) for value in found.tolist()], np.uint8)
    return results[places].repeat(np.diff(starts, append=flat.size)).reshape(values.shape)
