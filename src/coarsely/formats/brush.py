"""Label Studio's brush code: RGBA bytes in runs, packed bit by bit.

The header is the number of bytes (32 bits), the bits of a word less one (5), and four widths less one (4 each). Each
run is a flag (1), which width its length has (2), and its length less one; then one word if the flag is set, which is
repeated, or else every word.
"""

import numpy as np

from coarsely.core.images import Size
from coarsely.labels.shapes import Bitmap, Patch, cropped, to_runs

_LONGEST_RUN = 1 << 16
_HEADER_BITS = 53


def decode(code: list[int], size: Size) -> Patch:
    """The pixels that are at least half opaque."""
    bits = f"{int.from_bytes(bytes(iter(code))):0{8 * len(code)}b}"
    total, word = int(bits[:32], 2), int(bits[32:37], 2) + 1
    widths = [int(bits[start : start + 4], 2) + 1 for start in range(37, _HEADER_BITS, 4)]
    if total != 4 * size[0] * size[1] or word != 8:
        raise ValueError(f"a brush mask does not have the size {size[1]}×{size[0]}")
    at, done = _HEADER_BITS, 0
    opaque, ends = list[bool](), [0]
    while done < total and at + 3 < len(bits):
        words = at + 3 + widths[int(bits[at + 1 : at + 3], 2)]
        length = int(bits[at + 3 : words], 2) + 1
        if bits[at] == "1":
            opaque.append(bits[words : words + 1] == "1")
            ends.append((done + length) // 4)
            at = words + 8
        else:
            opaque += [first == "1" for first in bits[words + (3 - done) % 4 * 8 : words + 8 * length : 32]]
            ends += range(done // 4 + 1, (done + length) // 4 + 1)
            at = words + 8 * length
        done += length
    if done != total or at > len(bits):
        raise ValueError("a brush mask's runs do not add up to its size")
    return cropped(np.repeat(opaque, np.diff(ends)).reshape(size))


def encode(bitmap: Bitmap) -> list[int]:
    parts = [f"{4 * bitmap.size:032b}{7:05b}", *(f"{width - 1:04b}" for width in (3, 4, 8, 16))]
    for number, pixels in enumerate(to_runs(bitmap.ravel()).tolist()):
        for left in range(4 * pixels, 0, -_LONGEST_RUN):
            length = f"10{left - 1:08b}" if left <= 256 else f"11{min(left, _LONGEST_RUN) - 1:016b}"
            parts.append(f"1{length}{255 * (number % 2):08b}")
    return np.packbits(np.frombuffer("".join(parts).encode(), np.uint8) & 1).tolist()
