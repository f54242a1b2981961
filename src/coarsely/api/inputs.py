"""The images that `predict` is asked about, each with a name of its own."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from coarsely.core.classes import ClassSet
from coarsely.core.dataset import Dataset, Sample
from coarsely.core.download import download, is_url
from coarsely.core.errors import CoarselyError, collecting
from coarsely.core.files import PathLike
from coarsely.core.images import open_images, page_name
from coarsely.core.naming import distinct_names, safe_name
from coarsely.formats import own


def gather(inputs: Sequence[PathLike]) -> Dataset:
    """Files, folders and URLs as one unlabelled dataset. An input that cannot be read is among its problems."""
    found: list[tuple[Sample, str]] = []
    problems: list[str] = []
    for given in dict.fromkeys(inputs):
        with collecting(problems):
            found += _samples(given, problems)
    names = distinct_names(
        [[s.name, f"{group}/{s.name}", f"{s.name}_{s.image.suffix.lstrip('.')}"] for s, group in found]
    )
    samples = tuple(Sample(name, sample.image) for (sample, _), name in zip(found, names, strict=True))
    roots = tuple(Path(given) for given in inputs if not is_url(given) and Path(given).is_dir())
    return Dataset(ClassSet(()), samples, "images", roots, tuple(problems))


def _samples(given: PathLike, problems: list[str]) -> list[tuple[Sample, str]]:
    """Each image, with a folder name that can tell it from another of the same name."""
    if is_url(given):
        content = download(str(given))
        parts = urlsplit(str(given))
        stem, group = safe_name(PurePosixPath(unquote(parts.path)).stem), safe_name(parts.hostname or "")
        return [(Sample(page_name(stem, image), image), group) for image in open_images(content, str(given))]
    path = Path(given)
    if path.is_file():
        group = safe_name(path.resolve().parent.name)
        return [(Sample(page_name(path.stem, image), image), group) for image in open_images(path)]
    if not path.is_dir():
        raise CoarselyError(f"{path}: there is no such file or folder.")
    dataset = own.read(path)
    problems += dataset.problems
    if not dataset and not dataset.problems:
        raise CoarselyError(f"{path}: holds no images.")
    return [(replace(sample, labels=None), sample.split or safe_name(path.resolve().name)) for sample in dataset]
