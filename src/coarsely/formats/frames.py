"""Labels may have been drawn on a photo as it is shown, or as it is stored under its EXIF rotation."""

from coarsely.core.errors import CoarselyError
from coarsely.core.images import ImageFile, Size


def turn_needed(size: Size, image: ImageFile, where: object) -> int:
    """The EXIF orientation that sets labels of this size upright."""
    if size == image.size:
        return 1
    if image.orientation >= 5 and size == image.size[::-1]:
        return image.orientation
    raise CoarselyError(
        f"{where}: its labels are for a size of {size[1]}×{size[0]}, but {image.where} is "
        f"{image.size[1]}×{image.size[0]}. Use the image that was labelled, neither resized nor turned."
    )
