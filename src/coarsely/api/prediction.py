"""`predict`."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from pathlib import Path

from coarsely.api.inputs import Inputs, gather
from coarsely.core.atomic import new_folder, require_free, require_outside, write_file
from coarsely.core.classes import ClassSet, Mask
from coarsely.core.dataset import Dataset, Sample
from coarsely.core.errors import CoarselyError, DatasetError, collecting, decoding
from coarsely.core.fanout import Workers, fan_out
from coarsely.core.files import PathLike
from coarsely.core.images import Rgb, encode
from coarsely.core.portable import portable
from coarsely.core.progress import log, track
from coarsely.formats.mask_files import MaskFile
from coarsely.formats.options import Options
from coarsely.formats.table import writer
from coarsely.inference import outputs
from coarsely.inference.batching import Done, batches, predict_all, run_batch
from coarsely.inference.loading import load
from coarsely.inference.segmenter import Segmenter
from coarsely.report.pictures import overlay

_BATCHES_SENT_AT_ONCE = 256


def predict(
    model: Segmenter | PathLike,
    *inputs: PathLike,
    out: PathLike,
    overlays: bool = False,
    to: str | None = None,
    bands: tuple[int, ...] | None = None,
    ray: str | None = None,
) -> list[Path]:
    """Write OUT/masks/NAME.png for every image in the given files, folders, videos and URLs, and return those paths.

    What the same model has already done there for the same image is not done again. `to` names a format in which to
    write them as pre-labels too, with copies of the images, in OUT/FORMAT. An input that cannot be read does not stop
    the others: its error is raised at the end.
    """
    folder, given = Path(out), gather(inputs, Options(bands=bands))
    require_outside(folder, given.images.roots)
    if to:
        writer(to)
        require_free(folder / to)
        if given.videos:
            raise CoarselyError("--to takes images, not videos. Save the frames that you want to label as images.")
    problems, written = list(given.images.problems), {}
    if given.images or given.videos:
        model = load(model)
        outputs.prepare(folder, given.images, given.videos, model.classes)
        written = _write_all(model, given, folder, overlays, ray, problems)
        if to and written:
            samples = (replace(s, labels=partial(_stored, written[s.name])) for s in given.images if s.name in written)
            with new_folder(folder / to) as staged:
                writer(to)(Dataset(model.classes, tuple(samples)), staged, True)
            log.info("Wrote pre-labels to %s.", folder / to)
    if problems:
        raise DatasetError(problems)
    return [*(written.pop(sample.name) for sample in given.images), *(written[name] for name in sorted(written))]


def _write_all(
    model: Segmenter, given: Inputs, folder: Path, overlays: bool, ray: str | None, problems: list[str]
) -> dict[str, Path]:
    written, fresh = dict[str, Path](), 0

    def pending() -> Iterator[Sample]:
        for sample in track(given.stream(problems), "Predicting", given.count):
            if outputs.is_current(folder, sample, model.fingerprint, overlay=overlays):
                written[sample.name] = outputs.mask_path(folder, sample)
            else:
                yield sample

    finish = partial(_files, model.classes, model.fingerprint, overlays)
    for done in (
        _on_cluster(model, pending(), finish, ray, problems)
        if ray
        else predict_all(model, pending(), given.count, given.largest, finish)
    ):
        problems += done.problems
        if done.result is not None:
            for name, content in done.result.items():
                write_file(folder / name, content)
            written[done.sample.name], fresh = outputs.mask_path(folder, done.sample), fresh + 1
    kept = f", and kept {len(written) - fresh} that were done already" * (fresh < len(written))
    log.info("Wrote %d masks to %s%s.", fresh, folder / "masks", kept)
    return written


def _files(classes: ClassSet, model: str, overlays: bool, sample: Sample, image: Rgb, mask: Mask) -> dict[Path, bytes]:
    picture = encode(overlay(image, mask, classes), "JPEG", quality=90) if overlays else None
    return outputs.files(sample, mask, classes, model, picture)


def _on_cluster(
    model: Segmenter, samples: Iterator[Sample], finish: "partial[dict[Path, bytes]]", ray: str, problems: list[str]
) -> Iterator[Done[dict[Path, bytes]]]:
    def pack(batch: list[Sample]) -> list[Sample]:
        packed = []
        for sample in batch:
            with collecting(problems), decoding(sample.image.where, "an image"):
                packed.append(portable(sample))
        return packed

    waiting, work = batches(model, samples), partial(run_batch, model, finish)
    while some := list(islice(waiting, _BATCHES_SENT_AT_ONCE)):
        for _, results in fan_out(work, some, "", Workers(ray=ray), pack=pack):
            yield from results


def _stored(path: Path) -> Mask:
    return MaskFile(path).raw().values.astype("uint8")
