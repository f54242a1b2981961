"""Masks as people save them."""

import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image
from support import CLASSES, blank, by_name, named, pixels_of, save, scenes, turned_exif, write_own

import coarsely

PAIRS = scenes(3)
COLOURS = np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255]], np.uint8)


def bare(root, write, images="img", masks="Ground Truth"):
    for number, (image, mask) in enumerate(PAIRS):
        save(root / images / f"{number}.JPG", image)
        (root / masks).mkdir(parents=True, exist_ok=True)
        write(root / masks / str(number), mask)
    return root


def paletted(path, indices, colours):
    picture = Image.fromarray(indices.astype(np.uint8))
    picture.putpalette(np.ravel(colours).tolist())
    picture.save(f"{path}.png")


def shuffled(path, mask):
    order = np.roll([0, 1, 2], int(path.name))
    paletted(path, np.argsort(order)[mask], COLOURS[order])


def assert_classes(root, names, masks=None):
    expected = [named(mask, names) for mask in masks or [mask for _, mask in PAIRS]]
    assert list(by_name(coarsely.read(root)).values()) == expected


@pytest.mark.parametrize(
    ("write", "names"),
    [
        (lambda path, mask: save(path.with_suffix(".png"), mask), "012"),
        (lambda path, mask: save(path.with_suffix(".bmp"), np.dstack([mask] * 3)), "012"),
        (lambda path, mask: save(path.with_suffix(".png"), np.uint8([0, 128, 255])[mask]), ("0", "128", "255")),
        (lambda path, mask: save(path.with_suffix(".png"), mask.astype(np.uint16) * 1000), ("0", "1000", "2000")),
        (lambda path, mask: save(path.with_suffix(".png"), np.uint8([0, 1, 255])[mask]), ("0", "1", None)),
        (lambda path, mask: save(path.with_suffix(".png"), mask == 1), ("0", "255", "0")),
        (
            lambda path, mask: save(path.with_suffix(".png"), np.uint8([[0] * 4, [0, 0, 0, 255]])[mask % 2]),
            ("0", "255", "0"),
        ),
        (lambda path, mask: tifffile.imwrite(f"{path}.tif", mask.astype(np.float32) - 1), (None, "0", "1")),
        (lambda path, mask: np.savetxt(f"{path}.txt", mask, "%d"), "012"),
        (lambda path, mask: np.save(path, mask), "012"),
        (lambda path, mask: paletted(path, mask, COLOURS), "012"),
        (lambda path, mask: save(path.with_suffix(".png"), COLOURS[mask]), ("#000000", "#ff0000", "#0000ff")),
        (shuffled, ("#000000", "#ff0000", "#0000ff")),
    ],
)
def test_encodings(tmp_path, write, names):
    assert_classes(bare(tmp_path, write), names)


def test_the_encoding_is_decided_for_the_whole_set(tmp_path):
    masks = [np.uint8([0, 255, 255])[PAIRS[0][1]], PAIRS[1][1], PAIRS[2][1]]
    assert_classes(bare(tmp_path, lambda path, _: save(path.with_suffix(".png"), masks[int(path.name)])), "012", masks)


@pytest.mark.parametrize("suffix", [".png", ".jpg"])
@pytest.mark.parametrize("colours", [COLOURS, np.uint8([0, 128, 255]), np.uint8([0, 255, 255])])
def test_blurred_masks_are_snapped(tmp_path, suffix, colours):
    def write(path, mask):
        save(path.with_suffix(suffix), cv2.GaussianBlur(colours[mask], (3, 3), 0.6), quality=80)

    data = coarsely.read(bare(tmp_path, write))
    assert len(data.classes) == len(np.unique(colours, axis=0))
    for sample, (_, truth) in zip(data, PAIRS, strict=True):
        mask = sample.mask()
        assert (mask != 255).mean() > 0.93
        for value in range(3):
            assert np.bincount(found := mask[(truth == value) & (mask != 255)]).max() > 0.995 * len(found)


def test_thin_classes_are_not_mistaken_for_blur(tmp_path):
    def write(path, mask):
        levels = np.uint8([0, 100, 250])[mask]
        levels[2], levels[4], levels[6] = 50, 150, 200
        save(path.with_suffix(".png"), levels)

    assert len(coarsely.read(bare(tmp_path, write)).classes) == 6


def test_grey_0_and_255_beside_two_names_are_two_classes(tmp_path):
    write_own(tmp_path, [(image, np.uint8(255) * (mask == 1)) for image, mask in PAIRS], ("rest", "disc"))
    assert_classes(tmp_path, ("rest", "disc", "rest"))


def test_own_masks_that_an_editor_or_optimiser_saved_again(tmp_path):
    coarsely.convert(write_own(tmp_path / "in", PAIRS), out := tmp_path / "out")
    Image.open(out / "masks/000.png").convert("RGB").save(out / "masks/000.png")
    Image.open(out / "masks/001.png").convert("RGB").quantize(3).save(out / "masks/001.png")
    assert_classes(out, CLASSES)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "labelmap.txt",
            "\ufeff# label:color_rgb:parts:actions\r\nbox:0,0,255::\r\n\r\nground:0,0,0::\r\ndisc:255,0,0::",
        ),
        ("class_dict.csv", "name, r, g, b\nbox,0,0,255\nground,0,0,0\ndisc,255,0,0\n"),
    ],
)
def test_colour_tables(tmp_path, name, text):
    (bare(tmp_path, shuffled) / name).write_bytes(text.encode())
    assert_classes(tmp_path, CLASSES)


def test_a_wrong_colour_table_is_named(tmp_path):
    bare(tmp_path, lambda path, mask: save(path.with_suffix(".png"), COLOURS[mask]))
    (tmp_path / "labelmap.txt").write_text("ground:0,0,0::\ndisc:128,0,0::\nbox:0,0,255::\n")
    with pytest.raises(coarsely.CoarselyError, match=r"#ff0000.*labelmap\.txt"):
        coarsely.read(tmp_path)


@pytest.mark.parametrize(
    ("image", "mask", "split"),
    [
        ("a.jpg", "a_mask.png", None),
        ("imgs/A.JPG", "labels/a.PNG", None),
        ("train/a.jpg", "trainannot/a.png", "train"),
        ("img_dir/val/x/a.jpg", "ann_dir/val/x/a.png", "val"),
        ("test_images/img_01.jpg", "test_masks/mask_01.png", "test"),
        ("wrapper/photos/a.jpg", "wrapper/gt/a.jpg.png", None),
        ("segmentation_images/a.jpg", "segmentation_masks/a.png", None),
        ("train-volume.tif", "train-labels.tif", None),
        ("images/7_sat.jpg", "masks/7_lesion.png", None),
    ],
)
def test_pairing(tmp_path, image, mask, split):
    save(tmp_path / image, PAIRS[0][0])
    save(tmp_path / mask, PAIRS[0][1])
    for clutter in ("__MACOSX/a.png", "._a.jpg", "Thumbs.db", ".ipynb_checkpoints/a-checkpoint.png"):
        (tmp_path / clutter).parent.mkdir(exist_ok=True)
        (tmp_path / clutter).write_text("clutter")
    assert [(s.split, bool(s.labels)) for s in coarsely.read(tmp_path)] == [(split, True)]


def test_stems_repeat_across_subfolders_and_two_candidates_are_both_named(tmp_path):
    for folder, (image, mask) in zip(("one", "test", "labels"), PAIRS, strict=True):
        save(tmp_path / f"train/images/{folder}/a.png", image)
        save(tmp_path / f"train/masks/{folder}/a.png", mask)
    (tmp_path / "classes.txt").write_text("\n".join(CLASSES))
    assert by_name(coarsely.read(tmp_path).split("train"))["labels/a"] == named(PAIRS[2][1], CLASSES)
    blank(tmp_path / "train/images/one/a.jpg")
    with pytest.raises(coarsely.CoarselyError, match=r"a\.jpg or to .*a\.png"):
        coarsely.read(tmp_path)


def test_a_mask_drawn_on_the_stored_pixels_turns_with_its_photo(tmp_path):
    save(tmp_path / "images/a.jpg", PAIRS[0][0], exif=turned_exif())
    save(tmp_path / "masks/a.png", PAIRS[0][1])
    assert_classes(tmp_path, "012", [np.rot90(PAIRS[0][1], -1)])


def test_tiff_stacks_and_bands(tmp_path):
    (tmp_path / "in").mkdir()
    images, masks = (np.stack(part) for part in zip(*PAIRS, strict=True))
    bands = np.concatenate([images, images[..., :2] // 2], 3).astype(np.uint16)
    tifffile.imwrite(tmp_path / "in/cells.tif", bands, photometric="minisblack", planarconfig="contig")
    tifffile.imwrite(tmp_path / "in/cells_mask.tif", masks, photometric="minisblack")
    with pytest.raises(coarsely.CoarselyError, match="--bands"):
        coarsely.read(tmp_path / "in")
    coarsely.convert(tmp_path / "in", tmp_path / "out", bands=(3, 2, 1))
    assert_classes(tmp_path / "out", "012")
    assert np.array_equal(coarsely.read(tmp_path / "out").samples[1].image.pixels(), images[1][..., ::-1])


def test_the_prediction_for_a_geotiff_lies_where_it_does(toy_model, tmp_path):
    tags = [
        (33550, "d", 3, (0.5, 0.5, 0)),
        (33922, "d", 6, (0, 0, 0, 4e5, 5e6, 0)),
        (34735, "H", 8, (1, 1, 0, 1, 3072, 0, 1, 32633)),
    ]
    tifffile.imwrite(tmp_path / "field.tif", PAIRS[0][0], extratags=tags)
    (mask,) = coarsely.predict(toy_model, tmp_path / "field.tif", out=tmp_path / "out")
    with tifffile.TiffFile(tmp_path / "field.tif") as source, tifffile.TiffFile(mask.with_suffix(".tif")) as result:
        assert result.geotiff_metadata == source.geotiff_metadata != None  # noqa: E711
        assert np.array_equal(result.asarray(), pixels_of(mask))


def test_cityscapes_prefers_fine_labels_and_marks_coarse_ones(tmp_path):
    ids = np.uint8([7, 26, 3])[PAIRS[0][1]]
    for split, name, kinds in (("train", "a", ("Fine", "Coarse")), ("train_extra", "b", ("Coarse",))):
        save(tmp_path / f"leftImg8bit/{split}/ulm/{name}_leftImg8bit.png", PAIRS[0][0])
        for kind in kinds:
            mask = ids if kind == "Fine" else coarsely.coarsen(ids, 8) % 255
            save(tmp_path / f"gt{kind}/{split}/ulm/{name}_gt{kind}_labelIds.png", mask)
            blank(tmp_path / f"gt{kind}/{split}/ulm/{name}_gt{kind}_color.png")
    data = coarsely.read(tmp_path).split("train")
    assert [s.quality for s in data] == ["fine", pytest.approx(8, abs=3)]
    assert by_name(data)["ulm/a_leftImg8bit"] == named(PAIRS[0][1], ("road", "car"))


def test_inspect(tmp_path):
    pairs = [
        (cv2.resize(np.random.default_rng(n).integers(256, size=(6, 6, 3), dtype=np.uint8), (128, 96)), PAIRS[n][1])
        for n in range(3)
    ]
    write_own(tmp_path / "data/train", [pairs[0], pairs[0], pairs[1], (pairs[2][0], None)])
    write_own(tmp_path / "data/test", [(pairs[1][0] // 2 + 50, coarsely.coarsen(pairs[1][1], 6))])
    summary = coarsely.inspect(tmp_path / "data", sheet=tmp_path / "sheet.png")
    assert (summary.images, summary.labelled_images, summary.quality) == (5, 4, {"fine": 3, "rough": 1})
    assert (len(summary.duplicates), len(summary.shared_between_splits), summary.class_images["disc"]) == (1, 1, 4)
    assert summary.thickness["disc"] == pytest.approx(24, rel=0.1)
    assert pixels_of(tmp_path / "sheet.png").std() > 20
    with pytest.raises(coarsely.CoarselyError, match="nothing is overwritten"):
        coarsely.inspect(tmp_path / "data", sheet=blank(tmp_path / "mine.png"))


def test_splits_given_as_lists_are_kept(tmp_path):
    bare(tmp_path, lambda path, mask: save(path.with_name(f"{path.name}_mask.png"), mask))
    (tmp_path / "train.txt").write_text("0\n1\n")
    (tmp_path / "test.txt").write_text("C:\\work\\img\\1.JPG masks/1_mask.png\r\n")
    assert [(s.split, bool(s.labels)) for s in coarsely.read(tmp_path)] == [
        ("train", True),
        ("test", True),
        (None, True),
    ]


def test_masks_of_0_and_1_beside_masks_of_0_and_255_are_ambiguous(tmp_path):
    bare(
        tmp_path,
        lambda path, mask: save(path.with_suffix(".png"), (mask % 2) * np.uint8(1 if path.name == "0" else 255)),
    )
    with pytest.raises(coarsely.CoarselyError, match="0.png holds 0 and 1.*1.png holds 0 and 255"):
        coarsely.read(tmp_path)


def test_fractions_beside_16_bit_images_are_a_problem():
    images = [PAIRS[0][0] / 255, PAIRS[1][0].astype(np.uint16) * 200]
    assert "one scale" in coarsely.inspect(coarsely.Dataset.from_arrays(images, [None, None], CLASSES)).problems[0]


def test_classes_are_known_before_anything_is_labelled(tmp_path):
    assert coarsely.read(write_own(tmp_path, [(PAIRS[0][0], None)])).classes.names == CLASSES
