"""FCN-16s (Long, Shelhamer and Darrell, CVPR 2015) on VGG16."""

from torch import Tensor, nn
from torch.nn import functional

from coarsely.networks.base import Network, Settings, enlarged, normalised
from coarsely.networks.pretrained import Pretrained

_WEIGHTS = Pretrained(
    "vgg16.tv_in1k", "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8", "BSD-3-Clause"
)
_AFTER_POOL_4 = 24


class Fcn16(Network):
    pretrained = _WEIGHTS
    cell = 32

    def __init__(self, classes: int, settings: Settings) -> None:
        import timm

        super().__init__(classes, settings)
        self.vgg = timm.create_model("vgg16", num_classes=0)
        self.score_fc7, self.score_pool4 = nn.Conv2d(4096, classes, 1), nn.Conv2d(512, classes, 1)
        for weight in (*self.score_fc7.parameters(), *self.score_pool4.parameters()):
            nn.init.zeros_(weight)

    def start(self) -> None:
        self.vgg.load_state_dict({k: v for k, v in _WEIGHTS.tensors().items() if not k.startswith("head.")})

    def logits(self, images: Tensor, features: Tensor) -> Tensor:
        pool4 = self.vgg.features[:_AFTER_POOL_4](normalised(images))
        maps = self.vgg.features[_AFTER_POOL_4:](pool4)
        for layer in (self.vgg.pre_logits.fc1, self.vgg.pre_logits.fc2):
            maps = functional.dropout(_convolved(maps, layer).relu(), 0.5, self.training)
        return enlarged(enlarged(self.score_fc7(maps), 2) + self.score_pool4(pool4), 16)


def _convolved(maps: Tensor, layer: nn.Conv2d) -> Tensor:
    """A padded convolution as one matrix product. conv2d would rearrange these 100 million weights at every call."""
    side = layer.kernel_size[0]
    windows = functional.pad(maps, [side // 2] * 4).unfold(2, side, 1).unfold(3, side, 1).permute(0, 2, 3, 4, 5, 1)
    weights = layer.weight.permute(0, 2, 3, 1).flatten(1)
    return functional.linear(windows.flatten(3), weights, layer.bias).permute(0, 3, 1, 2)
