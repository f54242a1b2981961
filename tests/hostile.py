"""Datasets past a limit, or that point outside themselves. Each gives its path and a word of the expected message."""

import json
import struct
import zipfile
import zlib

from support import blank, write_json


def _labelme(root, text):
    blank(root / "a.png")
    (root / "a.json").write_text('{"imagePath": "a.png", "shapes": [{"label": "x", "points": ' + text + "}]}")
    return root


def _cvat(root, text):
    blank(root / "a.png")
    (root / "annotations.xml").write_text(text)
    return root


def _coco(root, segmentation, name="a.png"):
    blank(root / "a.png")
    annotation = {"image_id": 1, "category_id": 1, "segmentation": segmentation}
    fields = {
        "images": [{"id": 1, "file_name": name}],
        "categories": [{"id": 1, "name": "x"}],
        "annotations": [annotation],
    }
    return write_json(root / "coco.json", fields).parent


def pixels(root):
    content = bytearray(blank(root / "a.png").read_bytes())
    content[16:24] = struct.pack(">II", 60_000, 60_000)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    (root / "a.png").write_bytes(content)
    return root, "megapixels"


def vertices(root):
    return _labelme(root, "[" + "[1,2]," * 6_000_000 + "[3,4]]"), "vertices"


def flat_vertices(root):
    return _coco(root, [[1, 2] * 600_000]), "vertices"


def crossings(root):
    return _labelme(root, json.dumps([[50, n % 2 * 100] for n in range(200_000)])), "crossings"


def json_nesting(root):
    return _labelme(root, "[" * 500_000), "nested"


def xml_nesting(root):
    return _cvat(root, "<annotations>" + "<a>" * 1_000_000), "nested"


def yaml_nesting(root):
    blank(root / "images/a.png")
    (root / "images/a.txt").write_text("0 0.1 0.1 0.5 0.1 0.5 0.5")
    (root / "data.yaml").write_text("names: " + "[" * 50_000)
    return root, "nested"


def entities(root):
    return _cvat(root, '<!DOCTYPE a [<!ENTITY e "ha"><!ENTITY f "&e;&e;">]><annotations>&f;</annotations>'), "entities"


def run_lengths(root):
    return _coco(root, {"size": [100, 100], "counts": [5, 10**12]}), "run lengths"


def short_code(root):
    return _coco(root, {"size": [100, 100], "counts": "52"}), "run lengths"


def path_outside(root):
    blank(root / "secret.png")
    return _coco(root / "data", [[0, 0, 9, 0, 9, 9]], "../secret.png"), "not inside"


def zip_outside(root):
    with zipfile.ZipFile(root / "a.zip", "w") as archive:
        archive.writestr("../escaped.png", "x")
    return root / "a.zip", "outside"


def zip_bomb(root):
    with (
        zipfile.ZipFile(root / "a.zip", "w", zipfile.ZIP_BZIP2, compresslevel=1) as archive,
        archive.open("a.png", "w") as file,
    ):
        for _ in range(300):
            file.write(bytes(1 << 20))
    return root / "a.zip", "unpacks to"


def classes(root):
    blank(root / "a.png")
    shapes = [{"label": str(n), "points": [[0, 0], [9, 0], [9, 9]]} for n in range(300)]
    return write_json(root / "a.json", {"imagePath": "a.png", "shapes": shapes}).parent, "limit of 255"


CASES = [
    *(pixels, vertices, flat_vertices, crossings, json_nesting, xml_nesting, yaml_nesting, entities),
    *(run_lengths, short_code, path_outside, zip_outside, zip_bomb, classes),
]
