"""Start-up time, and memory and disk on very large inputs, through the command line."""

import itertools
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from common import command, parser, tell, timed

import coarsely
from coarsely.core.images import Size, encode, resize
from coarsely.core.masks import mask_png, resize_mask
from coarsely.training.tuning import PROFILES


def predict_huge(source: coarsely.Dataset, work: Path) -> None:
    """A mosaic of photos, which is the costly case: it goes through at full resolution."""
    photos = itertools.cycle([resize(sample.image.pixels(), (250, 313)) for sample in source])
    cv2.imwrite(
        str(work / "huge.jpg"), np.vstack([np.hstack([next(photos) for _ in range(32)]) for _ in range(40)])[..., ::-1]
    )
    usage = command("predict", "outdoor", work / "huge.jpg", "--out", work / "out", "--overlays")
    tell(f"Predict 100 megapixels ({usage.seconds:.0f} s)", usage.memory_gb, "GB", most=3)


def train_many(source: coarsely.Dataset, work: Path, count: int, size: Size) -> None:
    """Every pair of image and mask is distinct, but they are links to a few files, crossed, to spare the disk."""
    samples = source.samples[: int(count**0.5) + 1]
    for folder in ("data/images", "data/masks", "out"):
        (work / folder).mkdir(parents=True)
    (work / "data/classes.txt").write_text(source.classes.listing)
    for sample in samples:
        (work / f"{sample.name}.jpg").write_bytes(encode(resize(sample.image.pixels(), size), "JPEG", quality=90))
        (work / f"{sample.name}.png").write_bytes(mask_png(resize_mask(sample.mask(), size), source.classes))
    for number, (image, mask) in zip(range(count), itertools.product(samples, samples), strict=False):
        (work / f"data/images/{number}.jpg").hardlink_to(work / f"{image.name}.jpg")
        (work / f"data/masks/{number}.png").hardlink_to(work / f"{mask.name}.png")
    usage = command("train", work / "data", "--out", work / "out/model", watch=work / "out")
    tell(f"Train on {count} images of {size[1]}×{size[0]} ({usage.seconds:.0f} s)", usage.memory_gb, "GB", most=3)
    tell(
        "  on disk at the peak, with the checkpoint",
        usage.disk_gb,
        "GB",
        most=PROFILES["default"].disk_cap / 1e9 + 0.02,
    )
    tell("  left beside the model", len(list((work / "out").iterdir())) - 1, "files", most=0)


def main() -> None:
    options = parser(__doc__, ("help", "huge", "small", "large")).parse_args()
    source = coarsely.read(options.data / "stanford/train")
    for part in options.only:
        with tempfile.TemporaryDirectory() as work:
            if part == "help":
                line = [sys.executable, "-m", "coarsely", "--help"]
                runs = [timed(partial(subprocess.run, line, capture_output=True, check=True))[1] for _ in range(9)]
                tell("coarsely --help", float(np.median(runs)), "s", most=0.3)
            elif part == "huge":
                predict_huge(source, Path(work))
            else:
                train_many(source, Path(work), *{"small": (5000, (240, 320)), "large": (3000, (3000, 4000))}[part])


if __name__ == "__main__":
    main()
