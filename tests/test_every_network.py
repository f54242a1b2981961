"""One contract for all networks, and the protocol that they are trained by."""

import time
from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import CLASSES, scenes, snapshot, write_own

import coarsely
from coarsely.labels.survey import survey
from coarsely.networks.catalogue import NETWORKS, build
from coarsely.networks.hardware import device
from coarsely.training import loop
from coarsely.training.augmentation import augmented_crop
from coarsely.training.validation import split_for_validation

TINY = {"batch": 2, "crop": 64}


def toy_data(count, seed=0, classes=CLASSES):
    return coarsely.Dataset.from_arrays(*zip(*scenes(count, seed), strict=True), classes)


@pytest.mark.parametrize("name", NETWORKS)
def test_contract(name, tmp_path):
    rough = coarsely.coarsen(toy_data(3), 6)
    model = coarsely.train(rough, out=tmp_path / "m", network=name, settings=TINY | {"steps": 2})
    loaded = coarsely.load(tmp_path / "m")
    assert loaded.card == model.card
    assert (loaded.card.recipe.network, loaded.card.history.iterations) == (name, 2)
    for size in [(1, 1), (37, 75)]:
        image = np.random.default_rng(0).integers(256, size=(*size, 3), dtype=np.uint8)
        with torch.no_grad():
            before, after = (one.network(torch.tensor(image[None], device=device())) for one in (model, loaded))
        assert before.shape == (1, 3, *size)
        assert before.std() > 0
        assert torch.allclose(before, after, atol=1e-5)
        assert loaded.predict(image).shape == size
    grown = build(name, 5, loaded.card.recipe.settings).eval()
    grown.inherit(loaded.network)
    with torch.no_grad():
        assert torch.allclose(grown(torch.tensor(image[None], device=device()))[:, :3], after, atol=1e-4)


@pytest.mark.parametrize("name", ["fusionnet", "scene-cnn"])
def test_networks_learn_from_scratch_on_rough_labels(name):
    model = coarsely.train(
        coarsely.coarsen(toy_data(6), 6), network=name, settings={"batch": 4, "crop": 48, "steps": 80}
    )
    assert coarsely.evaluate(model, toy_data(2, seed=1)).miou > 70


def test_fusionnet_has_about_a_million_parameters():
    assert sum(weight.numel() for weight in build("fusionnet", 2).parameters()) == pytest.approx(1e6, rel=0.1)


def test_training_stops_when_the_validation_loss_rises_and_keeps_the_best_weights(tmp_path):
    write_own(tmp_path / "train", scenes(3))
    write_own(tmp_path / "val", [(image, 2 - mask) for image, mask in scenes(2, seed=1)])
    settings = {"batch": 2, "crop": 32, "check_every": 4}
    model = coarsely.train(tmp_path, network="fusionnet", settings=settings)
    history = model.card.history
    assert (
        history.kept_iteration == min(history.validation_loss, key=lambda check: check[1])[0] < history.iterations < 100
    )
    cut_short = coarsely.train(tmp_path, network="fusionnet", settings=settings | {"steps": history.kept_iteration})
    assert all(map(torch.equal, model.network.learned_state().values(), cut_short.network.learned_state().values()))


def test_validation_labels_are_as_rough_as_the_training_labels():
    data = coarsely.coarsen(toy_data(2), 8)
    val = [replace(sample, split="val") for sample in toy_data(1, seed=1)]
    _, held = split_for_validation(survey(replace(data, samples=(*data, *val))), 0)
    assert np.array_equal(held.facts[0].sample.mask(), coarsely.coarsen(val[0].mask(), 8))


@pytest.mark.parametrize("seed", range(3))
def test_copies_never_straddle_the_held_out_part(seed):
    random = np.random.default_rng(0)
    images = [random.integers(256, size=(16, 16), dtype=np.uint8) for _ in range(20)] * 2
    data = coarsely.Dataset.from_arrays(images, [image % 2 for image in images], "ab")
    learning, held = (
        {int(f.sample.name) % 20 for f in part.facts} for part in split_for_validation(survey(data), seed)
    )
    assert (len(held), held & learning) == (2, set())


def test_a_run_with_validation_resumes_to_the_same_end(toy, tmp_path, monkeypatch):
    data = write_own(tmp_path / "data", scenes(10))
    options = {"network": "fusionnet", "settings": {"batch": 2, "crop": 32, "steps": 12, "check_every": 3}}
    coarsely.train(data, out=tmp_path / "unbroken", **options)
    real = loop.save

    def save_and_stop(path, network, optimiser, state):
        real(path, network, optimiser, state)
        if len(state.losses) == 7:
            raise KeyboardInterrupt

    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "save", save_and_stop)
    with pytest.raises(KeyboardInterrupt):
        coarsely.train(data, out=tmp_path / "m", **options)
    assert len(coarsely.train(data, out=tmp_path / "m", **options).card.history.validation_loss) == 4
    assert snapshot(tmp_path / "m") == snapshot(tmp_path / "unbroken")


def test_minutes_bound_a_run_and_the_schedule_fits_itself(monkeypatch):
    """Here every step takes one second, by a clock that stands still otherwise."""
    rates, real, start = [], torch.optim.AdamW.step, time.monotonic()

    def step(optimiser):
        rates.append(optimiser.param_groups[0]["lr"])
        real(optimiser)

    monkeypatch.setattr(torch.optim.AdamW, "step", step)
    monkeypatch.setattr(time, "monotonic", lambda: start + len(rates))
    coarsely.train(toy_data(2), network="scene-cnn", minutes=0.5, settings=TINY | {"maps": 4})
    assert 27 <= len(rates) <= 30
    assert rates[-1] < 0.02 * max(rates)


def test_a_model_continues_with_its_classes_matched_by_name_and_new_ones_added(toy, toy_model):
    images, masks = zip(*scenes(3, seed=5), strict=True)
    for image, mask in zip(images, masks, strict=True):
        image[75:, :40], mask[75:, :40] = (250, 250, 0), 3
    data = coarsely.Dataset.from_arrays(images, [3 - mask for mask in masks], ("sand", "BOX", "disc", "ground"))
    barely = coarsely.train(data, start_from=toy_model, settings={"steps": 1})
    assert barely.classes.names == (*CLASSES, "sand")
    assert len(barely.card.training_images) == 9
    assert coarsely.evaluate(barely, toy).pixel_accuracy > 90
    assert coarsely.evaluate(coarsely.train(data, start_from=toy_model, settings={"steps": 40}), data).iou["sand"] > 80
    with pytest.raises(coarsely.CoarselyError, match="not a fcn16"):
        coarsely.train(data, start_from=toy_model, network="fcn16")


@given(st.integers(0, 10**6), st.sampled_from(["scene-cnn", "fusionnet"]), st.integers(1, 90), st.integers(1, 90))
def test_augmented_labels_stay_exact_and_on_their_pixels(seed, name, height, width):
    random, network = np.random.default_rng(seed), build(name, 2)
    labels = 7 * random.integers(2, size=(9, 9), dtype=np.uint8).repeat(10, 0).repeat(10, 1)[:height, :width]
    anchor = random.integers(labels.shape)
    image = np.dstack([labels // 7 * 255] * 3)
    pixels, picked = augmented_crop(image, labels, anchor, 48, network, random, True)
    (before, after), stride = network.margins, network.training_stride
    under = pixels[before : len(pixels) - after : stride, before : len(pixels) - after : stride, 0]
    assert labels[tuple(anchor)] in picked
    assert set(np.unique(picked)) <= {0, 7, 255}
    assert (under[picked == 0] < 230).all()
    assert (under[picked == 7] > 40).all()
