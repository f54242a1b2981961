import logging

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from support import blobby_masks, scenes, snapshot, write_own

import coarsely
from coarsely.labels.geometry import measure


@given(blobby_masks(), st.floats(0, 40))
def test_a_coarse_label_never_contradicts_the_truth(mask, delta):
    coarse = coarsely.coarsen(mask, delta)
    assert ((coarse == mask) | (coarse == 255)).all()


@given(blobby_masks(gaps=False), st.floats(1, 20))
def test_pixels_deeper_than_delta_keep_their_label(mask, delta):
    coarse = coarsely.coarsen(mask, delta)
    for value in np.unique(mask):
        deep = ndimage.distance_transform_edt(mask == value) > delta + 1.5
        assert (coarse[deep] == value).all()


def test_a_straight_boundary_loses_half_delta_on_each_side_and_the_border_nothing():
    mask = np.zeros((40, 60), np.uint8)
    mask[:, 30:] = 1
    assert (coarsely.coarsen(mask, 8) == np.array([0] * 26 + [255] * 8 + [1] * 26)).all()


def test_holes_stay_holes_and_outlines_are_simplified():
    mask = np.zeros((200, 200), np.uint8)
    cv2.circle(mask, (100, 100), 90, 1, -1)
    cv2.circle(mask, (100, 100), 25, 0, -1)
    coarse = coarsely.coarsen(mask, 16)
    assert [coarse[100, x] for x in (100, 125, 155)] == [0, 255, 1]
    eroded = ndimage.distance_transform_edt(mask == 1) > 8
    assert 0.75 < (coarse == 1).sum() / eroded.sum() < 0.98


@pytest.mark.parametrize("delta", [4, 8, 16])
def test_quality_is_estimated_from_the_gaps(delta):
    _, mask = scenes(1, size=(300, 400))[0]
    assert measure(mask, 3).quality == "fine"
    assert measure(coarsely.coarsen(mask, delta), 3).quality == pytest.approx(delta, rel=0.3)


def test_strokes_are_recognised():
    mask = np.full((200, 300), 255, np.uint8)
    mask[40:43, 20:200], mask[150:153, 50:250] = 0, 1
    assert measure(mask, 2).quality == "strokes"


def test_a_dataset_keeps_its_splits_and_unlabelled_images_and_an_exact_test_set(tmp_path, caplog):
    pairs = scenes(3)
    for _, mask in pairs:
        mask[2, 10:50] = 3
    classes = ("ground", "disc", "box", "wire")
    write_own(tmp_path / "in/train", [pairs[0], (pairs[1][0], None)], classes)
    write_own(tmp_path / "in/test", pairs[2:], classes)
    before = snapshot(tmp_path / "in")
    with caplog.at_level(logging.INFO, "coarsely"):
        coarsely.coarsen(tmp_path / "in", 6, out=tmp_path / "out")
    rough = coarsely.read(tmp_path / "out")
    assert [(s.quality, bool(s.labels)) for s in rough.split("train")] == [(6, True), (None, False)]
    assert (rough.split("test").samples[0].mask() == pairs[2][1]).all()
    assert "Erased entirely: wire" in caplog.text
    assert snapshot(tmp_path / "in") == before


@pytest.mark.parametrize("out", ["in", "in/rough", "full"])
def test_nothing_is_overwritten(tmp_path, out):
    for name in ("in", "full"):
        write_own(tmp_path / name, scenes(1))
    before = snapshot(tmp_path)
    with pytest.raises(coarsely.CoarselyError):
        coarsely.coarsen(tmp_path / "in", 8, out=tmp_path / out)
    assert snapshot(tmp_path) == before


def test_an_interrupted_run_leaves_nothing(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    write_own(tmp_path / "in", scenes(2))
    monkeypatch.setattr("coarsely.formats.labels_csv.to_text", interrupt)
    with pytest.raises(KeyboardInterrupt):
        coarsely.coarsen(tmp_path / "in", 8, out=tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["in"]
