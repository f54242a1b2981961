"""How a dataset's masks encode their classes. This is decided once, from all of them."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

from coarsely.core.classes import UNLABELLED, Mask
from coarsely.core.errors import CoarselyError, collecting
from coarsely.core.progress import in_threads
from coarsely.formats import snapping
from coarsely.formats.legends import Legend
from coarsely.formats.mask_files import GREY, MaskFile, Values, distinct, looked_up

_MOST_VALUES_IN_A_FILE = 60_000


@dataclass(frozen=True)
class _Scan:
    values: list[int]
    palette: tuple[int, ...] | None
    is_colour: bool

    @property
    def colours(self) -> list[int]:
        if self.palette:
            return [self.palette[value] for value in self.values]
        return self.values if self.is_colour else [value * GREY for value in self.values]


@dataclass(frozen=True)
class Encoding:
    """Turns a file into keys: its stored values, its colours, or its grey levels."""

    by_colour: bool = False
    grey: bool = False
    """Whether the colours are all grey, so that their keys are grey levels."""
    real: list[int] | None = None
    """The colours that blurred pixels are snapped to."""
    keys: dict[MaskFile, list[int]] = field(default_factory=dict, repr=False)
    """The keys that each file holds."""
    indexed: bool = False
    """Whether the keys are palette indices."""
    usual_palette: tuple[int, ...] = ()

    @property
    def keys_are_colours(self) -> bool:
        return self.by_colour and not self.grey

    def decode(self, file: MaskFile, table: dict[int, int]) -> Mask:
        raw = file.raw()
        values: Values = raw.colours() if self.by_colour else raw.values
        if self.grey:
            table = {key * GREY: value for key, value in table.items()}
        if self.real:
            positions = {position: table.get(colour, UNLABELLED) for position, colour in enumerate(self.real)}
            return looked_up(snapping.snap(values, self.real), positions, UNLABELLED)
        if strays := [value for value in distinct(values) if value not in table and value >= 0]:
            raise CoarselyError(
                f"{file.path}: holds the values {strays[:8]}, which name no class. Correct it or the classes."
            )
        return looked_up(values, table, UNLABELLED)


def decide(files: Sequence[MaskFile], legend: Legend, problems: list[str]) -> Encoding:
    def scan(file: MaskFile) -> _Scan | None:
        with collecting(problems):
            raw = file.raw()
            if len(values := distinct(raw.values)) > _MOST_VALUES_IN_A_FILE:
                raise CoarselyError(f"{file.path}: has {len(values):,} colours, so it is a photo, not a mask. Move it.")
            palette = None if raw.palette is None else tuple(raw.palette.tolist())
            return _Scan(values, palette and palettes.setdefault(palette, palette), raw.is_colour)
        return None

    palettes: dict[tuple[int, ...], tuple[int, ...]] = {}
    scans = {file: found for file, found in zip(files, in_threads(scan, files, "Reading masks"), strict=True) if found}
    by_colour, lossy = _colours_matter(list(scans.values()), legend), any(file.is_lossy for file in scans)
    values = {value for found in scans.values() for value in found.values}
    colours = {colour for found in scans.values() for colour in found.colours}
    indexed = not by_colour and any(found.palette for found in scans.values())
    listed = {
        *legend.by_colour,
        *(value * GREY for value in legend.by_value if value in (0, 255) or value > len(legend.by_value)),
    }
    real = None
    eight_bit = by_colour or (min(values, default=0) >= 0 and 32 < max(values, default=0) < 256)
    explained = colours <= legend.by_colour.keys() or values <= {*legend.by_value, UNLABELLED}
    if lossy or (eight_bit and not indexed and len(colours) > 4 and not explained and not _are_indices(values)):
        real = _real_colours(list(scans), lossy, listed)
    if real:
        by_colour, colours = True, set(real)
    grey = by_colour and all(colour % GREY == 0 for colour in colours)
    keys = {
        file: [key // GREY if grey else key for key in (real or (found.colours if by_colour else found.values))]
        for file, found in scans.items()
    }
    counts = Counter(found.palette for found in scans.values() if found.palette)
    usual = next((palette for palette, count in counts.items() if 2 * count > counts.total()), ())
    return Encoding(by_colour, grey, real, keys, indexed, usual)


def _are_indices(values: set[int]) -> bool:
    return max(values - {UNLABELLED}, default=0) < 32


def _real_colours(files: list[MaskFile], lossy: bool, listed: set[int]) -> list[int] | None:
    tally = snapping.Tally(Counter(), Counter(), Counter())
    for part in in_threads(lambda file: snapping.Tally.of(file.raw().colours(), lossy), files, "Reading masks"):
        tally += part
    real = snapping.real_colours(tally, lossy, listed)
    if real is not None and len(real) < 2:
        raise CoarselyError(f"{files[0].path}: JPEG has blurred the masks' classes into one. Export them as PNG.")
    return real


def _colours_matter(scans: list[_Scan], legend: Legend) -> bool:
    """Whether palette files are to be read by their colours instead of their indices."""
    if any(found.is_colour for found in scans):
        return True
    paletted = [found for found in scans if found.palette]
    if not paletted or any(len(set(found.colours)) < len(found.values) for found in paletted):
        return False
    indices, colours = defaultdict(set), defaultdict(set)
    for found in paletted:
        for index, colour in zip(found.values, found.colours, strict=True):
            indices[colour].add(index)
            colours[index].add(colour)
    if indices.keys() <= legend.by_colour.keys() or any(len(used) > 1 for used in indices.values()):
        return True
    if all(colour % GREY == 0 for colour in indices):
        greys = {colour // GREY for colour in indices}
        return not legend.by_value or greys <= {*legend.by_value, UNLABELLED}
    # An optimiser leaves only the colours that a file uses, and renumbers them. A fuller palette keeps its indices.
    trimmed = any(set(found.palette or ()) - {0} <= set(found.colours) for found in paletted)
    return any(len(used) > 1 for used in colours.values()) and (trimmed or not legend.by_value)
