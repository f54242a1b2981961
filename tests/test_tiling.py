import numpy as np
import torch
from hypothesis import given
from hypothesis import strategies as st

from coarsely.core.scale import Scale
from coarsely.inference.tiling import blended_rows, winners

SCALE = Scale(1, 1, 1, tile=40, overlap=8)
CELLS = st.integers(1, 40)


def blended(run, image):
    return blended_rows(run, image, *(SCALE.spans(length, 4) for length in image.shape[:2]), 2)


@given(CELLS, CELLS, st.integers(1, 300), st.integers(1, 300))
def test_tiles_give_what_one_pass_gives(rows, columns, height, width):
    def run(tile):
        return tile[::2, ::2].transpose(2, 0, 1).astype(np.float32)

    image = np.random.default_rng(0).integers(256, size=(4 * rows, 4 * columns, 3), dtype=np.uint8)
    whole = torch.nn.functional.interpolate(torch.tensor(run(image))[None], (height, width), mode="bilinear")[0].numpy()
    mask = winners(blended(run, image), 2 * rows, (height, width))
    assert (whole.max(0) - np.take_along_axis(whole, mask[None], 0) < 0.05).all()


def test_tiles_that_disagree_leave_no_seam():
    answers = iter([0, 1] * 50)

    def run(tile):
        return np.full((1, len(tile) // 2, tile.shape[1] // 2), next(answers), np.float32)

    logits = np.concatenate(list(blended(run, np.zeros((104, 104, 3), np.uint8))), 1)[0]
    assert np.ptp(logits) > 0.99
    assert max(np.abs(np.diff(logits, axis=axis)).max() for axis in (0, 1)) < 0.5
