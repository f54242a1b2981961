"""The reduced FusionNet of Zlateski et al. (CVPR 2018): a symmetric encoder and decoder with summed skips."""

from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from coarsely.networks.base import Network, Settings, normalised, unit

_WIDTHS = (16, 32, 64, 96, 160)


def _level(inputs: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(unit(inputs, outputs, 3), unit(outputs, outputs, 3))


class FusionNet(Network):
    cell = 2 ** (len(_WIDTHS) - 1)

    def __init__(self, classes: int, settings: Settings) -> None:
        super().__init__(classes, settings)
        self.down = nn.ModuleList(_level(*widths) for widths in pairwise((3, *_WIDTHS)))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(*widths, 2, 2) for widths in pairwise(_WIDTHS[::-1]))
        self.up = nn.ModuleList(_level(width, width) for width in _WIDTHS[-2::-1])
        self.score = nn.Conv2d(_WIDTHS[0], classes, 1)

    def logits(self, images: Tensor, features: Tensor) -> Tensor:
        skips: list[Tensor] = []
        for level in self.down:
            skips.append(level(functional.max_pool2d(skips[-1], 2) if skips else normalised(images)))
        maps = skips.pop()
        for enlarge, level in zip(self.enlarge, self.up, strict=True):
            maps = level(enlarge(maps) + skips.pop())
        return self.score(maps)
