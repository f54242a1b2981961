"""Commands that work on datasets."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

import coarsely
from coarsely.cli.options import DataArgument, Json, print_json, sides
from coarsely.cli.reading import Bands, Rough, Undrawn, ask_and_open, keywords
from coarsely.cli.tables import print_table, printable

if TYPE_CHECKING:
    from coarsely.labels.summary import Summary


class Marks(StrEnum):
    strokes = "strokes"
    points = "points"


OutArgument = Annotated[Path, Argument(metavar="OUT", help="A new or empty folder.")]


def inspect(
    data: DataArgument,
    sheet: Annotated[Path | None, Option(metavar="SHEET.png", help="Write a contact sheet of overlays.")] = None,
    as_json: Json = False,
    undrawn: Undrawn = None,
    rough: Rough = 0,
    bands: Bands = None,
) -> None:
    """Show a dataset's format, classes, coverage and problems."""
    summary = coarsely.inspect(data, sheet=sheet, **keywords(undrawn, rough, bands))
    if as_json:
        print_json(summary.to_json())
    else:
        _print_summary(summary)
    raise Exit(0 if summary.usable else 1)


def _print_summary(summary: "Summary") -> None:
    print(f"Format: {summary.format}")
    splits = ", ".join(f"{split} {count}" for split, count in summary.splits.items())
    print(f"Images: {summary.images}{splits and f' ({splits})'}, {summary.labelled_images} labelled")
    if summary.cost:
        quality = ", ".join(f"{count} {kind}" for kind, count in summary.quality.items())
        print(f"Labels: {quality}{f'; the rough ones at about Δ={summary.delta:g}' if summary.delta else ''}")
        print(f"Coverage: {summary.coverage:.1f}% of the labelled images' pixels\nCost: {summary.cost}\n")
        rows = [
            (n, summary.class_images[n], f"{count:,}", summary.thickness[n] or "-")
            for n, count in summary.pixels.items()
        ]
        print_table([("class", "images", "pixels", "thickness"), *rows])
    for title, lines in (
        ("Identical images", [", ".join(group) for group in summary.duplicates]),
        ("Near-identical images", [f"{len(group)} like {group[0]}" for group in summary.near_duplicates]),
        ("Notes", summary.notes),
        ("Problems", summary.problems or ["none"]),
    ):
        if lines:
            print(f"\n{title}:", *(f"- {printable(line)}" for line in lines), sep="\n")


def convert(
    data: DataArgument,
    out: OutArgument,
    to: Annotated[
        str, Option(metavar="FORMAT", help="coco, yolo, labelme, cvat, label-studio, voc, or the own layout.")
    ] = "coarsely",
    rename: Annotated[list[str] | None, Option(metavar="OLD=NEW", help="Rename a class.")] = None,
    merge: Annotated[list[str] | None, Option(metavar="A,B=NEW", help="Join classes into one.")] = None,
    drop: Annotated[list[str] | None, Option(metavar="NAME", help="Leave a class's pixels unlabelled.")] = None,
    undrawn: Undrawn = None,
    rough: Rough = 0,
    bands: Bands = None,
) -> None:
    """Write a dataset in another format."""
    changes = dict(map(sides, rename or ()))
    changes |= {old: new for olds, new in map(sides, merge or ()) for old in olds.split(",")}
    coarsely.convert(ask_and_open(data, keywords(undrawn, rough, bands)), out, to, rename=changes, drop=drop or ())


def coarsen(
    data: DataArgument,
    out: OutArgument,
    delta: Annotated[float, Option(help="Δ: how far an outline may lie from the true boundary, in pixels.")] = 8,
    marks: Annotated[Marks | None, Option(help="Simulate these in place of outlines.")] = None,
    undrawn: Undrawn = None,
    rough: Rough = 0,
    bands: Bands = None,
) -> None:
    """Simulate rough labels from exact ones."""
    coarsely.coarsen(
        ask_and_open(data, keywords(undrawn, rough, bands)),
        delta,
        marks=None if marks is None else marks.value,
        out=out,
    )
