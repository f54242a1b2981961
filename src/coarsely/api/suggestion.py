"""`suggest`."""

from dataclasses import asdict, dataclass
from typing import Any, Unpack

from coarsely.api.data import Data, opened
from coarsely.core.errors import CoarselyError
from coarsely.core.files import PathLike
from coarsely.core.progress import log
from coarsely.formats.options import Reading
from coarsely.inference.segmenter import Segmenter, load
from coarsely.labels.duplicates import families
from coarsely.labels.survey import survey
from coarsely.selection.contents import read_contents
from coarsely.selection.picks import Pick, choose
from coarsely.selection.suspects import Suspect, find_suspects


@dataclass(frozen=True)
class Suggestions:
    picks: list[Pick]
    """Best first."""
    suspects: list[Suspect]
    """Existing labels that are most likely wrong, worst first."""

    @property
    def images(self) -> list[str]:
        return [pick.image for pick in self.picks]

    def to_json(self) -> dict[str, Any]:
        reasons = [pick.reason for pick in self.picks]
        return {"images": self.images, "reasons": reasons, "suspects": list(map(asdict, self.suspects))}


def suggest(
    data: Data, count: int, *, model: Segmenter | PathLike | None = None, seed: int = 0, **reading: Unpack[Reading]
) -> Suggestions:
    """Choose up to `count` unlabelled images outside val/ and test/, and list the labels most in doubt."""
    if count < 1 or seed < 0:
        raise CoarselyError("--count must be at least 1, and --seed at least 0.")
    segmenter = None if model is None else load(model)
    found = survey(opened(data, ("val", "test"), **reading)).checked()
    if not found.facts:
        raise CoarselyError(f"{found.dataset.where}: holds no images outside val/ and test/.")
    kin = families([facts.thumbnail for facts in found.facts if facts.thumbnail is not None])
    family = {id(facts.sample): int(number) for facts, number in zip(found.facts, kin, strict=True)}
    rule = (segmenter and segmenter.card.preprocessing.intensity) or found.intensity
    everything = read_contents(found.dataset.samples, rule, segmenter, seed)
    labelled = [contents for contents in everything if len(contents.labelled)]
    taken = {family[id(contents.sample)] for contents in labelled}
    candidates = [contents for contents in everything if family[id(contents.sample)] not in taken]
    names, kinds = segmenter.classes.names if segmenter else (), [family[id(c.sample)] for c in candidates]
    picks = choose(candidates, labelled, kinds, count, names) if candidates else []
    if len(picks) < count:
        log.warning("Only %d unlabelled images differ from the labelled ones and from each other.", len(picks))
    return Suggestions(picks, find_suspects(labelled, found.dataset.classes)[:count])
