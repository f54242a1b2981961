"""The page that `evaluate` writes."""

from collections.abc import Iterable
from dataclasses import dataclass

from coarsely.core.classes import Mask
from coarsely.core.images import Rgb
from coarsely.metrics.scores import Scores
from coarsely.report.pages import page
from coarsely.report.pictures import views


@dataclass(frozen=True)
class Example:
    caption: str
    image: Rgb
    predicted: Mask
    truth: Mask


def evaluation_page(scores: Scores, worst: Iterable[Example]) -> str:
    classes = scores.classes
    examples = [(e.caption, views(e.image, e.predicted, classes), views(e.image, e.truth, classes)) for e in worst]
    shares = 100 * scores.confusion / scores.confusion.sum(1, keepdims=True).clip(1)
    return page("evaluation.html", classes, scores=scores, shares=shares.tolist(), examples=examples)
