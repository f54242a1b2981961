"""Reading COCO against Datumaro and supervision, and refusing hostile input."""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from common import python, tell, timed

from coarsely.core.images import encode

SIZE = 480, 640


def make_coco(root: Path, images: int) -> None:
    """As COCO 2017 is on average: 80 classes, and 7 objects an image, of 24 vertices and of all sizes."""
    random, annotations = np.random.default_rng(0), []
    (root / "images").mkdir(parents=True)
    photo = encode(np.zeros((*SIZE, 3), np.uint8), "JPEG")
    for image in range(images):
        (root / f"images/{image}.jpg").write_bytes(photo)
        for _ in range(random.integers(1, 14)):
            angles, radius = np.sort(random.uniform(0, 2 * np.pi, 24)), 8 * 25 ** random.random()
            ring = np.c_[np.cos(angles), np.sin(angles)] * radius * random.uniform(0.6, 1, (24, 1))
            ring = (ring + random.random(2) * SIZE[::-1]).clip(0, SIZE[::-1]).round(2)
            box = [*ring.min(0).tolist(), *np.ptp(ring, axis=0).tolist()]
            ids = {"id": len(annotations) + 1, "image_id": image, "category_id": int(random.integers(1, 81))}
            annotations.append(
                ids | {"segmentation": [ring.ravel().tolist()], "bbox": box, "area": 2 * radius**2, "iscrowd": 0}
            )
    fields = {
        "images": [{"id": n, "file_name": f"{n}.jpg", "height": SIZE[0], "width": SIZE[1]} for n in range(images)],
        "categories": [{"id": n, "name": f"class {n}", "supercategory": ""} for n in range(1, 81)],
        "annotations": annotations,
    }
    (root / "annotations").mkdir()
    (root / "annotations/instances_default.json").write_text(json.dumps(fields))


def read_with(reader: str, root: Path) -> None:
    """Make every image's mask, and write down the seconds that this took after the imports."""
    document = root / "annotations/instances_default.json"
    if reader == "json":
        import coarsely.api.data

        _, seconds = timed(lambda: json.loads(document.read_bytes()))
    elif reader == "coarsely":
        import coarsely.api.data

        _, seconds = timed(lambda: [sample.mask()[0, 0] for sample in coarsely.read(root)])
    elif reader == "supervision":
        import supervision

        start = time.perf_counter()
        for found in supervision.DetectionDataset.from_coco(
            str(root / "images"), str(document), True
        ).annotations.values():
            mask = np.zeros(SIZE, np.uint8)
            for value, bitmap in zip(found.class_id, found.mask, strict=True):
                np.copyto(mask, np.uint8(value + 1), where=bitmap)
        seconds = time.perf_counter() - start
    else:
        import datumaro

        start = time.perf_counter()
        for item in datumaro.Dataset.import_from(str(root), "coco_instances").transform("polygons_to_masks"):
            mask = np.zeros(SIZE, np.uint8, order="F")
            for shape in item.annotations:
                if shape.type == datumaro.AnnotationType.mask:
                    np.copyto(mask, np.uint8(shape.label + 1), where=shape.image.view(bool))
        seconds = time.perf_counter() - start
    (root.parent / "seconds").write_text(str(seconds))


def measured(reader: str, root: Path) -> tuple[float, float]:
    usage = python(__file__, "--read", reader, root)
    seconds = float((root.parent / "seconds").read_text())
    print(f"{reader}, {root.name} images: {seconds:.1f} s, {usage.memory_gb:.2f} GB", flush=True)
    return seconds, usage.memory_gb


def coco(work: Path) -> None:
    for count in (5000, 50_000):
        make_coco(work / str(count), count)
    peer = min(measured(reader, work / "5000")[0] for reader in ("supervision", "datumaro"))
    tell("5,000 COCO images, against the faster peer", peer / measured("coarsely", work / "5000")[0], "times", least=2)
    beyond = measured("coarsely", work / "50000")[1] - measured("json", work / "50000")[1]
    tell("50,000 images: memory beyond the parsed JSON", beyond, "GB")


def refusals(work: Path) -> None:
    sys.path.append(str(Path(__file__).parent.parent / "tests"))
    from hostile import CASES

    for case in CASES:
        (root := work / case.__name__).mkdir()
        data, cause = case(root)
        start = time.perf_counter()
        done = subprocess.run(
            [sys.executable, "-m", "coarsely", "convert", data, work / "out"],
            capture_output=True,
            text=True,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9)),
        )
        if done.returncode != 1 or cause not in done.stderr.replace(str(root), "") or "Traceback" in done.stderr:
            sys.exit(f"{case.__name__} was not refused properly: {done.stderr}")
        tell(f"Refuse {case.__name__} under a 1 GB cap", time.perf_counter() - start, "s", most=2)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=("coco", "refusals"), default=("coco", "refusals"))
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.read:
        read_with(options.read[0], Path(options.read[1]))
    else:
        for part in options.only:
            with tempfile.TemporaryDirectory() as folder:
                {"coco": coco, "refusals": refusals}[part](Path(folder))
