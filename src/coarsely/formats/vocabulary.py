"""What the names that people give to folders and files say about them."""

import re
import unicodedata
from functools import lru_cache
from typing import Literal, NamedTuple

from coarsely.core.dataset import Split

Role = Literal["images", "masks"]

_SPLITS: dict[str, Split] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "validate"), "val"),
    **dict.fromkeys(("test", "testing"), "test"),
}
_MASK_WORDS = (
    "masks?|labels?|labell?ed|labelids|annotations?|annots?|anns?|gts?|gtfine|gtcoarse|gttxt|ground ?truths?|"
    "segs?|segmaps?|segmentations?|segmented|targets?|trimaps?|manual[0-9]?"
)
_IMAGE_WORDS = "images?|imgs?|jpegimages|leftimg8bit|photos?|pictures?|frames?|rgb|inputs?|originals?|raw|volumes?|sat"
_FILLER = {"set", "data", "dir", "extra", "split", "class", "png", "jpg"}
_SPLIT_WORDS = "|".join(_SPLITS)
_GLUED = re.compile(f"^({_SPLIT_WORDS})({_MASK_WORDS}|{_IMAGE_WORDS}|set|data)$")
_SEPARATOR = "[-_. ]"
_MASK_AFFIX = re.compile(
    f"^(?:{_MASK_WORDS})(?:{_SEPARATOR}|(?=[0-9]))|(?:{_SEPARATOR}(?:{_MASK_WORDS}|l|m|color|colour)|mask)$"
)
_ANY_AFFIX = re.compile(f"(?<![a-z])(?:{_MASK_WORDS}|{_IMAGE_WORDS}|{_SPLIT_WORDS})(?![a-z])")


class Folder(NamedTuple):
    split: Split | None
    role: Role | None
    rest: str
    """What tells it from its siblings, once split and role are taken out."""


def fold(text: str) -> str:
    return unicodedata.normalize("NFC", text).casefold()


def _words(name: str) -> list[str]:
    name = re.sub("gt(Fine|Coarse)|leftImg8bit", lambda word: word[0].lower(), name)
    spaced = re.sub("(?<=[a-z])(?=[A-Z][a-z])", " ", name).casefold().replace("_", " ")
    words = re.findall(r"leftimg8bit|[^\W\d]+|\d+", re.sub("ground.truth", "groundtruth", spaced))
    return [part for word in words for part in _GLUED.sub(r"\1 \2", word).split()]


def split_named(name: str) -> Split | None:
    """The split that a name such as instances_val2017 mentions."""
    found = {_SPLITS[word] for word in _words(name) if word in _SPLITS}
    return found.pop() if len(found) == 1 else None


@lru_cache(maxsize=4096)
def folder_named(name: str) -> Folder:
    words = _words(name)
    masks, images = ([word for word in words if re.fullmatch(kind, word)] for kind in (_MASK_WORDS, _IMAGE_WORDS))
    rest = [word for word in words if word not in (*masks, *images, *_SPLITS, *_FILLER)]
    if images:  # Beside a word for images, these only name the task, as in segmentation_images.
        masks = [word for word in masks if not re.fullmatch("seg|segmentation|labell?ed", word)]
    role: Role | None = "masks" if masks else "images" if images else None
    if role:
        return Folder(split_named(name), role, "_".join(rest))
    if (split := split_named(name)) and all(re.fullmatch("20[0-9][0-9]", word) for word in rest):
        return Folder(split, None, "")
    return Folder(None, None, "" if name == "default" else name)  # CVAT's name for no split at all.


def without_mask_affix(stem: str) -> str:
    """`a_mask` and `mask_a` as `a`, in lower case."""
    return _MASK_AFFIX.sub("", fold(stem), count=1)


def bare_stem(stem: str) -> str:
    """`img_01` and `01_mask` as `01`."""
    return re.sub(f"{_SEPARATOR}+", "_", _ANY_AFFIX.sub("", without_mask_affix(stem))).strip("_")
