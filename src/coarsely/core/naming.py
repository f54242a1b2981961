"""Output names that never collide, even on file systems that ignore case."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def distinct_names(choices: Sequence[Sequence[str]]) -> list[str]:
    """One name for each item: the first of its choices that no other item wants, or else a numbered one."""
    wanted = Counter(folded for options in choices for folded in set(map(_folded, options)))
    names = [next((name for name in options if wanted[_folded(name)] == 1), None) for options in choices]
    numbers: Counter[str] = Counter()
    result = []
    for options, name in zip(choices, names, strict=True):
        while name is None:
            numbers[_folded(options[0])] += 1
            numbered = f"{options[0]}-{numbers[_folded(options[0])]}"
            name = None if wanted[_folded(numbered)] else numbered
        result.append(name)
    return result


def safe_name(text: str) -> str:
    """`text` as one file name that is neither hidden nor a path."""
    return re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", text).strip(" .")[:120] or "image"
