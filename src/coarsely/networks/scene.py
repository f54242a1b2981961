"""The scene CNN of Lin and Lanchantin, which labels each pixel from the patch around it."""

import math
from functools import reduce
from typing import Literal, Self

import torch
from pydantic import Field, model_validator
from torch import Tensor, nn
from torch.nn import functional

from coarsely.networks.base import NEUTRAL, Network, Settings, normalised

Dense = Literal["one-pass", "shift-and-merge", "upsample"]

_LARGEST_PATCH = 512
_SHIFTED_PIXELS_AT_ONCE = 400_000


class SceneSettings(Settings):
    structure = ("depth", "maps", "kernel", "pool", "pools")

    depth: int = Field(3, ge=1, le=12)
    """Convolutions. A pooling follows each while there are any left, and the rest follow the last."""
    maps: int = Field(64, ge=1, le=512)
    kernel: int = Field(4, ge=1, le=15)
    pool: int = Field(2, ge=2, le=4)
    pools: int = Field(4, ge=0, le=6)
    dropout: float = Field(0.1, ge=0, lt=1)
    shifts: int | Literal["all"] = 16
    """At least how many shifts of a crop each step trains on. They share their early layers."""
    dense: Dense = "one-pass"

    @property
    def layers(self) -> str:
        """C for a convolution, and P for a pooling."""
        paired = min(self.depth, self.pools)
        return "CP" * paired + "C" * (self.depth - paired) + "P" * (self.pools - paired)

    @property
    def patch(self) -> int:
        side = 1
        for layer in reversed(self.layers):
            side = side * self.pool if layer == "P" else side + self.kernel - 1
        return side

    @property
    def total_stride(self) -> int:
        return int(self.pool**self.pools)

    @model_validator(mode="after")
    def _is_feasible(self) -> Self:
        if self.patch > _LARGEST_PATCH:
            raise ValueError(f"these layers see {self.patch} pixels, past the limit of {_LARGEST_PATCH}")
        if self.shifts != "all" and self.shifts < 1:
            raise ValueError("shifts must be at least 1, or `all`")
        return self


class DeepSceneSettings(SceneSettings):
    depth: int = Field(5, ge=1, le=12)


class SceneCnn(Network):
    settings_type = SceneSettings
    settings: SceneSettings

    def __init__(self, classes: int, settings: SceneSettings) -> None:
        super().__init__(classes, settings)
        inputs = [3] + [settings.maps] * (settings.depth - 1)
        self.convolutions = nn.ModuleList(nn.Conv2d(n, settings.maps, settings.kernel, bias=False) for n in inputs)
        self.norms = nn.ModuleList(nn.BatchNorm2d(settings.maps) for _ in inputs)
        self.score = nn.Sequential(nn.Dropout(settings.dropout), nn.Conv2d(settings.maps, classes, 1))
        self.margins = (settings.patch - 1) // 2, settings.patch // 2
        wanted = math.inf if settings.shifts == "all" else settings.shifts
        strides = (settings.pool**count for count in range(settings.pools + 1))
        self.training_stride = max((s for s in strides if (settings.total_stride // s) ** 2 >= wanted), default=1)

    def patch_logits(self, maps: Tensor, stride: int) -> Tensor:
        """The logits of each whole patch that starts at a multiple of `stride`.

        Poolings subsample until that stride is reached. From then on they do not, and each later layer is dilated by
        the subsampling that was left out, which gives the same numbers (Giusti et al. 2013).
        """
        layers, pool = self.settings.layers, self.settings.pool
        reached, dilation = 1, 1
        for position, layer in enumerate(layers):
            number = layers.count("C", 0, position + 1) - 1
            if layer == "C":
                maps = functional.conv2d(maps, self.convolutions[number].weight, dilation=dilation)  # type: ignore[arg-type]
            elif reached < stride:
                maps, reached = _pooled(maps, pool, pool, 1), reached * pool
            else:
                maps, dilation = _pooled(maps, pool, 1, dilation), dilation * pool
            if layers[position + 1 : position + 2] != "P":
                maps = self.norms[number](maps).relu_()
        return self.score(maps)

    def training_logits(self, images: Tensor, features: Tensor) -> Tensor:
        return self.patch_logits(normalised(images), self.training_stride)

    def padded(self, images: Tensor, more: int = 0) -> Tensor:
        """Standardised, with room for the patch of every pixel."""
        (before, after), (count, height, width, _) = self.margins, images.shape
        room = before + after + more
        canvas = images.new_tensor(NEUTRAL).repeat(count, height + room, width + room, 1)
        canvas[:, before : before + height, before : before + width] = images
        return normalised(canvas)

    def logits(self, images: Tensor, features: Tensor) -> Tensor:
        if self.settings.dense == "one-pass":
            return self.patch_logits(self.padded(images), 1)
        dense = self._shift_and_merge if self.settings.dense == "shift-and-merge" else self._upsample
        return dense(images)[..., : images.shape[1], : images.shape[2]]

    def _upsample(self, images: Tensor) -> Tensor:
        stride = self.settings.total_stride
        coarse = self.patch_logits(self.padded(images, stride - 1), stride)
        size = [(length - 1) * stride + 1 for length in coarse.shape[2:]]
        return functional.interpolate(coarse, size, mode="bilinear", align_corners=True)

    def _shift_and_merge(self, images: Tensor) -> Tensor:
        """The paper's way, kept as the reference: one shifted copy for every offset, interleaved."""
        stride = self.settings.total_stride
        height, width = ((length - 1) // stride * stride + self.settings.patch for length in images.shape[1:3])
        padded = self.padded(images, stride - 1)
        copies = [padded[..., y : y + height, x : x + width] for y in range(stride) for x in range(stride)]
        group = max(1, _SHIFTED_PIXELS_AT_ONCE // (len(images) * height * width))
        outputs = [self.patch_logits(torch.cat(copies[n : n + group]), stride) for n in range(0, len(copies), group)]
        by_offset = torch.cat(outputs).unflatten(0, (stride, stride, len(images)))
        return by_offset.permute(2, 3, 4, 0, 5, 1).flatten(4, 5).flatten(2, 3)


class DeepSceneCnn(SceneCnn):
    settings_type = DeepSceneSettings


def _pooled(maps: Tensor, size: int, stride: int, dilation: int) -> Tensor:
    """Without gradients, maxima of shifted views are faster than max_pool2d, which also records where each was."""
    if maps.requires_grad:
        return functional.max_pool2d(maps, size, stride, dilation=dilation)
    for axis in (2, 3):
        length = maps.shape[axis] - (size - 1) * dilation
        every = (slice(None),) * axis + (slice(None, None, stride),)
        maps = reduce(torch.maximum, (maps.narrow(axis, n * dilation, length)[every] for n in range(size)))
    return maps
