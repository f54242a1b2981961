"""The images that `predict` is asked about, each with a name of its own."""

from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from urllib.parse import unquote, urlsplit

from coarsely.core.classes import ClassSet
from coarsely.core.dataset import Dataset, Sample
from coarsely.core.download import download, is_url
from coarsely.core.errors import CoarselyError, collecting
from coarsely.core.files import PathLike, child
from coarsely.core.images import open_images, page_name
from coarsely.core.naming import distinct_names, safe_name
from coarsely.core.progress import log
from coarsely.formats.drawings import unlabelled
from coarsely.formats.options import Options
from coarsely.formats.pairing import images_and_masks
from coarsely.formats.tree import Tree


def gather(inputs: Sequence[PathLike], options: Options) -> Dataset:
    """Files, folders and URLs as one unlabelled dataset. An input that cannot be read is among its problems."""
    found: list[tuple[Sample, str]] = []
    problems: list[str] = []
    for given in dict.fromkeys(inputs):
        with collecting(problems):
            found += _samples(given, options, problems)
    names = distinct_names(
        [[s.name, f"{group}/{s.name}", f"{s.name}_{s.image.suffix.lstrip('.')}"] for s, group in found]
    )
    samples = tuple(Sample(name, sample.image) for (sample, _), name in zip(found, names, strict=True))
    roots = tuple(Path(given) for given in inputs if not is_url(given) and Path(given).is_dir())
    return Dataset(ClassSet(()), samples, "images", roots, tuple(problems))


def _samples(given: PathLike, options: Options, problems: list[str]) -> list[tuple[Sample, str]]:
    """Each image, with a folder name that can tell it from another of the same name."""
    if is_url(given):
        content = download(str(given))
        parts = urlsplit(str(given))
        stem, group = safe_name(PurePosixPath(unquote(parts.path)).stem), safe_name(parts.hostname or "")
        return [
            (Sample(page_name(stem, image), image), group) for image in open_images(content, str(given), options.bands)
        ]
    path = Path(given)
    if path.is_file() and path.suffix.lower() != ".zip":
        group = safe_name(path.resolve().parent.name)
        return [(Sample(page_name(path.stem, image), image), group) for image in open_images(path, bands=options.bands)]
    tree = Tree(path, options)
    if folder := child(tree.root, "images"):
        tree.claim(folder)
    images, masks = images_and_masks(tree)
    if not images:
        raise CoarselyError(f"{path}: holds no images.")
    if masks:
        log.warning("Passing over %d files in %s that are named as masks are.", len(masks), path)
    samples = unlabelled(tree, images)
    problems += tree.problems
    return [(sample, sample.split or safe_name(path.resolve().stem)) for sample in samples]
