"""model.json: everything about a model but its weights."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

from coarsely.core.errors import require_known_version
from coarsely.core.intensity import Intensity
from coarsely.core.recipe import History, Recipe
from coarsely.core.scale import Scale

FORMAT_VERSION = 1


class _Frozen(BaseModel):
    model_config = ConfigDict(frozen=True)


class Preprocessing(_Frozen):
    scale: Scale
    intensity: Intensity | None
    """None if every training image had 8 bits."""


class PretrainedWeights(_Frozen):
    name: str
    sha256: str
    licence: str


class Card(_Frozen):
    format_version: Literal[1] = 1
    classes: tuple[str, ...]
    recipe: Recipe
    history: History = History()
    preprocessing: Preprocessing
    pretrained: PretrainedWeights | None
    training_images: tuple[str, ...]
    """Hashes of the pixels of the images whose labels it learned from."""


def parsed_card(fields: dict[str, Any], where: object) -> Card:
    require_known_version(where, fields["format_version"], FORMAT_VERSION)
    return Card.model_validate(fields)
