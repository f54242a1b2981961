"""What is written, as each format's own reader sees it."""

import json
from xml.etree import ElementTree

import numpy as np
import pytest
import supervision
from cvat_sdk.masks import decode_mask
from label_studio_sdk.converter.brush import decode_rle
from label_studio_sdk.label_interface import LabelInterface
from pycocotools.coco import COCO
from support import CLASSES, by_name, pixels_of, save, scenes, write_own

import coarsely

IMAGE, MASK = scenes(1, seed=3)[0]
MASK[:20, :20], MASK[5:15, 5:15] = 2, 255
NAMES = {0: "ground", 1: "disc", 2: "box", 255: "__ignore__"}


@pytest.fixture
def exported(tmp_path):
    def export(to):
        coarsely.convert(write_own(tmp_path / "in", [(IMAGE, MASK)]), tmp_path / "out", to)
        return tmp_path / "out"

    return export


def agreement(regions):
    """The least IoU of any class."""
    joined = {name: np.zeros(MASK.shape, bool) for name in NAMES.values()}
    for name, bitmap in regions:
        joined[name] |= bitmap.astype(bool)
    return min((joined[n] & (value == MASK)).sum() / (joined[n] | (value == MASK)).sum() for value, n in NAMES.items())


def test_coco(exported):
    coco = COCO(exported("coco") / "annotations/instances_default.json")
    assert agreement((coco.cats[a["category_id"]]["name"], coco.annToMask(a)) for a in coco.anns.values()) == 1


def test_cvat(exported):
    regions = []
    for mask in ElementTree.parse(exported("cvat") / "annotations.xml").iter("mask"):
        left, top, width, height = (int(mask.get(key)) for key in ("left", "top", "width", "height"))
        code = [*map(int, mask.get("rle").split(",")), left, top, left + width - 1, top + height - 1]
        regions.append((mask.get("label"), decode_mask(code, image_width=128, image_height=96)))
    assert agreement(regions) == 1


def test_label_studio(exported):
    out = exported("label-studio")
    (task,) = json.loads((out / "tasks.json").read_text())
    interface = LabelInterface((out / "label_config.xml").read_text())
    assert all(map(interface.validate_region, task["annotations"][0]["result"]))
    values = [result["value"] for result in task["annotations"][0]["result"]]
    assert agreement((v["brushlabels"][0], decode_rle(v["rle"]).reshape(96, 128, 4)[..., 3]) for v in values) == 1


def test_yolo(exported):
    out = exported("yolo")
    data = supervision.DetectionDataset.from_yolo(
        str(out / "images"), str(out / "labels"), str(out / "data.yaml"), True
    )
    ((_, _, found),) = data
    assert agreement((data.classes[n], mask) for n, mask in zip(found.class_id, found.mask, strict=True)) > 0.75


def test_labelme(exported):
    label_file = pytest.importorskip("labelme._label_file", reason="LabelMe, which needs Qt, is not installed")
    from labelme.utils import shape_to_mask

    loaded = label_file.LabelFile(str(exported("labelme") / "000.json"))
    assert agreement((s["label"], shape_to_mask(MASK.shape, s["points"])) for s in loaded.shapes) > 0.75


@pytest.mark.parametrize("to", ["voc", "cvat"])
def test_as_cvats_importer_reads_them(exported, to):
    datumaro = pytest.importorskip("datumaro", reason="Datumaro is not installed")
    data = datumaro.Dataset.import_from(str(exported(to)), {"voc": "voc_segmentation"}.get(to, to))
    names = data.categories()[datumaro.AnnotationType.label]
    assert agreement((names[mask.label].name, mask.image) for item in data for mask in item.annotations) == 1


@pytest.mark.parametrize("to", ["coco", "yolo", "labelme", "cvat", "voc"])
def test_pre_labels_read_back_as_the_prediction(toy_model, tmp_path, to):
    photo = save(tmp_path / "photo.png", IMAGE)
    (mask,) = coarsely.predict(toy_model, photo, out=tmp_path / "out", to=to)
    back = coarsely.read(tmp_path / "out" / to)
    assert back.classes.names == CLASSES
    assert (back.samples[0].mask() == pixels_of(mask)).mean() > 0.98
    with pytest.raises(coarsely.CoarselyError, match="nothing is overwritten"):
        coarsely.predict(toy_model, photo, out=tmp_path / "out", to=to)


def test_label_studio_pre_labels_are_predictions_and_no_labels(toy_model, tmp_path):
    coarsely.predict(toy_model, save(tmp_path / "photo.png", IMAGE), out=tmp_path / "out", to="label-studio")
    (task,) = json.loads((tmp_path / "out/label-studio/tasks.json").read_text())
    assert LabelInterface((tmp_path / "out/label-studio/label_config.xml").read_text()).validate_prediction(
        task["predictions"][0]
    )
    assert by_name(coarsely.read(tmp_path / "out/label-studio")) == {"photo": None}
