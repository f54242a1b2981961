"""DeepLab v2 (Chen et al., 2016): an atrous ResNet-50 under a spatial pyramid of atrous classifiers."""

from typing import Self

import torch
from torch import Tensor, nn

from coarsely.networks.base import Network, Settings, enlarged, normalised
from coarsely.networks.pretrained import Pretrained

_WEIGHTS = Pretrained(
    "resnet50.tv_in1k", "5d061a3c593d795bfe682d9b152bafbcf550579873492def3515b46db1189888", "BSD-3-Clause"
)
_REACHES = (48, 96, 144, 192)
"""How many pixels apart the taps of each classifier lie."""


class DeepLab(Network):
    pretrained = _WEIGHTS
    cell = 16

    def __init__(self, classes: int, settings: Settings) -> None:
        import timm

        super().__init__(classes, settings)
        self.resnet = timm.create_model("resnet50", num_classes=0, output_stride=self.cell)
        rates = (reach // self.cell for reach in _REACHES)
        self.pyramid = nn.ModuleList(nn.Conv2d(2048, classes, 3, padding=rate, dilation=rate) for rate in rates)
        for weight in self.pyramid.parameters():
            nn.init.zeros_(weight)

    def start(self) -> None:
        self.resnet.load_state_dict({k: v for k, v in _WEIGHTS.tensors().items() if not k.startswith("fc.")})

    def train(self, mode: bool = True) -> Self:
        """Batches are too small to estimate normalisation from, so the pretrained statistics stay."""
        super().train(mode)
        self.resnet.eval()
        return self

    def logits(self, images: Tensor, features: Tensor) -> Tensor:
        maps = self.resnet.forward_features(normalised(images))
        return enlarged(torch.stack([classifier(maps) for classifier in self.pyramid]).sum(0), self.cell)
