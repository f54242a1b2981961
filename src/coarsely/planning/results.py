"""results.csv: a row for each mix that a study scored, and what the study had to work with."""

import math
import re
import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import fmean

from coarsely.core.classes import class_key
from coarsely.core.errors import CoarselyError, DatasetError, collecting, require_known_version
from coarsely.core.files import read_table, table_text
from coarsely.labels.notation import cell, read_quality
from coarsely.planning.mix import Mix

FORMAT_VERSION = 1
NAME = "results.csv"
_REQUIRED = ("delta", "coarse_images", "fine_images", "miou")
_MEASURED = ("miou_sd", "miou_error", "pixel_accuracy", "iterations", "train_seconds")
_CONTEXT = ("network", "scale", "settings", "minutes", "labels_had", "images_available", "data", "format_version")


@dataclass(frozen=True)
class Cell:
    mix: Mix
    miou: float
    miou_sd: float | None = None
    """Over seeds."""
    miou_error: float | None = None
    """How far other training and test images would move the score, as a standard deviation."""
    pixel_accuracy: float | None = None
    iterations: float | None = None
    train_seconds: float | None = None
    seeds: int = 1
    iou: dict[str, float | None] = field(default_factory=dict)


@dataclass(frozen=True)
class Results:
    cells: tuple[Cell, ...]
    had: Mix
    """The labels that the study started from."""
    available: int | None = None
    """How many images there are to train on, labelled or not."""
    network: str | None = None
    data: str | None = None
    scale: float | None = None
    """The working scale, where rougher labels than the study's would not lead training to it."""
    settings: tuple[str, ...] = ()
    """The study's other settings, each as NAME=VALUE."""
    minutes: float | None = None
    """For each trial."""

    def to_text(self) -> str:
        classes = list(self.cells[0].iou) if self.cells else []
        rows: list[list[object]] = [[*_REQUIRED, *_MEASURED, "seeds", *_CONTEXT, *(f"iou {name}" for name in classes)]]
        # As words, since a spreadsheet would take 8:40 for a time of day.
        had = " and ".join(f"{count} at {cell(quality)}" for quality, count in self.had.groups)
        recipe = self.network, cell(self.scale), " ".join(self.settings), cell(self.minutes)
        context = *recipe, had, self.available, self.data, FORMAT_VERSION
        for one in self.cells:
            measured = [cell(getattr(one, name)) for name in ("miou", *_MEASURED)]
            sizes = cell(one.mix.delta), one.mix.coarse, one.mix.fine
            rows.append([*sizes, *measured, one.seeds, *context, *map(cell, one.iou.values())])
        return table_text(rows)


def read_results(path: Path) -> Results:
    """A table with only the first four columns will do. Rows of one mix are averaged."""
    path = path / NAME if path.is_dir() else path
    if not path.is_file():
        raise CoarselyError(f"{path}: there is no such file. Name the results.csv that `coarsely study` wrote.")
    rows = read_table(path, "miou")
    if missing := [name for name in _REQUIRED if not any(name in row for _, row in rows)]:
        raise CoarselyError(f"{path}: has no values under {', '.join(missing)}. It needs {', '.join(_REQUIRED)}.")
    numbers = _Numbers("," if any("," in row.get("miou", "") for _, row in rows) else ".")
    first, where = rows[0][1], f"{path}, line {rows[0][0]}"
    require_known_version(path, numbers.read(first, "format_version", where) or 0, FORMAT_VERSION)
    repeats: dict[Mix, list[Cell]] = {}
    problems: list[str] = []
    for line, row in rows:
        with collecting(problems):
            one = _cell(row, numbers, f"{path}, line {line}")
            repeats.setdefault(one.mix, []).append(one)
    if problems:
        raise DatasetError(problems)
    cells = tuple(replace(same[0], miou=fmean(one.miou for one in same)) for same in repeats.values())
    if max(one.miou for one in cells) <= 1:
        raise CoarselyError(f"{path}: its scores are all 1 or less. Give them as percentages, such as 85.3.")
    had = re.sub(r"(\d+) at (\S+)", r"\2:\1", class_key(first.get("labels_had", ""))).replace(" and ", ",")
    return Results(
        cells,
        Mix.parse(had, f"{where}, labels_had") if had else _least_had(cells),
        numbers.count(first, "images_available", where) or None,
        class_key(unicodedata.normalize("NFKC", first.get("network", ""))).strip(".") or None,
        first.get("data") or None,
        numbers.read(first, "scale", where),
        tuple(class_key(first.get("settings", "")).split()),
        numbers.read(first, "minutes", where),
    )


@dataclass(frozen=True)
class _Numbers:
    point: str
    """The decimal mark of the scores. The other mark can then only separate thousands."""

    def read(self, row: dict[str, str], name: str, where: str) -> float | None:
        text = row.get(name, "").removesuffix("%").strip()
        if re.fullmatch(rf"[1-9]\d{{0,2}}([^\d{self.point}eE]\d{{3}})+([{self.point}]\d+)?", text):
            text = re.sub(rf"[^\d{self.point}]", "", text)
        if text and not re.fullmatch(r"\d*[.,]?\d+([eE][+-]?\d{1,2})?", text):
            raise CoarselyError(f"{where}: its {name}, {row[name]!r}, is not a plain number. Correct it.")
        return float(text.replace(",", ".")) if text else None

    def count(self, row: dict[str, str], name: str, where: str) -> int:
        value = self.read(row, name, where) or 0
        if value != math.floor(value) or re.fullmatch(rf"[1-9]\d{{0,2}}[{self.point}]\d{{3}}", row.get(name, "")):
            raise CoarselyError(f"{where}: its {name}, {row[name]!r}, is not plainly a count. Write it as 12000.")
        return int(value)


def _cell(row: dict[str, str], numbers: _Numbers, where: str) -> Cell:
    delta, miou = read_quality(row.get("delta", ""), where), numbers.read(row, "miou", where)
    coarse, fine = (numbers.count(row, name, where) for name in ("coarse_images", "fine_images"))
    if miou is None or miou > 100:
        raise CoarselyError(f"{where}: its miou must lie between 0 and 100. Correct or remove the line.")
    if not coarse + fine or (coarse and delta in (None, "fine")):
        raise CoarselyError(f"{where}: needs fine images, or coarse ones and their delta. Correct or remove the line.")
    error, seconds = (numbers.read(row, name, where) for name in ("miou_error", "train_seconds"))
    return Cell(Mix.of([(delta, coarse), ("fine", fine)]), miou, miou_error=error, train_seconds=seconds)


def _least_had(cells: tuple[Cell, ...]) -> Mix:
    """The fewest labels from which these cells could have been made."""
    fine, largest = max(one.mix.fine for one in cells), max(one.mix.coarse for one in cells)
    finest = Mix.of(group for one in cells for group in one.mix.rough).rough[:1]
    return Mix.of([("fine", fine), *((quality, max(0, largest - fine)) for quality, _ in finest)])
