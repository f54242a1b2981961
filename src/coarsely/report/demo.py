"""The page that `demo` writes."""

from dataclasses import dataclass

from coarsely.core.classes import Mask
from coarsely.core.dataset import Dataset
from coarsely.metrics.scores import Scores
from coarsely.report.pages import page
from coarsely.report.pictures import views

_SHOWN = 4


@dataclass(frozen=True)
class Arm:
    """One way to spend the labelling time, and what came of it."""

    name: str
    labels: Dataset
    predictions: list[Mask]
    scores: Scores


def demo_page(fine: Arm, rough: Arm, test: Dataset, delta: float) -> str:
    classes = test.classes
    drawn = [[views(s.image.pixels(), s.mask(), classes) for s in arm.labels.samples[:_SHOWN]] for arm in (fine, rough)]
    results = [
        [views(sample.image.pixels(), mask, classes) for mask in (sample.mask(), *predicted)]
        for sample, *predicted in zip(test.samples[:_SHOWN], fine.predictions, rough.predictions, strict=False)
    ]
    return page("demo.html", classes, fine=fine, rough=rough, drawn=drawn, results=results, delta=delta)
