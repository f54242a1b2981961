"""The labels of a folder, and the only code that writes to its coarsely-edits/."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import numpy as np

from coarsely.core.atomic import write_file
from coarsely.core.classes import UNLABELLED, ClassSet, Mask
from coarsely.core.dataset import Dataset, Quality
from coarsely.core.errors import CoarselyError
from coarsely.core.files import table_text
from coarsely.core.images import ImageFile, digest, open_picture
from coarsely.core.masks import mask_png
from coarsely.core.tiff import is_tiff
from coarsely.formats import edits, labels_csv
from coarsely.formats.options import Options
from coarsely.formats.tree import EDITS
from coarsely.labels.geometry import measure
from coarsely.labels.notation import cell

_UNDO_STEPS, _UNDO_IMAGES = 100, 30
_UNCHECKED_DELTA = 4.0
"""Labels that touch may be accepted predictions, so only their owner can call them fine."""


class Conflict(CoarselyError):
    """The labels are no longer those that the edit was made on."""


@dataclass(frozen=True)
class Labels:
    mask: Mask
    revision: str
    quality: Quality | None


@dataclass
class _History:
    back: list[tuple[bytes, Quality | None]] = field(default_factory=list)
    forward: list[tuple[bytes, Quality | None]] = field(default_factory=list)


class LabelFolder:
    """Images are known by their numbers. test/ is not among them."""

    def __init__(self, root: Path, dataset: Dataset, options: Options, claim: Callable[[], None]) -> None:
        """`claim` is called before every write."""
        self.root, self.edits, self._options, self._claim = root, edits.Edits(root / EDITS), options, claim
        self._own, self._records = list(self.edits.settings.classes), self.edits.records()
        self.classes = ClassSet.of([*self._own, *dataset.classes.names])
        self.samples = list(dataset.with_classes(self.classes).split("train", "val", None))
        self.fixed = set(dataset.classes.names) - set(self._own) if not dataset.labelled() else set(self.classes.names)
        """Classes that cannot be renamed, since the source or a model may know them by name."""
        self._lock, self._histories = threading.RLock(), OrderedDict[int, _History]()
        self._latest: tuple[int, Labels] | None = None

    @property
    def dataset(self) -> Dataset:
        return Dataset(self.classes, tuple(self.samples), roots=(self.root,))

    def labels(self, number: int) -> Labels:
        with self._lock:
            if not (self._latest and self._latest[0] == number):
                sample = self.samples[number]
                mask = sample.mask() if sample.labels else np.full(sample.image.size, UNLABELLED, np.uint8)
                if mask.shape != sample.image.size:
                    raise CoarselyError(f"{sample.image.where}: its mask has another size. Correct or remove that.")
                self._latest = number, Labels(mask, digest(mask), sample.quality)
            return self._latest[1]

    def can_step(self, number: int) -> tuple[bool, bool]:
        history = self._histories.get(number, _History())
        return bool(history.back), bool(history.forward)

    def edit(
        self,
        number: int,
        revision: str | None,
        change: Callable[[Mask], None],
        seconds: float = 0,
        quality: Quality | None = None,
        notes: dict[str, str] | None = None,
    ) -> tuple[Mask, Mask]:
        """Save a change to the labels at `revision`, and return the mask before and after it.

        Without a `quality`, fine labels stay fine, and others are judged by their gaps.
        """
        with self._lock:
            before = self._at(number, revision)
            change(mask := before.mask.copy())
            drawn_here = self.edits.key(self.samples[number]) in self._records
            was = before.quality or (
                None if drawn_here or _is_empty(before.mask) else self._judged(before.mask, "fine")
            )
            quality = quality or ("fine" if was == "fine" else self._judged(mask, _UNCHECKED_DELTA))
            self._save(number, mask, quality, seconds, notes)
            history = self._histories.setdefault(number, _History())
            history.back = [*history.back[1 - _UNDO_STEPS :], (mask_png(before.mask, self.classes), was)]
            history.forward.clear()
            self._histories.move_to_end(number)
            if len(self._histories) > _UNDO_IMAGES:
                self._histories.popitem(last=False)
            return before.mask, mask

    def step(self, number: int, revision: str, *, back: bool) -> tuple[Mask, Mask]:
        """Undo, or redo."""
        with self._lock:
            before, history = self._at(number, revision), self._histories.get(number, _History())
            source, target = (history.back, history.forward) if back else (history.forward, history.back)
            if not source:
                raise CoarselyError(f"There is nothing to {'undo' if back else 'redo'}.")
            mask = np.array(open_picture(source[-1][0], "an earlier mask"))
            self._save(number, mask, source[-1][1], 0)
            target.append((mask_png(before.mask, self.classes), before.quality))
            source.pop()
            return before.mask, mask

    def add_classes(self, names: Sequence[str], *, fixed: bool = False, save: bool = True) -> None:
        with self._lock:
            classes = ClassSet.of([*self.classes.names, *names])
            if save:
                self._save_classes(classes)
            self.classes = classes
            self.fixed |= {classes.names[classes.index(name)] for name in names if fixed}

    def rename_class(self, old: str, new: str) -> None:
        with self._lock:
            if old not in self.classes.names or old in self.fixed:
                raise CoarselyError(f"Only a class that was just added here can be renamed, and {old!r} was not.")
            classes = ClassSet(tuple(new.strip() if name == old else name for name in self.classes.names))
            self._save_classes(classes)
            self.classes = classes

    def adopt(self, image: ImageFile) -> int:
        """Add an image that came through the server, unless it was added before."""
        content = image.content()
        suffix = "tif" if is_tiff(content) else str(open_picture(content, image.where).format).lower()
        name = f"{hashlib.sha256(content).hexdigest()[:16]}.{suffix.replace('mpo', 'jpeg')}"
        with self._lock:
            path = self.edits.folder / "images" / name
            known = [number for number, s in enumerate(self.samples) if s.name == f"added/{path.stem}"]
            if not known:
                self._save_classes(self.classes)
                write_file(path, content, durable=True)
                self.samples.append(edits.added_sample(path))
            return known[0] if known else len(self.samples) - 1

    def _at(self, number: int, revision: str | None) -> Labels:
        labels = self.labels(number)
        if revision not in (None, labels.revision):
            raise Conflict("These labels were changed elsewhere, perhaps in another tab. Nothing was overwritten.")
        return labels

    def _judged(self, mask: Mask, touching: Quality) -> Quality:
        quality = measure(mask, len(self.classes)).quality
        return touching if quality == "fine" else quality

    def _save_classes(self, classes: ClassSet) -> None:
        self._claim()
        if list(classes.names) != self._own or not (self.edits.folder / edits.SETTINGS).exists():
            text = edits.Settings(classes=classes.names, **self._options.told).model_dump_json(indent=1)
            write_file(self.edits.folder / edits.SETTINGS, text.encode(), durable=True)
            self._own = list(classes.names)

    def _save(
        self, number: int, mask: Mask, quality: Quality | None, seconds: float, notes: dict[str, str] | None = None
    ) -> None:
        """The mask goes last and in one step, so a crash leaves the labels as they were or as they should be."""
        sample, empty = self.samples[number], _is_empty(mask)
        key, total = self.edits.key(sample), (sample.seconds or 0) + seconds
        if key.startswith("../"):
            raise CoarselyError(f"{sample.image.where}: lies outside {self.root}. Serve a folder that holds it.")
        self._save_classes(self.classes)
        records = self._records | {key: (None if empty else quality, total or None)}
        rows: list[list[object]] = [[name, *map(cell, record)] for name, record in records.items()]
        table = table_text([["image", "quality", "seconds"], *rows])
        write_file(self.edits.folder / labels_csv.NAME, table.encode(), durable=True)
        notes = {**(notes or {}), edits.SAVED_NOTE: datetime.now(UTC).isoformat(timespec="microseconds")}
        path = self.edits.mask_path(key)
        write_file(
            path, mask_png(mask, self.classes, notes | ({edits.EMPTY_NOTE: "yes"} if empty else {})), durable=True
        )
        labels = None if empty else partial(edits.stored_mask, path)
        self.samples[number] = replace(sample, labels=labels, quality=records[key][0], seconds=records[key][1])
        self._records, self._latest = records, (number, Labels(mask, digest(mask), records[key][0]))


def _is_empty(mask: Mask) -> bool:
    return bool(mask.min() == UNLABELLED)
