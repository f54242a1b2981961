import tempfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import blobby_masks, by_name, scenes, write_own

import coarsely
from coarsely.formats import brush
from coarsely.labels import shapes
from coarsely.labels.tracing import trace

FORMATS = ["coarsely", "coco", "yolo", "labelme", "cvat", "label-studio", "voc"]
NAME_SETS = [("background", "no", "a: <b> & 'c'", "héllo"), ("sky", "tree", "#road", "7")]


def noise(seed):
    return np.random.default_rng(seed).choice(np.array([0, 1, 2, 255], np.uint8), (9, 11))


@pytest.mark.parametrize("to", FORMATS)
@settings(max_examples=20)
@given(st.lists(blobby_masks() | st.integers(0, 99).map(noise), min_size=1, max_size=3), st.sampled_from(NAME_SETS))
def test_masks_come_back_exactly(to, masks, names):
    masks = [*masks, np.zeros((3, 4), np.uint8), None]
    images = [np.zeros((2, 2) if mask is None else mask.shape, np.uint8) for mask in masks]
    source = coarsely.Dataset.from_arrays(images, masks, names)
    with tempfile.TemporaryDirectory() as folder:
        coarsely.convert(source, Path(folder) / "out", to)
        back = coarsely.read(Path(folder) / "out")
        assert (back.format, back.classes.names) == (to, names)
        assert by_name(back) == by_name(source)


@pytest.mark.parametrize("to", FORMATS)
def test_splits_qualities_and_timings_are_kept(tmp_path, to):
    images, masks = zip(*scenes(4), strict=True)
    source = coarsely.Dataset.from_arrays(images, masks, ("ground", "disc", "box"))
    details = [("a", "train", 8, 30), ("sub/a", "train", "fine", 9.5), ("b", "val", None, None), ("c", "test", 4, None)]
    keys = "name", "split", "quality", "seconds"
    samples = [replace(s, **dict(zip(keys, row, strict=True))) for s, row in zip(source, details, strict=True)]
    coarsely.convert(replace(source, samples=tuple(samples)), tmp_path / "out", to)
    assert {tuple(getattr(s, key) for key in keys) for s in coarsely.read(tmp_path / "out")} == set(details)


@given(blobby_masks())
def test_editable_outlines_stay_within_a_pixel(mask):
    back = np.full_like(mask, 99)
    for value, ring in trace(mask, exact=False):
        patch = shapes.polygon(ring, mask.shape)
        back[patch.box][patch.bitmap] = value
    inside = cv2.morphologyEx(mask, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    assert (back[inside] == mask[inside]).all()


@given(blobby_masks())
def test_brush_codes(mask):
    patch, back = brush.decode(brush.encode(mask == 1), mask.shape), np.zeros(mask.shape, bool)
    back[patch.box] = patch.bitmap
    assert (back == (mask == 1)).all()


def test_classes_are_merged_renamed_and_dropped_by_name(tmp_path):
    ((_, mask),) = pairs = scenes(1)
    data = write_own(tmp_path / "in", pairs)
    coarsely.convert(data, tmp_path / "out", rename={"DISC": "thing", "box": "Thing"}, drop=["ground"])
    back = coarsely.read(tmp_path / "out")
    assert back.classes.names == ("thing",)
    assert (back.samples[0].mask() == np.where(mask > 0, 0, 255)).all()
    with pytest.raises(coarsely.CoarselyError, match="no class 'cat'"):
        coarsely.convert(data, tmp_path / "other", drop=["cat"])
