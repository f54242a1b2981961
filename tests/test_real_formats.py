"""Exports of real tools, against the pixel counts that their own readers give."""

import json
import shutil

import pytest

import coarsely

# The key of the right counts, their tolerance, and whether undrawn pixels are ambiguous.
SAMPLES = {
    "labelme": ("labelme", "pixels", 0.03, True),
    "coco-roboflow": ("coco", "pixels_largest_area_first", 0.03, False),
    "coco-cvat": ("coco", "pixels", 0.001, False),
    "cvat-xml": ("cvat", "pixels_without_boxes", 0.03, True),
    "cvat-voc": ("voc", "pixels", 0, False),
    "label-studio-brush": ("label-studio", "pixels_alpha_ge_128", 0, True),
    "label-studio-polygon": ("label-studio", "pixels", 0.03, True),
    "yolo": ("yolo", "pixels", 0.03, False),
    "voc": ("voc", "pixels", 0, False),
    "roboflow-masks": ("roboflow-masks", "pixels", 0, False),
    "cityscapes-trainids": ("cityscapes", "pixels", 0, False),
    "synthia-labels": ("synthia", "pixels", 0, False),
    "synthia-rand": ("synthia", "pixels", 0, False),
    "stanford": ("stanford", "pixels", 0, False),
    "masks-0-255": ("masks", "pixels", 0, False),
}


@pytest.mark.parametrize("zipped", [False, True])
@pytest.mark.parametrize("name", SAMPLES)
def test_pixel_counts(shared, tmp_path, name, zipped):
    kind, key, tolerance, ambiguous = SAMPLES[name]
    expected = json.loads((shared / f"formats/{name}.expected.json").read_text())
    data = shutil.make_archive(tmp_path / "a", "zip", shared / "formats", name) if zipped else shared / "formats" / name
    summary = coarsely.inspect(data)
    assert (summary.format, summary.images, summary.usable) == (kind, expected["images"], True)
    counts = {label: count for label, count in summary.pixels.items() if count and label not in ("background", "line")}
    assert counts == pytest.approx(expected[key], rel=tolerance)
    assert any("--undrawn" in problem for problem in summary.problems) == ambiguous


@pytest.mark.parametrize("name", ["label-studio-brush", "label-studio-polygon"])
def test_lead_time_is_labelling_time(shared, name):
    expected = json.loads((shared / f"formats/{name}.expected.json").read_text())
    data = coarsely.read(shared / "formats" / name, undrawn="background")
    assert sum(sample.seconds for sample in data) == pytest.approx(expected["lead_time_total_s"])


@pytest.mark.parametrize("name", SAMPLES)
def test_each_trains(shared, name, brief):
    model = coarsely.train(shared / "formats" / name, undrawn="background" if SAMPLES[name][3] else None)
    first, *_, last = (loss for _, loss in model.card.history.training_loss)
    assert last < first


def test_copies_are_found(shared):
    assert len(coarsely.inspect(shared / "data/stanford/train").duplicates) == 3
    assert coarsely.inspect(shared / "formats/roboflow-masks").shared_between_splits
