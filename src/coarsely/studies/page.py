"""A study's report."""

from collections.abc import Callable, Sequence

import numpy as np

from coarsely.core.classes import ClassSet
from coarsely.labels.cost import CostModel, paper_share
from coarsely.labels.notation import quality_name
from coarsely.planning.mix import Mix
from coarsely.planning.results import Cell, Results
from coarsely.report import plots
from coarsely.report.pages import page
from coarsely.studies.findings import Finding
from coarsely.studies.tally import Run


def study_page(
    results: Results,
    runs: Sequence[Run],
    classes: ClassSet,
    costs: CostModel,
    findings: Sequence[Finding],
    notes: Sequence[str],
) -> str:
    def points(value: Callable[[Cell], float | None], each: Callable[[Run], float]) -> list[plots.Point]:
        return [
            plots.Point(one.mix, found, [v for run in runs if run.mix == one.mix and np.isfinite(v := each(run))])
            for one in results.cells
            if (found := value(one)) is not None
        ]

    def of_class(position: int, name: str) -> dict[str, object] | None:
        scores = points(lambda one: one.iou[name], lambda run: run.iou[position])
        figure = scores and plots.against_hours(scores, costs, "IoU", small=True)
        return {"name": name, "figure": figure, "table": paper_table(scores)} if scores else None

    overall = points(lambda one: one.miou, lambda run: run.miou)
    return page(
        "study.html",
        classes,
        network=results.network,
        trials=len(runs),
        notes=notes,
        findings=findings,
        table=paper_table(overall),
        figure=plots.against_hours(overall, costs, "mIoU"),
        per_class=list(filter(None, map(of_class, range(len(classes)), classes.names))),
        seconds=plots.seconds_for_each(overall, costs),
        iterations=plots.against_size(points(lambda one: one.iterations, lambda run: run.iterations), "iterations"),
        training=plots.against_size(points(lambda one: one.train_seconds, lambda run: run.seconds), "seconds"),
    )


def paper_table(points: Sequence[plots.Point]) -> list[list[str]]:
    """A column for each size, and a row for each quality and number of fine labels added, as in the paper."""

    def row(mix: Mix) -> tuple[int, float, str]:
        quality, added = mix.delta or "fine", mix.fine if mix.rough else 0
        return added, -paper_share(quality), quality_name(quality) + (f" + {added:,} fine" if added else "")

    shown = {
        (row(p.mix), p.mix.coarse or p.mix.fine): f"{p.value:.1f}"
        + (f" ± {np.std(p.seeds, ddof=1):.1f}" if len(p.seeds) > 1 else "")
        for p in points
    }
    rows, sizes = sorted({name for name, _ in shown}), sorted({size for _, size in shown})
    return [["images", *(f"{size:,}" for size in sizes)]] + [
        [name[2], *(shown.get((name, size), "") for size in sizes)] for name in rows
    ]
