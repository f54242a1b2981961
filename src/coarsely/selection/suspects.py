"""Labels that disagree with how the same things are labelled in other images."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coarsely.core.classes import ClassSet
from coarsely.selection.contents import WORDS, Contents

_LEAST_IMAGES = 3
_AGREEMENT = 0.75
_RARELY = 0.08
_LEAST_SHARE = 0.05


@dataclass(frozen=True)
class Suspect:
    image: str
    share: float
    """The percentage of its labelled area that is in doubt."""
    reason: str


def find_suspects(labelled: Sequence[Contents], classes: ClassSet) -> list[Suspect]:
    """Worst first. Each image is judged by the others alone, so nothing can have memorised its mistakes."""
    patches, images = np.zeros((WORDS, len(classes))), np.zeros(WORDS)
    for contents in labelled:
        patches += _table(contents, classes)
        images[np.unique(contents.labelled[:, 0])] += 1
    suspects = []
    for contents in labelled:
        own = _table(contents, classes)
        others = (patches - own) / (patches - own).sum(1, keepdims=True).clip(1)
        settled = (images > _LEAST_IMAGES) & (others.max(1) >= _AGREEMENT)
        swaps = (own * (others < _RARELY) * settled[:, None]).T @ np.eye(len(classes))[others.argmax(1)]
        if (share := swaps.sum() / max(own.sum(), 1)) >= _LEAST_SHARE:
            drawn, usual = (classes.names[value] for value in np.unravel_index(swaps.argmax(), swaps.shape))
            reason = f"{swaps.max() / own.sum():.0%} of its labels say {drawn} where other images say {usual}"
            suspects.append(Suspect(contents.sample.image.where, round(100 * float(share), 1), reason))
    return sorted(suspects, key=lambda suspect: -suspect.share)


def _table(contents: Contents, classes: ClassSet) -> np.ndarray:
    """Its labelled patches, by word and class."""
    table = np.zeros((WORDS, len(classes)))
    words, values, counts = contents.labelled.T
    table[words, values] = counts
    return table
