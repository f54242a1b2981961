"""Render the frames that `coarsely demo` runs on: python scripts/bundle_demo.py"""

import logging
import shutil
import tempfile
from pathlib import Path

import coarsely

HOME = Path(__file__).parent.parent / "src/coarsely/builtin/city"
COUNTS = {"train": 16, "test": 8}

if __name__ == "__main__":
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    with tempfile.TemporaryDirectory() as folder:
        coarsely.render_city(folder, 40, coarsely.CitySettings(width=384, samples=4))
        shutil.rmtree(HOME, ignore_errors=True)
        for pool, count in COUNTS.items():
            source = Path(folder) / pool
            for part in ("images", "masks"):
                (HOME / pool / part).mkdir(parents=True)
                for path in sorted((source / part).iterdir())[:count]:
                    shutil.copy(path, HOME / pool / part)
            shutil.copy(source / "classes.txt", HOME / pool)
