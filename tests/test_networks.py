import os

import pytest
import timm
import torch
from support import run

from coarsely.networks import dino
from coarsely.networks.catalogue import build
from coarsely.networks.hardware import device
from coarsely.training.loss import segmentation_loss


def test_the_encoder_is_timms():
    images = torch.randn(2, 3, 70, 112, generator=torch.Generator().manual_seed(0))
    reference = timm.create_model(dino.WEIGHTS.name, dynamic_img_size=True).eval()
    reference.load_state_dict(dino.WEIGHTS.tensors())
    taps = reference.forward_intermediates(images, [tap - 1 for tap in dino.TAPS], norm=True, intermediates_only=True)
    ours = dino.shared_encoder().to(device())(images.to(device())).cpu()
    assert torch.allclose(ours, torch.cat(taps, 1).permute(0, 2, 3, 1), atol=2e-2)


@pytest.mark.parametrize("size", [(1, 1), (15, 43)])
def test_images_in_and_logits_out_at_any_size(size):
    images = torch.zeros(2, *size, 3, dtype=torch.uint8, device=device())
    assert build("default", 5).eval()(images).shape == (2, 5, *size)


def test_the_head_trains_in_bf16():
    network = build("default", 3).train()
    images = torch.randint(256, (2, 28, 28, 3), dtype=torch.uint8, device=device())
    with torch.autocast(device().type, torch.bfloat16):
        logits = network.logits(images, network.frozen_features(images).half())
    segmentation_loss(logits, images[:, ::2, ::2, 0] % 3, torch.ones(3, device=device())).backward()
    assert all(weight.grad.isfinite().all() for weight in network.parameters() if weight.requires_grad)


def test_gaps_do_not_count_and_a_batch_of_gaps_has_a_finite_loss():
    logits = torch.randn(1, 3, 4, 4, requires_grad=True)
    labels = torch.full((1, 4, 4), 255, dtype=torch.uint8)
    assert segmentation_loss(logits, labels, torch.ones(3)) == 0
    labels[0, 0] = 1
    segmentation_loss(logits, labels, torch.ones(3)).backward()
    assert logits.grad[0, :, 0].all()
    assert not logits.grad[0, :, 1:].any()


def test_weights_come_from_a_folder_or_their_absence_is_explained(toy, tmp_path):
    offline = os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "empty")}
    arguments = "predict", "outdoor", toy / "test", "--out", tmp_path / "out"
    missing = run(*arguments, env=offline)
    assert missing.returncode == 1
    assert missing.stderr.count("Error") >= 1
    assert "--weights" in missing.stderr
    assert "Traceback" not in missing.stderr
    (tmp_path / f"{dino.WEIGHTS.name}.safetensors").symlink_to(dino.WEIGHTS._from_hub())
    assert run(*arguments, "--weights", tmp_path, env=offline).returncode == 0
