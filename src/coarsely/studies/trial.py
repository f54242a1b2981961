"""One trial: train as `train` does, then score."""

import tempfile
import time
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
from pydantic import BaseModel

from coarsely.core.classes import ClassSet
from coarsely.core.dataset import Dataset, Sample
from coarsely.core.errors import CoarselyError
from coarsely.core.portable import portable
from coarsely.core.progress import quiet
from coarsely.inference.card import Preprocessing
from coarsely.inference.trainable import Trainable
from coarsely.labels.survey import survey
from coarsely.metrics.confusion import confusion
from coarsely.networks.cache import FeatureCache
from coarsely.networks.hardware import one_thread
from coarsely.planning.mix import Mix
from coarsely.studies.config import Config
from coarsely.training.request import Request
from coarsely.training.run import run
from coarsely.training.tuning import FINE_TUNING_RATE

CACHE_BYTES = 20e9


@dataclass(frozen=True)
class Trial:
    key: str
    """A hash of all that decides the outcome."""
    mix: Mix
    seed: int
    samples: tuple[Sample, ...] = field(repr=False)
    """Told apart by their splits."""
    after: str | None = None
    """The key of the trial whose model this one continues."""
    earlier: bytes | None = field(default=None, repr=False)
    keep_model: bool = False

    def portable(self) -> "Trial":
        return replace(self, samples=tuple(map(portable, self.samples)))


class Outcome(BaseModel):
    counts: list[list[list[int]]]
    """For each test image: the pixels of each class that are right, that are in the truth, and that are predicted."""
    iterations: int
    seconds: float
    """Of training on one core, as if no features had been shared."""


@dataclass(frozen=True)
class Finished:
    outcome: Outcome | None = None
    model: bytes | None = None
    failure: str = ""


@dataclass(frozen=True)
class Runner:
    """What each worker does. One thread makes the result the same wherever it runs."""

    config: Config
    classes: ClassSet
    preprocessing: Preprocessing
    """That of all the labels, so that every trial sees an image alike."""
    cache: Path = Path()
    """Relative to the temporary folder of the worker's machine, unless it is absolute."""

    def __call__(self, trial: Trial) -> Finished:
        try:
            with one_thread(), quiet():
                return self._run(trial)
        except Exception as error:
            return Finished(failure=str(error) if isinstance(error, CoarselyError) else repr(error))

    def _run(self, trial: Trial) -> Finished:
        config, data = self.config, Dataset(self.classes, trial.samples)
        features, started = FeatureCache(tempfile.gettempdir() / self.cache, CACHE_BYTES), time.monotonic()
        earlier = Trainable.from_bytes(trial.earlier) if trial.earlier else None
        settings = dict(config.settings)
        if earlier and "learning_rate" in settings:
            settings["learning_rate"] = FINE_TUNING_RATE * float(settings["learning_rate"])
        request = Request.of(config.network, settings, earlier, config.minutes, trial.seed)
        request = replace(request, encode=features, preprocessing=self.preprocessing)
        model = run(survey(data.split("train", "val")).checked(), request, None)
        seconds = time.monotonic() - started + features.saved_seconds
        model, counts = replace(model, encode=features), []
        for sample in data.split("test"):
            matrix = confusion(sample.mask(), model.predict(sample.image.pixels()), len(self.classes))[:-1, :-1]
            counts.append(np.array([matrix.diagonal(), matrix.sum(1), matrix.sum(0)]).tolist())
        outcome = Outcome(counts=counts, iterations=model.card.history.kept_iteration, seconds=seconds)
        return Finished(outcome, model.to_bytes() if trial.keep_model else None)
