"""Copy the trials of benchmarks/paper.py to docs/rerun/, draw their figures there, and print their tables."""

import shutil
import sys
from pathlib import Path
from statistics import fmean
from urllib.request import urlopen

from coarsely.core.files import read_table
from coarsely.labels.notation import read_quality
from coarsely.planning import timings
from coarsely.planning.mix import Mix
from coarsely.report import plots
from coarsely.studies.page import paper_table

DOCS = Path(__file__).parent.parent / "docs" / "rerun"


def points(trials: Path, column: str) -> list[plots.Point]:
    seeds: dict[Mix, list[float]] = {}
    for _, row in read_table(trials, "miou"):
        rough = read_quality(row.get("delta", ""), str(trials)), int(row["coarse_images"])
        seeds.setdefault(Mix.of([rough, ("fine", int(row["fine_images"]))]), []).append(float(row[column]))
    return [plots.Point(mix, fmean(values), values) for mix, values in seeds.items()]


def save(name: str, figure: str) -> None:
    with urlopen(figure) as content:
        (DOCS / f"{name}.svg").write_bytes(content.read())


if __name__ == "__main__":
    DOCS.mkdir(exist_ok=True)
    costs = timings.read_timings(Path(shutil.copy(Path(sys.argv[1], "fusionnet", timings.NAME), DOCS)))
    for trials in sorted(Path(sys.argv[1]).glob("*/trials.csv")):
        network = trials.parent.name
        shutil.copy(trials, DOCS / f"{network}.csv")
        vehicle, mean = points(trials, "iou_vehicle"), points(trials, "miou")
        save(network, plots.against_hours(vehicle, costs, f"vehicle IoU of {network}"))
        if network == "fusionnet":  # The others' steps are set beforehand.
            iterations = plots.against_size(points(trials, "iterations"), f"iterations of {network}")
            save(f"{network}-iterations", iterations)
        (_, *sizes), *rows = paper_table(vehicle)
        header = ["images", f"vehicle IoU: {sizes[0]}", *sizes[1:], f"mIoU: {sizes[0]}", *sizes[1:]]
        rows = [[*first, *second[1:]] for first, second in zip(rows, paper_table(mean)[1:], strict=True)]
        print(network, *(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n")
