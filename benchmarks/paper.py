"""The experiment of Zlateski et al. on Auto City, shrunk to four hours of one core. A stopped run resumes."""

import argparse
import logging
from pathlib import Path

from common import tell, timed
from planner import extrapolated

import coarsely
from coarsely.labels.cost import PAPER_FINE_SECONDS, paper_share
from coarsely.studies.config import read_config

FRAMES, WIDTH, PAPER_WIDTH = 620, 384, 768
SHRINK = WIDTH / PAPER_WIDTH


def qualities(*deltas: float) -> dict[str, object]:
    """Fine labels and these of the paper's Δ, which shrink with the frames and keep their cost."""
    seconds = {f"{delta * SHRINK:g}": PAPER_FINE_SECONDS * paper_share(delta) for delta in deltas}
    return {
        "qualities": ["fine", *(delta * SHRINK for delta in deltas)],
        "seconds": {"fine": PAPER_FINE_SECONDS} | seconds,
    }


GRID = {"seeds": 3, "sizes": [25, 100, 400], "then_fine": [8, 25], "then_fine_from": 100} | qualities(4, 32)
FEW_CELLS = {"sizes": [25, 100], "then_fine": []} | qualities(4)
STUDIES = {
    "fusionnet": ("fusionnet", GRID, {"scale": 0.3333, "crop": 64, "learning_rate": 0.001, "steps": 2000}),
    "default": ("fusionnet", GRID, {}),
    "fcn16": ("fcn16", FEW_CELLS, {"scale": 0.5, "crop": 128, "steps": 150}),
    "deeplab": ("deeplab", FEW_CELLS, {"scale": 0.5, "crop": 128, "steps": 300}),
}
"""For each network: the built-in protocol, what changes in it, and the network's settings."""


def rerun(network: str, out: Path, workers: int | None) -> None:
    protocol, changes, settings = STUDIES[network]
    config = read_config(protocol).model_dump() | changes | {"network": network, "settings": settings}
    done, seconds = timed(lambda: coarsely.study(out / "city", out / network, config=config, workers=workers))
    tell(f"{network}: this run", seconds / 60, "minutes")
    for number, finding in enumerate(done.findings, 1):
        print(f"{network}: finding {number} {finding.verdict}: {finding.evidence}")
    if len(sizes := config["sizes"]) > 2:
        figures = extrapolated(done.results, sizes[-2])
        for what, value in zip(("mean error", "percentage inside the range", "widest range"), figures, strict=True):
            tell(f"{network}: the planner on {sizes[-1]} images, {what}", value)


if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--out", type=Path, default=Path("build/paper"))
    arguments.add_argument("--only", nargs="+", choices=("city", *STUDIES), default=("city", *STUDIES))
    arguments.add_argument("--workers", type=int)
    given = arguments.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("coarsely").setLevel(logging.INFO)
    if "city" in given.only:
        coarsely.render_city(given.out / "city", FRAMES, coarsely.CitySettings(width=WIDTH, vehicles_only=True))
    for name in (name for name in STUDIES if name in given.only):
        rerun(name, given.out, given.workers)
