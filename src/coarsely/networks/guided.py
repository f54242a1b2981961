"""Upsampling that follows the image's edges."""

import torch
from torch import Tensor, nn

_KEY_WIDTH = 16


class GuidedUpsampling(nn.Module):
    """Each pixel takes a blend of the nine cells around it, favouring those that look as it does.

    The rule is the same for every class and every place, so it finds boundaries even where labels never touch them.
    """

    def __init__(self, guide_width: int, cell_width: int, factor: int) -> None:
        super().__init__()
        self.factor = factor
        self.pixel_key = nn.Conv2d(guide_width, _KEY_WIDTH, 1)
        self.cell_key = nn.Conv2d(cell_width, _KEY_WIDTH, 1)
        nn.init.normal_(self.cell_key.weight, std=0.005)
        inside = (torch.arange(factor) - (factor - 1) / 2) / factor
        apart = (inside[:, None] - torch.arange(-1, 2)) ** 2
        self.nearness = nn.Parameter(-3 * (apart[:, None, :, None] + apart[None, :, None, :]).reshape(factor**2, 9))

    def forward(self, values: Tensor, cells: Tensor, guide: Tensor) -> Tensor:
        """`values` and `cells` have one entry for each cell. The result has one for each pixel of `guide`."""
        rows, columns = cells.shape[2:]
        pixels = self.pixel_key(guide).permute(0, 2, 3, 1)
        pixels = pixels.reshape(-1, rows, self.factor, columns, self.factor, _KEY_WIDTH).transpose(2, 3).flatten(3, 4)
        keys = _neighbours(pixels.mean(3) + self.cell_key(cells).permute(0, 2, 3, 1))
        # Minus the squared distance between pixel and key, less the pixel's own term, which the softmax ignores.
        likeness = (2 * keys @ pixels.transpose(3, 4) - keys.square().sum(4, keepdim=True)) / _KEY_WIDTH**0.5
        blend = (likeness + self.nearness.T).softmax(3).transpose(3, 4) @ _neighbours(values.permute(0, 2, 3, 1))
        blend = blend.unflatten(3, (self.factor, self.factor)).transpose(2, 3)
        return blend.flatten(3, 4).flatten(1, 2).permute(0, 3, 1, 2)


def _neighbours(grid: Tensor) -> Tensor:
    """(batch, rows, columns, width) as (batch, rows, columns, 9, width), repeating the border."""
    grid = torch.cat([grid[:, :1], grid, grid[:, -1:]], 1)
    grid = torch.cat([grid[:, :, :1], grid, grid[:, :, -1:]], 2)
    shifts = (slice(0, -2), slice(1, -1), slice(2, None))
    return torch.stack([grid[:, down, across] for down in shifts for across in shifts], 3)
