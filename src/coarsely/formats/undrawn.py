"""What the pixels that nobody drew on mean."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coarsely.core.classes import BACKGROUND, Mask
from coarsely.formats.options import Options, Undrawn
from coarsely.labels.geometry import measure
from coarsely.labels.shapes import Bitmap

_IMAGES_LOOKED_AT = 24
_SLIVER_SHARE = 0.001
# How far undrawn pixels may lie from a shape and still be a gap, as a share of the image's diagonal.
_THIN, _WIDE = 0.035, 0.12


@dataclass(frozen=True)
class View:
    undrawn: Bitmap
    labels: Callable[[], Mask]


@dataclass(frozen=True)
class Evidence:
    objects: bool
    """Whether the format defines undrawn pixels as background."""
    drawn: set[str]
    has_ignore: bool
    only_strokes: bool
    views: Sequence[Callable[[], View | None]]
    """One for each image that has an outline."""


def decide(evidence: Evidence, options: Options) -> Undrawn | None:
    """None if the user has to say."""
    if options.undrawn:
        return options.undrawn
    if not evidence.objects and BACKGROUND in evidence.drawn:
        return "unlabelled"
    views = (view for make in evidence.views if (view := make()))
    if evidence.views and all(view.undrawn.mean() <= _SLIVER_SHARE for view in views):
        return "background" if BACKGROUND in evidence.drawn else "unlabelled"
    if not (evidence.has_ignore or options.rough) and _looks_rough(evidence):
        return None
    return "background" if evidence.objects or len(evidence.drawn) <= 1 else None


def question(where: object, evidence: Evidence) -> str:
    seen = "These look like rough labels, with gaps" if _looks_rough(evidence) else "Parts of the images are undrawn"
    return (
        f"{where}: {seen}, and the files leave it ambiguous what that means. Pass --undrawn background if the shapes "
        "are objects on a backdrop, or --undrawn unlabelled if undrawn pixels may belong to any class."
    )


def _looks_rough(evidence: Evidence) -> bool:
    if evidence.only_strokes:
        return True
    some = evidence.views[:: max(1, len(evidence.views) // _IMAGES_LOOKED_AT)]
    votes = [_only_gaps(view) for make in some if (view := make()) and view.undrawn.any()]
    return 2 * sum(votes) >= max(len(votes), 1)


def _only_gaps(view: View) -> bool:
    """Thin gaps; or wider ones, where shapes of several classes reach the image's border but not each other."""
    step = max(1, max(view.undrawn.shape) // 512)
    undrawn = np.ascontiguousarray(view.undrawn[::step, ::step])
    if not 0 < undrawn.mean() < 0.7:
        return not undrawn.any()
    depth = np.percentile(cv2.distanceTransform(undrawn.view(np.uint8), cv2.DIST_L2, 3)[undrawn], 90)
    if depth <= _THIN * math.hypot(*undrawn.shape):
        return bool(undrawn.mean() < 0.5)
    border = np.r_[undrawn[0], undrawn[-1], undrawn[:, 0], undrawn[:, -1]]
    return (
        depth <= _WIDE * math.hypot(*undrawn.shape)
        and border.mean() < 0.6
        and measure(view.labels(), 255).quality != "fine"
    )
