"""The planner's three answers."""

import math
import shlex
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from coarsely.core.dataset import Quality
from coarsely.core.errors import CoarselyError
from coarsely.labels.cost import CostModel
from coarsely.labels.notation import quality_name
from coarsely.planning.curve import Curve, training_seconds
from coarsely.planning.mix import Mix
from coarsely.planning.results import Results

Verdict = Literal["label", "stop labelling", "out of reach", "estimate"]

_WORTH_LABELLING = 0.25
_FARTHEST = 100
"""No target is promised that needs more than this many times the study's largest set."""
_FAR = 4
_SPLITS_TRIED = 48


@dataclass(frozen=True)
class Plan:
    verdict: Verdict
    summary: str
    delta: Quality | None
    coarse_images: int
    fine_images: int
    hours: float
    expected_miou: float
    low: float
    high: float
    training_seconds: float | None
    commands: tuple[str, ...]
    notes: tuple[str, ...]

    def to_json(self) -> dict[str, Any]:
        return asdict(self)


class Planner:
    """`had` are the labels that exist, and `available` counts all images, those included."""

    def __init__(self, results: Results, costs: CostModel, had: Mix, available: int | None) -> None:
        self._results, self._costs, self._had = results, costs, had
        self._available = math.inf if available is None else max(available, had.images)
        self._curve = Curve.fit(results)
        self._studied = Mix.of(group for one in results.cells for group in one.mix.groups)

    def for_hours(self, hours: float) -> Plan:
        new = self._best(hours)
        gain = self._expected(new) - self._expected(Mix())
        if not (new.images or self._had.images):
            raise CoarselyError(f"{hours:g} hours are too few to label one image. Give more.")
        if self._had.images and gain < _WORTH_LABELLING:
            why = f"{hours:g} more hour{'s' * (hours != 1)} would add {max(gain, 0):.1f} points"
            return self._plan("stop labelling", f"Stop labelling: {why}.", Mix(), self._had)
        return self._plan("label", f"Label {new}.", new, self._total(new))

    def for_target(self, target: float) -> Plan:
        if self._had.images and self._expected(Mix()) >= target:
            return self._plan("stop labelling", "Stop labelling: the labels at hand reach that.", Mix(), self._had)
        most = int(min(self._available, _FARTHEST * self._curve.form.largest))
        low, high = 0.0, max(Mix.of([(quality, most)]).hours(self._costs) for quality, _ in self._studied.groups)
        if self._expected(new := self._best(high, most)) < target:
            limit = f"all {most:,} images" if most == self._available else f"{most:,} images"
            summary = f"Out of reach: even {limit} would score {self._expected(new):.1f}, with {self._total(new)}."
            return self._plan("out of reach", summary, new, self._total(new))
        for _ in range(30):
            middle = (low + high) / 2
            low, high = (low, middle) if self._expected(self._best(middle, most)) >= target else (middle, high)
        new = self._best(high, most)
        return self._plan("label", f"Label {new}.", new, self._total(new))

    def for_mix(self, mix: Mix) -> Plan:
        if not mix.images:
            raise CoarselyError("--mix holds no images. Write it as 8:48000,fine:1000.")
        if mix.images > self._available:
            return self._plan("out of reach", f"Out of reach: there are only {self._available:,} images.", mix, mix)
        return self._plan("estimate", f"With {mix} in all.", mix, mix)

    def _total(self, new: Mix) -> Mix:
        return (self._had + new).within(self._available)

    def _expected(self, new: Mix) -> float:
        return self._curve.expected(self._total(new))

    def _best(self, hours: float, most: float = math.inf) -> Mix:
        """Only qualities that the study tried are considered. A label may replace a rougher one, but no other."""
        seconds, room = 3600 * hours + 1e-6, min(self._available, most) - self._had.fine
        most_fine = int(min(seconds / self._costs.seconds("fine"), max(room, 0))) if self._studied.fine else 0
        counts = {0, most_fine, *np.geomspace(1, most_fine or 1, _SPLITS_TRIED).astype(int).tolist()}
        options = [Mix(most_fine)]
        for quality, _ in self._studied.rough:
            as_good = sum(n for q, n in self._had.rough if self._costs.seconds(q) >= self._costs.seconds(quality))
            for fine in sorted(count for count in counts if count <= most_fine):
                left = (seconds - fine * self._costs.seconds("fine")) / self._costs.seconds(quality)
                options.append(Mix.of([("fine", fine), (quality, int(max(0, min(left, room - fine - as_good))))]))
        return max(options, key=self._expected)

    def _plan(self, verdict: Verdict, summary: str, new: Mix, total: Mix) -> Plan:
        seconds, (low, high) = training_seconds(self._results, total), self._curve.range(total)
        return Plan(
            *(verdict, summary, new.delta, new.coarse, new.fine, round(new.hours(self._costs), 4)),
            *(round(self._curve.expected(total), 2), round(low, 2), round(high, 2)),
            training_seconds=seconds and round(seconds, 1),
            commands=tuple(self._commands(new if verdict == "label" else Mix())) if verdict != "out of reach" else (),
            notes=tuple(self._notes(verdict, total)),
        )

    def _commands(self, new: Mix) -> list[str]:
        data = self._results.data or "DATA"
        data = shlex.quote(f"./{data}" if data.startswith("-") else data)
        network = self._results.network
        train = f"coarsely train {data} --out model"
        train += f" --network {shlex.quote(network)}" if network and network != "default" else ""
        train += f" --set scale={self._results.scale:g}" if self._results.scale else ""
        train += "".join(f" --set {shlex.quote(setting)}" for setting in self._results.settings)
        train += f" --minutes {self._results.minutes:g}" if self._results.minutes else ""
        if not new.images:
            return [train]
        fresh = int(min(new.images, self._available - self._had.images))
        return [*[f"coarsely suggest {data} --count {fresh}"] * (fresh > 0), f"coarsely serve {data}", train]

    def _notes(self, verdict: Verdict, total: Mix) -> list[str]:
        notes = []
        if self._had.images and verdict != "estimate":
            notes.append(f"This comes on top of the study's {self._had}, which score {self._expected(Mix()):.1f}.")
        if total.images >= self._available:
            notes.append(f"There are only {self._available:,} images, so any further label replaces a rougher one.")
            notes.append("If you have more images, give their number with --images.")
        if (times := total.images / self._curve.form.largest) > _FAR:
            notes.append(f"That is {times:.0f} times the study's largest set. Study again on the way there.")
        if times > 1 and (self._results.minutes or any(s.startswith("steps=") for s in self._results.settings)):
            notes.append("The study limited its training, so a larger set may score below this range under that limit.")
        if not (self._studied.fine and self._studied.rough):
            untried = "rough" if self._studied.fine else "fine"
            notes.append(f"The study trained on no {untried} labels, so it cannot tell what those would give.")
        elif untried := " or ".join(quality_name(q) for q, _ in total.rough if q not in dict(self._studied.rough)):
            notes.append(f"The study did not try {untried}, so that part is inferred from its other qualities.")
        return [*notes, self._costs.source + " Give your own with --seconds." * (not self._costs.timings)]
