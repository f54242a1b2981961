"""The largest input that is accepted. docs/limits.md states each figure."""

from coarsely.core.errors import CoarselyError

MAX_PIXELS = 400_000_000
MAX_CLASSES = 255
MAX_DOWNLOAD_BYTES = 256 << 20
MAX_DOWNLOAD_SECONDS = 120


def check_size(source: object, height: int, width: int) -> None:
    if height < 1 or width < 1:
        raise CoarselyError(f"{source}: its size is {width}×{height}, which holds no pixel. Replace or remove it.")
    if height * width > MAX_PIXELS:
        raise CoarselyError(
            f"{source}: {width}×{height} is past the limit of {MAX_PIXELS // 10**6} megapixels. Cut it into parts."
        )
