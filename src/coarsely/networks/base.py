"""What every network offers to the training loop and to prediction."""

from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional

from coarsely.networks.pretrained import Pretrained

MEAN = (0.485, 0.456, 0.406)
STD = (0.229, 0.224, 0.225)


def normalised(images: Tensor) -> Tensor:
    """uint8 (batch, height, width, 3) as standardised floats (batch, 3, height, width)."""
    mean, std = (255 * torch.tensor(values, device=images.device) for values in (MEAN, STD))
    return ((images.float() - mean) / std).permute(0, 3, 1, 2)


class Network(nn.Module):
    """Images are always uint8 RGB of shape (batch, height, width, 3)."""

    cell: ClassVar[int]
    """`frozen_features` and `logits` take images whose sides are multiples of this."""
    stride: ClassVar[int]
    """`logits` gives one value for each square of this many pixels a side."""
    channels: ClassVar[int]
    """The depth of `frozen_features`."""
    pretrained: ClassVar[Pretrained]

    def frozen_features(self, images: Tensor) -> Tensor:
        """The part that never learns, which training computes once: (batch, rows, columns, channels) of cells."""
        raise NotImplementedError

    def logits(self, images: Tensor, features: Tensor) -> Tensor:
        """The part that learns. It works on any crop of whole cells."""
        raise NotImplementedError

    def signature(self, features: Tensor) -> Tensor:
        """A unit vector for each image, which is close for images that look alike."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        """Logits of shape (batch, classes, height, width), for images of any size."""
        height, width = images.shape[1:3]
        rows, columns = (
            torch.arange(-(-side // self.cell) * self.cell, device=images.device).clamp(max=side - 1)
            for side in (height, width)
        )
        padded = images[:, rows][:, :, columns]
        logits = self.logits(padded, self.frozen_features(padded))
        return functional.interpolate(logits, scale_factor=self.stride, mode="bilinear")[..., :height, :width]

    def learned_state(self) -> dict[str, Tensor]:
        """What a model stores: everything but the frozen weights."""
        frozen = {name for name, weight in self.named_parameters() if not weight.requires_grad}
        return {name: value.cpu().contiguous() for name, value in self.state_dict().items() if name not in frozen}

    def load_learned_state(self, state: dict[str, Tensor]) -> None:
        if state.keys() != self.learned_state().keys():
            raise ValueError("the weights belong to another network")
        self.load_state_dict(state, strict=False)
