"""Train the built-in model: python scripts/train_outdoor.py STANFORD/train"""

import argparse
import logging
import shutil
import tempfile
from pathlib import Path

import coarsely

HOME = Path(__file__).parent.parent / "src/coarsely/builtin/outdoor"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="Stanford Background's training images, in the product's own layout")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    model = coarsely.train(parser.parse_args().data)
    with tempfile.TemporaryDirectory() as folder:
        model.save(folder)
        shutil.copytree(folder, HOME, dirs_exist_ok=True)
