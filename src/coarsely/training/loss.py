"""The one loss."""

import torch
from torch import Tensor
from torch.nn import functional

from coarsely.core.classes import UNLABELLED


def segmentation_loss(logits: Tensor, labels: Tensor, class_weights: Tensor, overlap_weight: float = 1) -> Tensor:
    """Weighted cross-entropy plus one minus the soft mean IoU, over labelled pixels alone. Zero if there are none."""
    labels = labels.flatten().long()
    labelled = labels != UNLABELLED
    truth = functional.one_hot(labels * labelled, logits.shape[1]).float() * labelled[:, None]
    log_chances = logits.float().permute(0, 2, 3, 1).flatten(0, 2).log_softmax(1)
    pixels = truth.sum(0)
    entropy = -((truth * log_chances).sum(0) @ class_weights) / (pixels @ class_weights).clamp(min=1e-6)
    if not overlap_weight:
        return entropy
    chances = log_chances.exp()
    shared, claimed = (truth * chances).sum(0), (chances * labelled[:, None]).sum(0)
    missed = torch.where(pixels > 0, 1 - shared / (claimed + pixels - shared + 1), 0)
    return entropy + overlap_weight * missed.sum() / (pixels > 0).sum().clamp(min=1)
