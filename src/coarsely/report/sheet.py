"""A contact sheet of overlays."""

import io
import math
from collections.abc import Iterable
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from coarsely.core.classes import ClassSet, Mask
from coarsely.core.errors import decoding
from coarsely.core.images import Rgb, open_picture, resize
from coarsely.core.masks import resize_mask
from coarsely.report.pictures import overlay

_CELL, _LINE, _MARGIN, _COLUMNS, _LEGEND_WIDTH = 300, 22, 8, 4, 150
_SOFTWARE, _MARK = 305, "coarsely contact sheet"


def contact_sheet(cells: Iterable[tuple[str, Rgb, Mask | None]], classes: ClassSet, suffix: str) -> bytes:
    pictures = []
    for caption, image, mask in cells:
        height, width = (max(1, round(length * _CELL / max(image.shape[:2]))) for length in image.shape[:2])
        small = resize(image, (height, width))
        shown = small if mask is None else overlay(small, resize_mask(mask, (height, width)), classes)
        pictures.append((caption, Image.fromarray(shown)))
    across, down = _CELL + _MARGIN, max(picture.height for _, picture in pictures) + _LINE + _MARGIN
    width, per_line = _COLUMNS * across + _MARGIN, _COLUMNS * across // _LEGEND_WIDTH
    top = math.ceil(len(classes) / per_line) * _LINE + 2 * _MARGIN
    sheet = Image.new("RGB", (width, top + math.ceil(len(pictures) / _COLUMNS) * down), "white")
    draw, font = ImageDraw.Draw(sheet), ImageFont.load_default(14)
    for value, name in enumerate(classes.names):
        x, y = _MARGIN + value % per_line * _LEGEND_WIDTH, _MARGIN + value // per_line * _LINE
        draw.rectangle((x, y + 2, x + 13, y + 15), classes.hex_colour(value))
        draw.text((x + 19, y), name[:18], "black", font)
    for number, (caption, picture) in enumerate(pictures):
        x, y = _MARGIN + number % _COLUMNS * across, top + number // _COLUMNS * down
        sheet.paste(picture, (x, y))
        draw.text((x, y + picture.height + 2), caption[:36], "dimgrey", font)
    content, exif = io.BytesIO(), Image.Exif()
    exif[_SOFTWARE] = _MARK
    sheet.save(content, Image.registered_extensions()[suffix.lower()], exif=exif, quality=90)
    return content.getvalue()


def is_sheet(path: Path) -> bool:
    with decoding(path, "an earlier contact sheet"), open_picture(path, path) as picture:
        return picture.getexif().get(_SOFTWARE) == _MARK
