"""From the shapes that a tool saved to a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from coarsely.core.classes import BACKGROUND, IGNORE, UNLABELLED, ClassSet, Mask, class_key, is_background
from coarsely.core.dataset import Dataset, Quality, Sample, Split
from coarsely.core.errors import CoarselyError, collecting, decoding, located
from coarsely.core.images import ImageFile, Size, page_name, upright
from coarsely.core.limits import check_size
from coarsely.core.masks import resize_mask
from coarsely.formats import undrawn
from coarsely.formats.frames import turn_needed
from coarsely.formats.tree import Tree
from coarsely.labels.shapes import Bitmap, Shape, stroke


@dataclass(slots=True)
class Drawing:
    """What was drawn on one image. With no shapes, its tool marked it as done."""

    document: Path
    image: Path | ImageFile
    shapes: list[Shape] = field(default_factory=list)
    size: Size | None = None
    """As the annotation records it."""
    split: Split | None = None
    seconds: float | None = None
    scales: bool = False
    """Whether it also fits a resized copy of its image."""


@dataclass(frozen=True, slots=True)
class _Canvas:
    """A drawing that has been checked against its image."""

    drawing: Drawing
    image: ImageFile
    size: Size
    turn: int
    by_area: bool

    def paint(self, classes: ClassSet, rest: int, rough: float = 0) -> Mask:
        mask = np.full(self.size, rest, np.uint8)
        with decoding(self.drawing.document, f"the labels of {self.image.where}"):
            outlines = [shape for shape in self.drawing.shapes if not shape.is_box]
            if rest != UNLABELLED:
                if rough and outlines:
                    distance = cv2.distanceTransform((~self.covered(outlines)).view(np.uint8), cv2.DIST_L2, 0)
                    mask[distance <= rough] = UNLABELLED
                if boxes := [shape for shape in self.drawing.shapes if shape.is_box]:
                    mask[self.covered(boxes)] = UNLABELLED
            for shape in self._largest_first(outlines) if self.by_area else outlines:
                patch = shape.draw(shape.data, self.size)
                np.copyto(mask[patch.box], classes.index(_spelled(shape.name)), where=patch.bitmap)
        return resize_mask(upright(mask, self.turn), self.image.size)

    def _largest_first(self, shapes: list[Shape]) -> list[Shape]:
        """By the stated areas, unless they are missing or mere placeholders."""
        if len({shape.name for shape in shapes}) < 2:
            return shapes
        if len({shape.area for shape in shapes}) > 1 and all(shape.area > 0 for shape in shapes):
            return sorted(shapes, key=lambda shape: -shape.area)
        return sorted(shapes, key=lambda shape: -np.count_nonzero(shape.draw(shape.data, self.size).bitmap))

    def covered(self, shapes: Sequence[Shape]) -> Bitmap:
        covered = np.zeros(self.size, bool)
        with decoding(self.drawing.document, f"the labels of {self.image.where}"):
            for shape in shapes:
                patch = shape.draw(shape.data, self.size)
                covered[patch.box] |= patch.bitmap
        return covered

    @property
    def only_strokes(self) -> bool:
        return {shape.draw for shape in self.drawing.shapes if not shape.is_box} == {stroke}


def _spelled(name: str) -> str:
    return BACKGROUND if is_background(name) else name


def assemble(
    tree: Tree, drawings: Sequence[Drawing], declared: Sequence[str] = (), *, objects: bool = False, tags: int = 0
) -> Dataset:
    """`objects` is for formats that list objects in no order, on a background: there the smaller shape wins."""
    canvases = _checked(tree, drawings, objects)
    shapes = [shape for canvas in canvases for shape in canvas.drawing.shapes]
    names = [_spelled(name) for name in dict.fromkeys([*declared, *(shape.name for shape in shapes)])]
    with located(tree.data):
        classes = ClassSet.of(name for name in names if class_key(name) != IGNORE)
    drawn = {class_key(_spelled(name)) for name in {shape.name for shape in shapes if not shape.is_box}} - {IGNORE}
    outlined = [canvas for canvas in canvases if any(not shape.is_box for shape in canvas.drawing.shapes)]
    evidence = undrawn.Evidence(
        objects=objects,
        drawn=drawn,
        has_ignore=IGNORE in map(class_key, names),
        only_strokes=bool(outlined) and all(canvas.only_strokes for canvas in outlined),
        views=[partial(_view, tree, canvas, classes) for canvas in outlined],
    )
    meaning = undrawn.decide(evidence, tree.options)
    empty_is_background = tree.options.undrawn != "unlabelled" or BACKGROUND in drawn
    on_background = [meaning == "background" if c.drawing.shapes else empty_is_background for c in canvases]
    if any(on_background) and classes.index(BACKGROUND) == UNLABELLED:
        classes = ClassSet((BACKGROUND, *classes.names))
    samples = []
    for canvas, backed in zip(canvases, on_background, strict=True):
        drawing, rough = canvas.drawing, tree.options.rough
        labels = partial(canvas.paint, classes, classes.index(BACKGROUND) if backed else UNLABELLED, rough)
        quality: Quality | None = float(rough) or ("strokes" if canvas.only_strokes and not backed else None)
        path = drawing.image if isinstance(drawing.image, Path) else drawing.document
        split = tree.place(path).split or drawing.split or tree.place(drawing.document).split
        samples.append(Sample(tree.name(path), canvas.image, labels, split, quality, drawing.seconds))
    used = {drawing.image for drawing in drawings if isinstance(drawing.image, Path)}
    samples += unlabelled(tree, [p for p in tree.pictures if p not in used and tree.place(p).role != "masks"])
    boxes = sum(shape.is_box for shape in shapes)
    if boxes or tags:
        tree.notes.append(f"{boxes} boxes and {tags} tags are not outlines, so they label no pixel.")
    question = undrawn.question(tree.data, evidence) if meaning is None else None
    return Dataset(classes, tuple(samples), question=question, not_outlines=(boxes, tags))


def unlabelled(tree: Tree, paths: Sequence[Path]) -> list[Sample]:
    samples = []
    for path in filter(tree.wanted, paths):
        with collecting(tree.problems):
            samples += [Sample(page_name(tree.name(path), i), i, None, tree.place(path).split) for i in tree.open(path)]
    return samples


def _view(tree: Tree, canvas: _Canvas, classes: ClassSet) -> undrawn.View | None:
    with collecting(tree.problems):
        return undrawn.View(~canvas.covered(canvas.drawing.shapes), partial(canvas.paint, classes, UNLABELLED))
    return None


def _checked(tree: Tree, drawings: Sequence[Drawing], by_area: bool) -> list[_Canvas]:
    canvases, owners = [], dict[Path, Drawing]()
    for drawing in drawings:
        with collecting(tree.problems):
            image = drawing.image
            if drawing.split in tree.options.skipped or (isinstance(image, Path) and not tree.wanted(image)):
                continue
            if isinstance(image, Path):
                if (owner := owners.setdefault(image, drawing)) is not drawing:
                    raise CoarselyError(
                        f"{image}: is labelled twice, by {owner.document} and {drawing.document}. Keep one."
                    )
                image, *more = tree.open(image)
                if more:
                    raise CoarselyError(f"{drawing.document}: does not say which page of {drawing.image} it labels.")
            size = drawing.size or image.size
            resized = drawing.scales and abs(size[0] * image.size[1] / (size[1] * image.size[0]) - 1) < 0.01
            turn = 1 if resized else turn_needed(size, image, drawing.document)
            canvases.append(_Canvas(drawing, image, size, turn, by_area))
    return canvases


def recorded_size(where: object, height: object, width: object) -> Size | None:
    """None where the annotation leaves it out."""
    size = round(float(str(height or 0))), round(float(str(width or 0)))
    if size == (0, 0):
        return None
    check_size(where, *size)
    return size
