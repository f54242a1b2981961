"""Commands that work on datasets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import coarsely
from coarsely.cli.options import DataArgument

OutArgument = Annotated[Path, Argument(metavar="OUT", help="A new or empty folder.")]


def coarsen(
    data: DataArgument,
    out: OutArgument,
    delta: Annotated[float, Option(help="Δ: how far an outline may lie from the true boundary, in pixels.")] = 8,
) -> None:
    """Simulate rough labels from exact ones."""
    coarsely.coarsen(data, delta, out=out)
