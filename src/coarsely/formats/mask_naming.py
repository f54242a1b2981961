"""Which class each value or colour of a dataset's masks stands for."""

from itertools import pairwise

from coarsely.core.classes import BACKGROUND, IGNORE, UNLABELLED, ClassSet, class_key
from coarsely.core.errors import CoarselyError
from coarsely.formats.legends import Legend, packed
from coarsely.formats.mask_encoding import Encoding
from coarsely.formats.mask_files import GREY

_LARGEST_INDEX = 200


def voc_palette() -> list[int]:
    """Pascal VOC's colours: the bits of the index are dealt to red, green and blue, from the top down."""
    return [
        packed(sum((index >> (3 * bit + part) & 1) << (7 - bit) for bit in range(3)) for part in range(3))
        for index in range(256)
    ]


def name_keys(encoding: Encoding, legend: Legend, *, void_255: bool) -> dict[int, str]:
    """A key that is left out names no class. `void_255` is for formats that define 255 as unlabelled."""
    keys = sorted({key for its in encoding.keys.values() for key in its if key >= 0})
    if encoding.keys_are_colours:
        return _name_colours(keys, encoding, legend, void_255)
    if legend.by_colour and not encoding.indexed and all(key * GREY in legend.by_colour for key in keys):
        return {key: legend.by_colour[key * GREY] for key in keys}
    if keys == [0, 1, 255] and not void_255 and not encoding.indexed:
        _require_one_convention(encoding)
    if not legend.by_value:
        names = {key: str(key) for key in keys} | ({0: BACKGROUND} if void_255 else {})
        void = _top_is_void(keys) or (UNLABELLED in keys and (encoding.indexed or (void_255 and keys != [0, 255])))
        return names | ({keys[-1]: IGNORE} if void else {})
    listed = list(legend.by_value.values())
    listed = [BACKGROUND, *listed] if len(listed) == 1 and 0 in legend.by_value else listed
    if not encoding.indexed and keys and keys[-1] not in legend.by_value and _are_levels(keys, len(listed)):
        return dict(zip(keys, listed, strict=True))
    return {UNLABELLED: IGNORE, 65535: IGNORE} | legend.by_value


def _require_one_convention(encoding: Encoding) -> None:
    ones, tops = ([file for file, keys in encoding.keys.items() if key in keys] for key in (1, 255))
    if not set(ones) & set(tops):
        raise CoarselyError(
            f"{ones[0].path} holds 0 and 1, but {tops[0].path} holds 0 and 255, which could be the same class or "
            "unlabelled pixels. Save all the masks with the same values."
        )


def _top_is_void(keys: list[int]) -> bool:
    """255 beside 0, 1, 2 is a void id. Beside 0, or 0 and 128, it is a class."""
    return len(keys) > 2 and keys[-1] in (255, 65535) and keys[-2] < min(_LARGEST_INDEX, 8 * len(keys) + 16)


def _are_levels(keys: list[int], classes: int) -> bool:
    """Whether the keys are one grey level for each class, as 0 and 255 are for two."""
    if len(keys) != classes:
        return False
    steps = [second - first for first, second in pairwise(keys)]
    return keys == [0, 1] or (keys[0] == 0 and 8 <= min(steps) >= max(steps) - 2)


def _name_colours(keys: list[int], encoding: Encoding, legend: Legend, void_255: bool) -> dict[int, str]:
    voc = voc_palette()
    if legend.by_colour:
        return {voc[UNLABELLED]: IGNORE} | legend.by_colour
    if not legend.by_value and not void_255:
        return {key: f"#{key:06x}" for key in keys}
    by_value = {UNLABELLED: IGNORE} | (legend.by_value or {0: BACKGROUND} | {n: str(n) for n in range(1, UNLABELLED)})
    ours = [packed(rgb) for rgb in ClassSet.of(n for n in legend.by_value.values() if class_key(n) != IGNORE).palette]
    for palette in (ours, voc, encoding.usual_palette):
        names = {colour: by_value[index] for index, colour in reversed(list(enumerate(palette))) if index in by_value}
        if names.keys() >= set(keys):
            return {key: names[key] for key in keys}
    return {} if legend.by_value else {key: f"#{key:06x}" for key in keys}
