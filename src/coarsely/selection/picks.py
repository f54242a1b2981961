"""The images that add most to what is labelled already."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coarsely.selection.contents import WORDS, Contents

_ENOUGH = 0.01
"""The share of one image after which more of the same word or class teaches less and less."""
_COMMONNESS = 0.25
_CLASS_WEIGHT = 0.5


@dataclass(frozen=True)
class Pick:
    image: str
    reason: str


def choose(
    candidates: Sequence[Contents],
    labelled: Sequence[Contents],
    families: Sequence[int],
    count: int,
    classes: Sequence[str],
) -> list[Pick]:
    """Greedily, so that each pick adds to the earlier ones. No two are of one family of look-alikes.

    With a model, words count for more where it is unsure, and its classes count like words.
    """
    rows = np.array([_row(contents) for contents in candidates])
    have = np.sum([np.zeros(rows.shape[1]), *map(_row, labelled)], 0)
    usual = rows.mean(0)
    weights = _as_shares(usual[:WORDS] ** _COMMONNESS)
    doubts = np.array([contents.doubt for contents in candidates if contents.doubt is not None])
    if classes:
        weights = _as_shares(weights * (0.02 + doubts.mean(0) / usual[:WORDS].clip(1e-9)))
        weights = np.r_[weights, np.full(len(classes), _CLASS_WEIGHT / len(classes))]
    picks, free = list[Pick](), np.ones(len(candidates), bool)
    family = np.array(families)
    while len(picks) < count and free.any():
        gains = np.log1p(rows / (have + _ENOUGH)) * weights
        best = int(np.where(free, gains.sum(1), -1).argmax())
        reasons = [_novelty(rows[best, :WORDS], have[:WORDS], usual[:WORDS])]
        if classes:
            if (ratio := doubts[best].sum() / max(doubts.sum(1).mean(), 1e-9)) > 1.2:
                reasons.append(f"the model is {ratio:.1f} times as unsure of it as usual")
            rarest = int(gains[best, WORDS:].argmax())
            if usual[WORDS + rarest] < 0.5 / len(classes):
                reasons.append(f"{rows[best, WORDS + rarest]:.0%} of it looks like {classes[rarest]}, which is rare")
        picks.append(Pick(candidates[best].sample.image.where, "; ".join(reasons)))
        have += rows[best]
        free &= family != family[best]
    return picks


def _row(contents: Contents) -> np.ndarray:
    return contents.words if contents.predicted is None else np.r_[contents.words, contents.predicted]


def _as_shares(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum()


def _novelty(words: np.ndarray, have: np.ndarray, usual: np.ndarray) -> str:
    new = usual[(words >= _ENOUGH / 2) & (have < _ENOUGH / 2)].sum()
    if new >= 0.005:
        return f"it shows things that make up {new:.0%} of the set, and that no label or earlier pick covers"
    scarce = words[have <= np.median(have[usual > 0])].sum()
    return f"{scarce:.0%} of it shows things that labels and earlier picks cover least"
