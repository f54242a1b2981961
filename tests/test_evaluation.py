import shutil

import pytest
from support import scenes, write_own

import coarsely


def test_training_images_are_left_out_or_the_score_says_what_it_is(toy, toy_model, tmp_path):
    assert (scores := coarsely.evaluate(toy_model, toy)).split == "test"
    assert (scores.images, scores.training_score) == (3, False)
    mixed = coarsely.evaluate(toy_model, write_own(tmp_path, scenes(2, seed=0) + scenes(1, seed=9)))
    assert (mixed.images, mixed.left_out) == (1, 2)
    assert "training score" in " ".join(coarsely.evaluate(toy_model, toy / "train").notes)


def test_a_score_against_rough_labels_says_so(toy, toy_model, tmp_path):
    coarsely.coarsen(toy / "test", 8, out=tmp_path / "rough")
    (tmp_path / "rough/labels.csv").unlink()
    assert "coarse labels" in " ".join(coarsely.evaluate(toy_model, tmp_path / "rough").notes)


def test_classes_are_matched_by_name(toy_model, tmp_path):
    pairs = [(image, 3 - mask) for image, mask in scenes(2, seed=7)]
    scores = coarsely.evaluate(toy_model, write_own(tmp_path / "a", pairs, ("unused", "BOX", "disc", "ground")))
    assert scores.miou > 90
    assert scores.iou["unused"] is None
    with pytest.raises(coarsely.CoarselyError, match="shares no class"):
        coarsely.evaluate(toy_model, write_own(tmp_path / "b", pairs, tuple("wxyz")))


def test_the_report_shows_the_worst_first_and_keeps_names_as_text(toy_model, tmp_path, browser_page):
    pairs = scenes(3, seed=7)
    pairs[1][1][:40] = 3
    data = write_own(tmp_path / "data", pairs, ("ground", "disc", "box", "<img src=x>"))
    coarsely.evaluate(toy_model, data, report=tmp_path / "report.html")
    browser_page.goto((tmp_path / "report.html").as_uri())
    assert browser_page.locator("h3").first.inner_text().startswith("001:")
    assert "<img src=x>" in browser_page.locator(".legend").inner_text()
    assert browser_page.evaluate("[...document.images].map(image => image.naturalWidth)") == [128] * 15


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", lambda content: content[:50], "model.json"),
        ("model.json", lambda content: content.replace(b'"format_version": 1', b'"format_version": 99'), "newer"),
        ("weights.safetensors", lambda content: content[:-9], "cannot be read"),
        ("weights.safetensors", lambda content: content[:-4] + b"oops", "checksum"),
    ],
)
def test_a_damaged_model_is_explained(toy_model, tmp_path, name, change, message):
    shutil.copytree(toy_model, tmp_path / "m")
    (tmp_path / "m" / name).write_bytes(change((toy_model / name).read_bytes()))
    with pytest.raises(coarsely.CoarselyError, match=message):
        coarsely.load(tmp_path / "m")


def test_a_test_split_of_blank_masks_counts_as_none(toy_model, tmp_path):
    write_own(tmp_path / "test", [(image, mask | 255) for image, mask in scenes(1, seed=7)])
    write_own(tmp_path / "val", scenes(1, seed=8))
    assert coarsely.evaluate(toy_model, tmp_path).split == "val"
