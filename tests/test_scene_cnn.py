import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from coarsely import CoarselyError
from coarsely.networks.base import NEUTRAL, normalised
from coarsely.networks.catalogue import build

ARCHITECTURES = st.fixed_dictionaries(
    {
        "depth": st.integers(1, 4),
        "maps": st.integers(1, 5),
        "kernel": st.integers(1, 4),
        "pool": st.integers(2, 3),
        "pools": st.integers(0, 3),
    }
)


def scene_cnn(settings, **more):
    torch.manual_seed(0)
    network = build("scene-cnn", 3, settings | more).cpu().eval().requires_grad_(False)
    for norm in network.norms:
        norm.weight.normal_()
        norm.bias.uniform_(0, 1)
        norm.running_mean.normal_(0, 0.2)
    return network


def as_drawn_in_the_paper(network):
    """The same weights in plain strided layers, which turn one patch into one answer."""
    layers, convolutions, norms = [], iter(network.convolutions), iter(network.norms)
    for block in network.settings.layers.split("C")[1:]:
        layers += [next(convolutions), *(nn.MaxPool2d(network.settings.pool) for _ in block), next(norms), nn.ReLU()]
    return nn.Sequential(*layers, network.score)


def photos(height, width):
    return torch.from_numpy(np.random.default_rng(0).integers(256, size=(2, height, width, 3), dtype=np.uint8))


@given(ARCHITECTURES, st.integers(1, 14), st.integers(1, 14))
def test_one_pass_shift_and_merge_and_patch_by_patch_agree_at_every_pixel(settings, height, width):
    images, network = photos(height, width), scene_cnn(settings)
    side, plain = network.settings.patch, as_drawn_in_the_paper(network)
    canvas = torch.tensor(NEUTRAL, dtype=torch.uint8).repeat(2, height + side, width + side, 1)
    start = (side - 1) // 2
    canvas[:, start : start + height, start : start + width] = images
    answers = [plain(normalised(canvas[:, y : y + side, x : x + side])) for y in range(height) for x in range(width)]
    assert answers[0].shape == (2, 3, 1, 1)
    by_patch = torch.cat(answers, 3).reshape(2, 3, height, width)
    assert torch.allclose(network(images), by_patch, atol=1e-4)
    assert torch.allclose(scene_cnn(settings, dense="shift-and-merge")(images), by_patch, atol=1e-4)
    stride = network.settings.total_stride
    upsampled = scene_cnn(settings, dense="upsample")(images)
    assert upsampled.shape == by_patch.shape
    assert torch.allclose(upsampled[..., ::stride, ::stride], by_patch[..., ::stride, ::stride], atol=1e-4)


@pytest.mark.parametrize(("shifts", "stride"), [(1, 16), (16, 4), ("all", 1)])
def test_training_sees_the_logits_that_prediction_gives(shifts, stride):
    images, network = photos(60, 70), scene_cnn({"shifts": shifts, "maps": 4})
    inside = network(images)[..., 18:-18:stride, 18:-18:stride]
    assert torch.allclose(network.requires_grad_().training_logits(images, torch.empty(0)), inside, atol=1e-4)


@pytest.mark.parametrize(
    ("name", "layers", "patch"), [("scene-cnn", "CPCPCPP", 37), ("scene-cnn-deep", "CPCPCPCPC", 109)]
)
def test_the_papers_architectures(name, layers, patch):
    settings = build(name, 8).settings
    assert (settings.layers, settings.patch, settings.total_stride) == (layers, patch, 16)


@pytest.mark.parametrize(
    ("settings", "message"), [({"deph": 3}, "no setting 'deph'"), ({"kernel": 15, "depth": 9}, "limit")]
)
def test_bad_settings_are_named(settings, message):
    with pytest.raises(CoarselyError, match=message):
        build("scene-cnn", 2, settings)
