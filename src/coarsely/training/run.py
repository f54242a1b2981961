"""One run, from surveyed labels to a model."""

import hashlib
from dataclasses import asdict
from pathlib import Path

import numpy as np
import torch

from coarsely.core.errors import CoarselyError
from coarsely.core.progress import log
from coarsely.inference.card import Card, Preprocessing, PretrainedWeights
from coarsely.inference.segmenter import Segmenter
from coarsely.labels.survey import Survey
from coarsely.networks.base import Network
from coarsely.networks.catalogue import build
from coarsely.networks.hardware import device, own_randomness
from coarsely.training.batches import Crops
from coarsely.training.loop import fit
from coarsely.training.store import Tile, fill_store
from coarsely.training.tuning import choose_recipe, choose_scale
from coarsely.training.workspace import workspace

_SIGNATURES = 64


def run(found: Survey, seed: int, out: Path | None) -> Segmenter:
    """Train on the labelled samples, and save the model if there is an `out`."""
    classes = found.dataset.classes
    _require_two_classes(found)
    preprocessing = Preprocessing(scale=choose_scale(found), intensity=found.intensity)
    key = _key(preprocessing, seed, [(facts.sample.name, facts.pixels.tolist()) for facts in found.labelled])
    with own_randomness(seed):
        network = build("default", len(classes))
        with workspace(out, key) as folder:
            store = fill_store(found, network, preprocessing, folder, seed)
            cells = sum(int(np.prod(tile.layout["features"].shape[:2])) for tile in store.tiles)
            recipe = choose_recipe(np.sum([tile.pixels for tile in store.tiles], 0), cells, seed)
            checkpoint = folder / _key(recipe, [tile.path.name for tile in store.tiles])
            fit(network, Crops(store.tiles, network, recipe).batch, recipe, checkpoint)
            card = Card(
                classes=classes.names,
                recipe=recipe,
                preprocessing=preprocessing,
                pretrained=PretrainedWeights(**asdict(network.pretrained)),
                training_images=tuple(store.digests),
            )
            model = Segmenter(card, network, _signatures(network, store.tiles))
            if out:
                model.save(out)
    return model


def _require_two_classes(found: Survey) -> None:
    names, where = found.dataset.classes.names, found.dataset.where
    drawn = [name for name, count in zip(names, found.pixels, strict=True) if count]
    if not drawn:
        raise CoarselyError(f"{where}: has no labelled pixel outside val/ and test/. Label a few images first.")
    if len(drawn) == 1:
        raise CoarselyError(
            f"{where}: only {drawn[0]!r} is labelled, so there is nothing to tell it from. "
            "Label a second class, such as the background."
        )
    if unseen := [name for name in names if name not in drawn]:
        log.warning("No pixel is labelled as %s, so the model cannot learn that.", ", ".join(unseen))


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _signatures(network: Network, tiles: list[Tile]) -> torch.Tensor:
    features = (torch.tensor(tile.arrays()[1][None], device=device()).float() for tile in tiles[:_SIGNATURES])
    return torch.cat([network.signature(part) for part in features]).half().cpu()
