import cv2
import numpy as np
import pytest
from PIL import Image
from support import pixels_of, save, scenes, serving, snapshot, write_own

import coarsely

IMAGE, MASK = scenes(1, seed=11)[0]


def test_arrays_paths_and_pictures_give_one_answer(toy_model, tmp_path):
    model = coarsely.load(toy_model)
    mask = model.predict(IMAGE)
    assert (mask == MASK).mean() > 0.97
    for same in (save(tmp_path / "a.png", IMAGE), Image.fromarray(IMAGE), IMAGE / 255):
        assert np.array_equal(model.predict(same), mask)
    with pytest.raises(coarsely.CoarselyError, match="shape"):
        model.predict(IMAGE.transpose(2, 0, 1))


@pytest.mark.parametrize("size", [(1, 1), (3, 900), (333, 17)])
def test_masks_have_the_images_size(toy_model, size):
    assert coarsely.load(toy_model).predict(np.zeros(size, np.uint8)).shape == size


def test_a_larger_image_is_read_as_a_sharper_view_or_as_a_mosaic(shared):
    model = coarsely.load("outdoor")
    photos = [s.image.pixels() for s in coarsely.read(shared / "data/stanford/train").samples[:200:8]]
    photos = [cv2.resize(photo, (320, 240)) for photo in photos]
    assert model._factor(cv2.resize(photos[0], (2400, 1800))) < 0.2
    assert model._factor(np.vstack([np.hstack(photos[row::5]) for row in range(5)])) == 1


def test_files_folders_and_urls_never_share_a_name(toy_model, tmp_path):
    for name in ("one/a.png", "one/a.jpg", "two/A.png", "web/a.png"):
        save(tmp_path / name, IMAGE)
    with serving(tmp_path / "web") as address:
        inputs = tmp_path / "one", tmp_path / "two/A.png", f"{address}/a.png"
        written = coarsely.predict(toy_model, *inputs, out=tmp_path / "out", overlays=True)
    assert len({str(path).lower() for path in written}) == 4
    assert all((pixels_of(path) == MASK).mean() > 0.95 for path in written)
    assert len(list((tmp_path / "out/overlays").rglob("*.jpg"))) == 4


def test_one_bad_file_does_not_stop_the_rest(toy_model, tmp_path):
    save(tmp_path / "in/good.png", IMAGE)
    (tmp_path / "in/bad.png").write_text("not a picture")
    with pytest.raises(coarsely.CoarselyError, match=r"bad\.png"):
        coarsely.predict(toy_model, tmp_path / "in", out=tmp_path / "out")
    assert (tmp_path / "out/masks/good.png").exists()


def test_predictions_replace_predictions_but_never_labels(toy_model, tmp_path):
    data = write_own(tmp_path / "data", [(IMAGE, MASK)])
    for _ in range(2):
        (path,) = coarsely.predict(toy_model, data, out=tmp_path / "out")
    save(path, MASK)
    before = snapshot(tmp_path)
    for source, out in ((data, tmp_path / "out"), (data / "images", data), (data, data / "more")):
        with pytest.raises(coarsely.CoarselyError, match="Name a"):
            coarsely.predict(toy_model, source, out=out)
    assert snapshot(tmp_path) == before


def test_the_built_in_model_on_photos_of_another_dataset(shared):
    streets = coarsely.read(shared / "data/camvid/train")
    sample = streets.samples[200]
    model = coarsely.load("outdoor")
    truth, predicted = sample.mask(), model.predict(sample.image.pixels())
    for name in ("sky", "road"):
        assert (predicted[truth == streets.classes.index(name)] == model.classes.index(name)).mean() > 0.8
