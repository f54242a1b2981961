"""Damage small datasets at random. Reading one may raise CoarselyError and nothing else, and must not hang.

The test suite runs a few rounds. For a long run: python tests/fuzzing.py SECONDS [PARSER...]
"""

import faulthandler
import json
import random
import re
import shutil
import sys
import tempfile
import time
import warnings
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from support import scenes

import coarsely

# Each parser's format, and the files that it reads.
PARSERS = {
    "coco": ("coco", "*.json"),
    "labelme": ("labelme", "*.json"),
    "label-studio": ("label-studio", "*.json"),
    "cvat": ("cvat", "*.xml"),
    "yolo": ("yolo", "*.[ty][xa][tm]*"),
    "tables": ("voc", "*.[tc][xs][tv]"),
    "masks": ("coarsely", "masks/*"),
    "zip": ("coarsely", "*.zip"),
}
VALUES = [
    None,
    True,
    -1,
    0,
    1e308,
    10**30,
    float("nan"),
    "",
    "x",
    "../a",
    "\ud800",
    "\0",
    [],
    [[]],
    [1, "a"],
    {},
    {"a": []},
]
TOKENS = [
    b"",
    b"-1",
    b"1e999",
    b"nan",
    b"99999999999",
    b"\xff",
    b"\0",
    b"\n",
    b",",
    b";",
    b":",
    b'"',
    b"<",
    b"[",
    b"0.5",
    b"255",
]


def seed_dataset(folder, parser):
    images, masks = zip(*scenes(2, size=(16, 36)), strict=True)
    source = coarsely.Dataset.from_arrays(images, masks, ("background", "disc", "box"))
    timed = [replace(s, quality=4, seconds=9, split="train") for s in source] if parser == "tables" else source.samples
    coarsely.convert(replace(source, samples=tuple(timed)), data := folder / "data", PARSERS[parser][0])
    if parser == "zip":
        return (archive := Path(shutil.make_archive(folder / "data", "zip", data))), [archive]
    if parser == "masks":
        (data / "classes.txt").unlink()
        (data / "masks/00001.png").unlink()
        np.savetxt(data / "masks/00001.txt", masks[1], "%d")
    if parser == "coco":
        fields = json.loads((path := data / "annotations/instances_default.json").read_text())
        for outline in ([[1, 1, 9, 1, 9, 9]], {"size": [16, 36], "counts": [500, 76]}, []):
            fields["annotations"].append(fields["annotations"][0] | {"segmentation": outline})
        path.write_text(json.dumps(fields))
    if parser == "cvat":
        more = '<polygon label="a" points="1,1;9,1;9,9"/><polyline label="a" points="1,1;5,5"/>'
        more += '<ellipse label="a" cx="5" cy="5" rx="3" ry="2" rotation="9"/>'
        more += '<box label="a" xtl="1" ytl="1" xbr="4" ybr="4"/>'
        path = data / "annotations.xml"
        path.write_text(path.read_text().replace("</image>", more + "</image>", 1))
    return data, sorted(data.rglob(PARSERS[parser][1]))


def changed_value(value, chance):
    if not isinstance(value, dict | list) or not value or chance.random() < 0.08:
        return chance.choice([*VALUES, chance.randrange(256)])
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    if chance.random() < 0.1:
        del value[key]
    else:
        value[key] = changed_value(value[key], chance)
    return value


def damaged(content, suffix, chance):
    if suffix == ".json" and chance.random() < 0.7:
        return json.dumps(changed_value(json.loads(content), chance)).encode()
    for _ in range(chance.randint(1, 3)):
        start, end = chance.choice([word.span() for word in re.finditer(rb"(?s)[\w.]+|.", content)] or [(0, 0)])
        middle = chance.choice(
            [*TOKENS, chance.randbytes(end - start), chance.randbytes(end - start), content[start:end] * 40]
        )
        content = content[:start] + middle + (content[end:] if chance.random() < 0.95 else b"")
    return content


def rounds(folder, parser):
    """Yields whether each damaged dataset was still usable."""
    data, files = seed_dataset(folder, parser)
    chance = random.Random(0)
    while True:
        path = chance.choice(files)
        original = path.read_bytes()
        path.write_bytes(damaged(original, path.suffix, chance))
        usable = False
        with suppress(coarsely.CoarselyError):
            usable = coarsely.inspect(data).usable
        path.write_bytes(original)
        yield usable


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name in sys.argv[2:] or PARSERS:
        start, outcomes = time.monotonic(), []
        for outcome in rounds(Path(tempfile.mkdtemp(prefix=f"fuzz-{name}-")), name):
            faulthandler.dump_traceback_later(30, exit=True)
            outcomes.append(outcome)
            if time.monotonic() - start > float(sys.argv[1]):
                break
        print(f"{name}: {len(outcomes)} rounds, {sum(outcomes)} still usable, no failure", flush=True)
