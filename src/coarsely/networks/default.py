"""The default network: a frozen encoder under a small head, with a shallow image branch for edges."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from coarsely.networks import dino
from coarsely.networks.base import Network, normalised
from coarsely.networks.guided import GuidedUpsampling

_CELL_WIDTH = 256
_EDGE_WIDTH = 32


def _unit(inputs: int, outputs: int, kernel: int, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class DefaultNetwork(Network):
    cell = dino.PATCH
    stride = 2
    channels = dino.WIDTH * len(dino.TAPS)
    pretrained = dino.WEIGHTS

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.project = nn.Sequential(
            nn.BatchNorm2d(self.channels, affine=False), nn.Dropout2d(0.15), _unit(self.channels, _CELL_WIDTH, 1)
        )
        self.context = nn.Sequential(
            nn.Conv2d(_CELL_WIDTH, _CELL_WIDTH, 3, padding=1, groups=_CELL_WIDTH, bias=False),
            _unit(_CELL_WIDTH, _CELL_WIDTH, 1),
        )
        self.rough = nn.Conv2d(_CELL_WIDTH, classes + _EDGE_WIDTH, 1)
        self.edges = nn.Sequential(_unit(3, 16, 4, self.stride), _unit(16, _EDGE_WIDTH, 3))
        self.upsample = GuidedUpsampling(_EDGE_WIDTH, _CELL_WIDTH, self.cell // self.stride)
        self.correct = nn.Sequential(_unit(_EDGE_WIDTH, _EDGE_WIDTH, 3), nn.Conv2d(_EDGE_WIDTH, classes, 1))
        self.to(memory_format=torch.channels_last)
        self.encoder = dino.shared_encoder()

    def frozen_features(self, images: Tensor) -> Tensor:
        return self.encoder(normalised(images))

    def logits(self, images: Tensor, features: Tensor) -> Tensor:
        cells = self.project(features.float().permute(0, 3, 1, 2))
        cells = cells + self.context(cells)
        edges = self.edges(normalised(images))
        upsampled = self.upsample(self.rough(cells), cells, edges)
        rough, meaning = upsampled.split([upsampled.shape[1] - _EDGE_WIDTH, _EDGE_WIDTH], 1)
        return rough + self.correct(edges + meaning)

    def signature(self, features: Tensor) -> Tensor:
        usual = self.project[0].state_dict()
        return functional.normalize(
            (features.mean((1, 2)) - usual["running_mean"]) * (usual["running_var"] + 1e-5).rsqrt()
        )
