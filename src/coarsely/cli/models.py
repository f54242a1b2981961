"""Commands that make and use models."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import coarsely
from coarsely.cli.options import DataArgument, Json, ModelArgument, Seed, Weights, print_json
from coarsely.cli.reading import Bands, Rough, Undrawn, ask_and_open, band_numbers, keywords
from coarsely.cli.tables import print_table


def train(
    data: Annotated[list[Path], Argument(metavar="DATA...", help="Datasets with fine, rough or missing labels.")],
    out: Annotated[Path, Option(metavar="MODEL", help="The folder to save the model in.")],
    seed: Seed = 0,
    undrawn: Undrawn = None,
    rough: Rough = 0,
    bands: Bands = None,
    weights: Weights = None,
) -> None:
    """Learn a model from labelled images."""
    reading = keywords(undrawn, rough, bands)
    coarsely.train([ask_and_open(path, reading, ("val", "test")) for path in data], out=out, seed=seed)
    print(f"Saved the model in {out}")


def evaluate(
    model: ModelArgument,
    data: DataArgument,
    report: Annotated[Path | None, Option(metavar="PAGE.html", help="Write a page with the worst images.")] = None,
    as_json: Json = False,
    undrawn: Undrawn = None,
    rough: Rough = 0,
    bands: Bands = None,
    weights: Weights = None,
) -> None:
    """Score a model against labels."""
    from coarsely.metrics.scores import shown

    scores = coarsely.evaluate(model, ask_and_open(data, keywords(undrawn, rough, bands)), report=report)
    if as_json:
        return print_json(scores.to_json())
    iou, boundary = scores.iou, scores.boundary_iou
    print_table([("class", "IoU", "boundary IoU"), *((name, shown(iou[name]), shown(boundary[name])) for name in iou)])
    print(f"\nmIoU {scores.miou:.1f}, pixel accuracy {scores.pixel_accuracy:.1f}", end=", ")
    print(f"boundary IoU {shown(scores.boundary_miou)}")
    print(*scores.notes, sep="\n")


def predict(
    model: ModelArgument,
    inputs: Annotated[list[str], Argument(metavar="INPUT...", help="Image files, folders or URLs.")],
    out: Annotated[Path, Option(metavar="DIR", help="Masks go to DIR/masks/NAME.png.")] = Path("predictions"),
    overlays: Annotated[bool, Option("--overlays", help="Also write DIR/overlays/NAME.jpg.")] = False,
    to: Annotated[str | None, Option(metavar="FORMAT", help="Also write DIR/FORMAT/, for a labelling tool.")] = None,
    bands: Bands = None,
    weights: Weights = None,
) -> None:
    """Label images with a model."""
    coarsely.predict(model, *inputs, out=out, overlays=overlays, to=to, bands=band_numbers(bands))
