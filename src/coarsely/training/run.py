"""One run, from surveyed labels to a model."""

import hashlib
import math
import time
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import torch

from coarsely.core.errors import CoarselyError, validating
from coarsely.core.progress import log
from coarsely.core.recipe import Recipe
from coarsely.inference.card import Card, Preprocessing, PretrainedWeights
from coarsely.inference.segmenter import Segmenter
from coarsely.labels.survey import Survey
from coarsely.networks.base import Network
from coarsely.networks.catalogue import build, kind
from coarsely.networks.hardware import device, own_randomness
from coarsely.training.batches import Crops
from coarsely.training.loop import fit
from coarsely.training.store import Tile, fill_store
from coarsely.training.tuning import PROFILES, Overrides, choose_recipe, choose_scale
from coarsely.training.validation import split_for_validation
from coarsely.training.workspace import workspace

_SIGNATURES = 64
_VALIDATION_BATCHES = 16
_ENCODING_SHARE_OF_TIME = 0.55
_SAVED_WEIGHTS_A_SECOND = 3e7
_SAME_SCALE_WITHIN = 1.5


@dataclass(frozen=True)
class Request:
    """What the user asked for, checked before any data is read."""

    recipe: Recipe
    overrides: Overrides
    earlier: Segmenter | None
    deadline: float

    @classmethod
    def of(
        cls,
        network: str | None,
        settings: Mapping[str, object],
        earlier: Segmenter | None,
        minutes: float | None,
        seed: int,
    ) -> "Request":
        if not 0 <= seed < 2**32:
            raise CoarselyError(f"The seed {seed} is not between 0 and {2**32 - 1}.")
        if minutes is not None and not 0 < minutes < math.inf:
            raise CoarselyError(f"--minutes must be more than 0, not {minutes}.")
        base = earlier.card.recipe if earlier else Recipe(network or "default")
        if network not in (None, base.network):
            raise CoarselyError(f"The model to continue is a {base.network}, not a {network}. Leave --network out.")
        with validating(f"The network {base.network}"):
            overrides = Overrides.model_validate(settings)
            own = {name: value for name, value in settings.items() if name not in Overrides.model_fields}
            chosen = kind(base.network).settings_type.model_validate({**base.settings, **own})
        if earlier and (fixed := [n for n in chosen.structure if getattr(chosen, n) != base.settings[n]]):
            raise CoarselyError(f"The model to continue has its own {', '.join(fixed)}, which cannot change.")
        recipe = replace(
            PROFILES[base.network].recipe,
            network=base.network,
            settings=chosen.model_dump(),
            seed=seed,
            minutes=minutes,
        )
        return cls(recipe, overrides, earlier, time.monotonic() + 60 * (minutes or math.inf))


def run(found: Survey, request: Request, out: Path | None) -> Segmenter:
    """Train on the labelled samples, and save the model if there is an `out`."""
    wanted, earlier, classes = request.recipe, request.earlier, found.dataset.classes
    found, held = (
        split_for_validation(found, wanted.seed) if wanted.until_converged else (found, replace(found, facts=()))
    )
    _check_classes(found, earlier)
    preprocessing = _preprocessing(found, request)
    key = _key(preprocessing, wanted.network, [(facts.sample.name, facts.pixels.tolist()) for facts in found.labelled])
    with own_randomness(wanted.seed), workspace(out, key) as folder:
        network = build(wanted.network, len(classes), wanted.settings)
        if earlier:
            network.inherit(earlier.network)
        else:
            network.start()
        cap = PROFILES[wanted.network].disk_cap
        until = time.monotonic() + _ENCODING_SHARE_OF_TIME * (request.deadline - time.monotonic())
        store = fill_store(found, network, preprocessing, folder, wanted.seed, cap, until)
        pixels, area = np.sum([tile.pixels for tile in store.tiles], 0), sum(tile.area for tile in store.tiles)
        recipe = choose_recipe(wanted, network, request.overrides, pixels, area, continues=bool(earlier))
        checks = held.labelled and fill_store(held, network, preprocessing, folder, wanted.seed, cap / 10, until).tiles
        validation = (
            list(map(Crops(checks, network, recipe, varied=False).batch, range(_VALIDATION_BATCHES))) if checks else []
        )
        checkpoint = folder / _key(recipe, earlier and earlier.card, [tile.path.name for tile in store.tiles])
        saving = (
            0.5
            + sum(weight.numel() for weight in network.parameters() if weight.requires_grad) / _SAVED_WEIGHTS_A_SECOND
        )
        seconds = max(request.deadline - time.monotonic() - saving, 1e-3)
        history = fit(network, Crops(store.tiles, network, recipe).batch, recipe, checkpoint, validation, seconds)
        card = Card(
            classes=classes.names,
            recipe=recipe,
            history=history,
            preprocessing=preprocessing,
            pretrained=PretrainedWeights(**asdict(network.pretrained)) if network.pretrained else None,
            training_images=tuple(sorted({*store.digests, *(earlier.card.training_images if earlier else ())})),
        )
        model = Segmenter(card, network, _signatures(network, store.tiles))
        if out:
            model.save(out)
    return model


def _preprocessing(found: Survey, request: Request) -> Preprocessing:
    """A continued model keeps its own, unless the new images are of quite another size."""
    scale = choose_scale(found, PROFILES[request.recipe.network], request.overrides.scale)
    if not request.earlier:
        return Preprocessing(scale=scale, intensity=found.intensity)
    own = request.earlier.card.preprocessing
    change = np.median([own.scale.factor(facts.sample.image.size) for facts in found.labelled]) / own.scale.usual_factor
    fits = 1 / _SAME_SCALE_WITHIN < change < _SAME_SCALE_WITHIN and not request.overrides.scale
    return Preprocessing(scale=own.scale if fits else scale, intensity=own.intensity or found.intensity)


def _check_classes(found: Survey, earlier: Segmenter | None) -> None:
    names, where = found.dataset.classes.names, found.dataset.where
    drawn = [name for name, count in zip(names, found.pixels, strict=True) if count]
    if not drawn:
        raise CoarselyError(
            f"{where}: has no labelled pixel outside val/ and test/. Label some images, or name their folder."
        )
    if len(drawn) == 1 and (earlier or len(names) == 1):
        raise CoarselyError(
            f"{where}: only {drawn[0]!r} is labelled, so there is nothing to tell it from. "
            "Label a second class, such as the background."
        )
    if len(drawn) == 1:
        log.warning(
            "Only %r is labelled, so this model will give every pixel that class. Label the others too.", drawn[0]
        )
    elif unseen := [name for name in names if name not in drawn]:
        log.warning(
            "No pixel is labelled as %s, so the model %s that.",
            ", ".join(unseen),
            "may forget" if earlier else "cannot learn",
        )


def _key(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def _signatures(network: Network, tiles: list[Tile]) -> torch.Tensor:
    pairs = (
        [torch.tensor(array[None], device=device()) for array in tile.arrays()[:2]] for tile in tiles[:_SIGNATURES]
    )
    return torch.cat([network.signature(image, features.float()) for image, features in pairs]).half().cpu()
