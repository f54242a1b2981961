import cv2
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from support import save, scenes

from coarsely import CoarselyError
from coarsely.core.images import digest, open_images, stored
from coarsely.core.intensity import Intensity, spread, to_rgb
from coarsely.core.masks import resize_mask

PHOTO = scenes(1)[0][0]


@pytest.mark.parametrize("suffix", ["jpg", "png", "tif"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_images_come_as_a_viewer_shows_them(tmp_path, orientation, suffix):
    exif = Image.Exif()
    exif[274] = orientation
    (image,) = open_images(save(tmp_path / f"a.{suffix}", PHOTO, exif=exif))
    shown = np.asarray(ImageOps.exif_transpose(Image.open(image.source)))
    assert image.size == shown.shape[:2]
    assert np.array_equal(image.pixels(), shown)
    assert np.abs(stored(shown, orientation).astype(int) - PHOTO).mean() < 12


@pytest.mark.parametrize(
    ("mode", "suffix"),
    [("RGBA", "png"), ("P", "png"), ("LA", "png"), ("1", "png"), ("CMYK", "jpg")]
    + [(mode, "tif") for mode in ("RGBA", "P", "L", "LA", "1", "CMYK")],
)
def test_colour_modes(tmp_path, mode, suffix):
    Image.fromarray(PHOTO).convert(mode).save(path := tmp_path / f"a.{suffix}")
    assert np.array_equal(to_rgb(open_images(path)[0].pixels()), Image.open(path).convert("RGB"))


def test_16_bit_colour_keeps_its_depth(tmp_path):
    deep = PHOTO.astype(np.uint16) * 16
    cv2.imwrite(str(tmp_path / "a.png"), deep[..., ::-1])
    tifffile.imwrite(tmp_path / "a.tif", deep.transpose(2, 0, 1), photometric="rgb", compression="lzw")
    assert all(np.array_equal(open_images(path)[0].pixels(), deep) for path in tmp_path.iterdir())


def test_one_rule_serves_a_dataset_and_a_hot_pixel_neither_clips_nor_darkens_it():
    dim, bright = (np.linspace(100, top, 10_000).astype(np.uint16).reshape(100, 100) for top in (400, 1000))
    bright[0, 0] = 65535
    rule = Intensity.fit([spread(dim), spread(bright)])
    assert 70 < to_rgb(dim, rule).max() < 90
    assert to_rgb(bright, rule)[-1, -1, 0] in range(235, 250)
    assert (to_rgb(bright, rule)[..., 0] == 255).sum() == 1


def test_missing_values_in_floats_are_black():
    pixels = np.array([[np.nan, -3.4e38, -2, 0, 2]], np.float32)
    assert to_rgb(pixels)[0, :, 0].tolist() == [0, 0, 0, 128, 255]


def test_a_hash_follows_the_pixels_and_not_the_file():
    grey = PHOTO[..., 0]
    assert digest(grey) == digest(np.dstack([grey] * 3)) != digest(PHOTO)


def test_an_image_past_the_limit_is_refused_from_its_header():
    with pytest.raises(CoarselyError, match=r"huge\.pgm.*limit of 400 megapixels"):
        open_images(b"P5 30000 20000 255\n", "huge.pgm")


def test_thin_strokes_survive_shrinking():
    mask = np.full((900, 900), 255, np.uint8)
    mask[301, 100:800], mask[700, 13] = 0, 1
    assert set(np.unique(resize_mask(mask, (56, 56)))) == {0, 1, 255}
