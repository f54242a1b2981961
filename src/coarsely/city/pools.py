"""A city's folder: train/, val/ and test/ in the own layout, with each frame's position."""

import json
from dataclasses import asdict, astuple, dataclass, fields
from pathlib import Path

from coarsely.city.layout import zone_at
from coarsely.city.settings import FORMAT_VERSION, CitySettings
from coarsely.city.shots import Shot
from coarsely.core.atomic import require_free, write_file
from coarsely.core.dataset import SPLITS, Split
from coarsely.core.errors import CoarselyError, decoding
from coarsely.core.files import read_table, read_text, table_text
from coarsely.core.images import open_picture

SHOT_NOTE = "coarsely shot"
_SETTINGS, _POSITIONS = "city.json", "frames.csv"
_TURNS: tuple[Split, ...] = ("train", "test", "val", "train", "train", "train", "train", "test", "train", "train")


@dataclass(frozen=True)
class Frame:
    pool: Split
    number: int

    def image(self, out: Path) -> Path:
        return out / self.pool / "images" / f"{self.number:06d}.jpg"

    def mask(self, out: Path) -> Path:
        return out / self.pool / "masks" / f"{self.number:06d}.png"


def frames(count: int) -> list[Frame]:
    """70% train, 20% test and 10% val. A longer list starts with the shorter one, so a city can be extended."""
    return [Frame(_TURNS[number % len(_TURNS)], number) for number in range(count)]


def open_folder(out: Path, settings: CitySettings) -> None:
    """Start a city, or check that the one in `out` is this one."""
    wanted = {"format_version": FORMAT_VERSION, **asdict(settings)}
    if (out / _SETTINGS).exists():
        with decoding(out / _SETTINGS, "a city's settings"):
            stored = json.loads(read_text(out / _SETTINGS))
            if changed := [f"{key} {stored.get(key)}" for key, value in wanted.items() if stored.get(key) != value]:
                raise CoarselyError(f"{out}: holds a city with {', '.join(changed)}. Use those, or name a new folder.")
        for leftover in out.glob("*/*/.*.part"):
            leftover.unlink()
    else:
        require_free(out)
        write_file(out / _SETTINGS, json.dumps(wanted, indent=1).encode())
    for pool in SPLITS:
        if not (out / pool / "classes.txt").exists():
            write_file(out / pool / "classes.txt", settings.classes.listing.encode())


def write_positions(out: Path) -> list[Shot]:
    """Gather every frame's shot from its mask into its pool's frames.csv."""
    taken = []
    for pool in SPLITS:
        rows: list[list[object]] = [["image", *(field.name for field in fields(Shot)), "zone"]]
        for path in sorted((out / pool / "masks").glob("*.png")):
            with decoding(path, "a frame's mask"), open_picture(path, path) as picture:
                taken.append(shot := Shot(**json.loads(picture.info[SHOT_NOTE])))
            rows.append([f"{path.stem}.jpg", *astuple(shot), zone_at(shot.y).name])
        write_file(out / pool / _POSITIONS, table_text(rows).encode())
    return taken


def from_the_east(folder: Path) -> list[str]:
    """The names of a pool's frames, or of a city's training frames.

    The first n form a strip that spans the city in latitude and widens with n.
    """
    pool = folder / "train" if (folder / "train").is_dir() else folder
    if not (pool / _POSITIONS).is_file():
        raise CoarselyError(f"{pool}: has no {_POSITIONS}, which strip sampling needs. Use a city, or random sampling.")
    with decoding(pool / _POSITIONS, "a list of positions"):
        rows = [row for _, row in read_table(pool / _POSITIONS, "image")]
        return [Path(row["image"]).stem for row in sorted(rows, key=lambda row: -float(row["x"].replace(",", ".")))]
