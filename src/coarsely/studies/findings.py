"""The five findings of Zlateski et al. (CVPR 2018), each put to a test on a study's own runs.

Each test is one number for each seed. Its 90% t-interval over the seeds gives the verdict.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Literal

import numpy as np
from scipy.special import stdtrit

from coarsely.core.dataset import Quality
from coarsely.labels.cost import CostModel
from coarsely.labels.notation import quality_name
from coarsely.planning.mix import Mix
from coarsely.studies.tally import Run

_SAME_WITHIN = 2.0

Verdict = Literal["holds", "does not hold", "inconclusive"]


@dataclass(frozen=True)
class Finding:
    claim: str
    test: str
    verdict: Verdict
    evidence: str


@dataclass(frozen=True)
class _Seed:
    runs: list[Run]
    costs: CostModel

    def log_hours(self, run: Run) -> float:
        return math.log2(run.mix.hours(self.costs))

    @property
    def rough(self) -> list[Run]:
        return [run for run in self.runs if not run.mix.fine]

    def at_cost_of(self, run: Run, quality: Quality | None) -> float | None:
        """What one quality alone scores for the hours of `run`, if its sizes bracket them."""
        alone = [other for other in self.runs if len(other.mix.groups) == 1 and other.mix.delta == quality]
        points = sorted((self.log_hours(other), other.miou) for other in alone)
        if not points or not points[0][0] - 1e-9 <= self.log_hours(run) <= points[-1][0] + 1e-9:
            return None
        return float(np.interp(self.log_hours(run), *np.array(points).T))

    def quality_effect(self) -> float | None:
        qualities = {run.mix.delta for run in self.rough}
        gaps = [
            run.miou - other
            for run in self.rough
            for quality in qualities
            if quality and self.costs.seconds(quality) < self.costs.seconds(run.mix.rough[0][0])
            if (other := self.at_cost_of(run, quality)) is not None
        ]
        return _mean(gaps)

    def rough_lead(self, quality: Quality | None = None) -> float | None:
        rough = [run for run in self.rough if quality in (None, run.mix.delta)]
        return _mean([run.miou - fine for run in rough if (fine := self.at_cost_of(run, None)) is not None])

    def mixed_lead(self) -> float | None:
        leads = []
        for run in self.runs:
            fine_hours = run.mix.fine * self.costs.seconds("fine") / 3600
            if run.mix.fine and run.mix.rough and fine_hours <= run.mix.hours(self.costs) / 2:
                rivals = [self.at_cost_of(run, quality) for quality in {other.mix.delta for other in self.runs}]
                if scores := [score for score in rivals if score is not None]:
                    leads.append(run.miou - max(scores))
        return _mean(leads)

    def time_growth(self) -> float | None:
        sizes, seconds = np.log2([(run.mix.images, run.seconds) for run in self.runs]).T
        return float(100 * (2 ** np.polyfit(sizes, seconds, 1)[0] - 1)) if np.ptp(sizes) else None

    def fine_lead(self) -> float | None:
        fine = {run.mix.fine: run.miou for run in self.runs if not run.mix.rough}
        few = sorted(fine)[:2]
        return _mean([fine[run.mix.coarse] - run.miou for run in self.rough if run.mix.coarse in few])


def _mean(values: list[float]) -> float | None:
    return fmean(values) if values else None


def _above_zero(low: float, high: float) -> Verdict:
    return "holds" if low > 0 else "does not hold" if high < 0 else "inconclusive"


def _near_zero(low: float, high: float) -> Verdict:
    if max(-low, high) < _SAME_WITHIN:
        return "holds"
    return "does not hold" if low > _SAME_WITHIN or high < -_SAME_WITHIN else "inconclusive"


_TESTS: list[tuple[str, str, Callable[[_Seed], float | None], Callable[[float, float], Verdict], str]] = [
    (
        "With coarse labels, accuracy follows the hours spent, whatever their quality.",
        f"The mean lead of each coarse quality over every rougher one, at equal hours, is within ±{_SAME_WITHIN:g}.",
        _Seed.quality_effect,
        _near_zero,
        " points",
    ),
    (
        "At equal hours, coarse labels beat fine ones.",
        "The mean lead of the coarse cells over fine labels of the same cost is above 0.",
        _Seed.rough_lead,
        _above_zero,
        " points",
    ),
    (
        "Many coarse labels and then a few fine ones do best, if half the hours or more go to the coarse ones.",
        "The mean lead of such mixes over the best single quality of the same cost is above 0.",
        _Seed.mixed_lead,
        _above_zero,
        " points",
    ),
    (
        "The price is training time, which grows with the number of images.",
        "The fitted growth of training time, for twice the images, is above 0.",
        _Seed.time_growth,
        _above_zero,
        "%",
    ),
    (
        "When images are few, fine labels win.",
        "At the two smallest sizes, the mean lead of fine labels over as many coarse ones is above 0.",
        _Seed.fine_lead,
        _above_zero,
        " points",
    ),
]


def judge(runs: Sequence[Run], costs: CostModel) -> list[Finding]:
    seeds = [_Seed([run for run in runs if run.seed == seed], costs) for seed in sorted({run.seed for run in runs})]
    findings = []
    for claim, test, measure, rule, unit in _TESTS:
        values = [value for seed in seeds if (value := measure(seed)) is not None]
        verdict: Verdict = "inconclusive"
        if len(values) > 1:
            mean, reach = fmean(values), stdtrit(len(values) - 1, 0.95) * stdev(values) / len(values) ** 0.5
            verdict = rule(mean - reach, mean + reach)
            evidence = f"{mean:+z.1f}{unit}, between {mean - reach:+z.1f} and {mean + reach:+z.1f}"
        else:
            evidence = f"{values[0]:+z.1f}{unit}, from one seed" if values else "the grid has no such cells to compare"
        if measure is _Seed.rough_lead:
            evidence += _leads_of_each_quality(seeds)
        findings.append(Finding(claim, test, verdict, evidence))
    return findings


def _leads_of_each_quality(seeds: list[_Seed]) -> str:
    """A mean near zero may hide one quality that wins and another that loses."""
    leads = []
    for quality, _ in Mix.of(group for seed in seeds for run in seed.rough for group in run.mix.rough).rough:
        if each := [lead for seed in seeds if (lead := seed.rough_lead(quality)) is not None]:
            leads.append(f"{quality_name(quality)} {fmean(each):+z.1f}")
    return f" ({', '.join(leads)})" if len(leads) > 1 else ""
