import json

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import CLASSES, blobby_masks, run, save, scenes, write_own

import coarsely
from coarsely.networks import dino


def stripes(seed):
    phase = np.random.default_rng(seed).uniform(0, 6)
    return np.uint8(127 + 120 * np.sin(np.indices((96, 128))[1] / 5 + phase))


def test_picks_cover_the_variety_and_skip_look_alikes_and_other_splits(tmp_path):
    photos = [image for image, _ in scenes(3)]
    for number, image in enumerate([*photos, photos[0], cv2.resize(photos[1], (256, 192)), stripes(0)]):
        save(tmp_path / f"train/{number}.png", image)
    save(tmp_path / "test/held.png", stripes(1).T)
    done = run("suggest", tmp_path, "--count", 9, "--json")
    answer = json.loads(done.stdout)
    picked = [path.removeprefix(str(tmp_path / "train"))[1:-4] for path in answer["images"]]
    assert "5" in picked[:2]
    assert sorted({"3": "0", "4": "1"}.get(name, name) for name in picked) == list("0125")
    assert len(answer["reasons"]) == 4


def test_what_is_labelled_already_is_not_asked_for_again(tmp_path, toy_model):
    pairs = scenes(5)
    write_own(tmp_path, [*pairs[:3], (pairs[0][0], None), (pairs[3][0], None), (stripes(0), None)])
    for model in (None, toy_model):
        suggestions = coarsely.suggest(tmp_path, 5, model=model)
        assert [path[-7:] for path in suggestions.images] == ["005.png", "004.png"]
    assert "unsure" in suggestions.picks[0].reason


def test_each_image_is_encoded_once(toy, toy_model):
    calls = []
    with dino.shared_encoder().register_forward_hook(lambda *_: calls.append(1)):
        coarsely.suggest(toy, 1, model=toy_model)
    assert len(calls) == 6


def test_swapped_classes_are_the_first_suspect():
    images, masks = map(list, zip(*scenes(14), strict=True))
    masks[9] = np.uint8([0, 2, 1])[masks[9]]
    (suspect,) = coarsely.suggest(coarsely.Dataset.from_arrays(images, masks, CLASSES), 3).suspects
    assert suspect.image == "image 9"
    assert "say box where other images say disc" in suspect.reason


@given(blobby_masks(), st.sampled_from(["strokes", "points"]))
def test_marks_are_true_and_keep_every_class(mask, marks):
    marked = coarsely.coarsen(mask, marks=marks)
    assert ((marked == mask) | (marked == 255)).all()
    assert set(np.unique(marked)) - {255} == set(np.unique(mask)) - {255}


@pytest.mark.parametrize(("marks", "most"), [("strokes", 4), ("points", 0.3)])
def test_a_model_learns_from_marks(toy, marks, most):
    marked = coarsely.coarsen(toy, marks=marks).split("train")
    summary = coarsely.inspect(marked)
    assert summary.quality == {"strokes": 6}
    assert summary.coverage < most
    assert coarsely.evaluate(coarsely.train(marked, settings={"steps": 40}), toy).pixel_accuracy > 75
