"""The score as a function of the labels, fitted to a study's cells.

The error, 100 less the mIoU, has two parts: one falls with the number of images, as a power law above a floor, and the
other is a penalty that grows with Δ and fades as fine labels are added. Priors keep a small study from fitting noise.
"""

import math
from dataclasses import dataclass
from statistics import median

import numpy as np
from scipy.optimize import approx_fprime, least_squares

from coarsely.core.errors import CoarselyError
from coarsely.labels.cost import STROKES_DELTA
from coarsely.planning.mix import Mix
from coarsely.planning.results import Results

_WITHIN_90 = 1.9
"""Standard deviations. It is a t-quantile, since the scatter is itself estimated from few independent cells."""
_USUAL_NOISE, _NOISE_WEIGHT = 0.04, 4
"""The relative scatter of errors that is assumed, and how many cells that assumption counts for."""
_DRIFT = 0.02
"""The relative doubt that each doubling beyond the study's sizes adds."""

# The mean and deviation of the log of: the error at the largest size; its relative slope there, against the log of the
# size; how fast that slope flattens; the penalty at the largest Δ, as a share of the error; its power of Δ; and how
# many rough labels one fine label outweighs. A head on frozen features levels off early. A network that learns
# everything gains almost as much from each doubling, as the lines of Zlateski et al. have it.
_FROZEN = np.array([(3, 3), (-1.6, 1), (-0.3, 0.3), (-1, 1.5), (0.3, 0.5), (2, 1.2)])
_LEARNING = np.array([(3, 3), (-1.4, 1), (-2.5, 0.7), (-1, 1.5), (0, 0.5), (3, 1.5)])


@dataclass(frozen=True)
class _Form:
    largest: int
    roughest: float

    def log_error(self, parameters: np.ndarray, mix: Mix) -> float:
        level, slope, bend, penalty, steepness, boost = np.exp(parameters.clip(-20, 20)).tolist()
        scarcity = 1 + slope * ((mix.images / self.largest) ** -min(bend, 4) - 1) / bend
        if scarcity < 0.5:  # Far beyond the study, it nears zero instead of crossing it.
            scarcity = 0.5 * math.exp(max(2 * scarcity - 1, -20))
        rough = [((STROKES_DELTA if isinstance(q, str) else q) / self.roughest, n) for q, n in mix.rough]
        blur = sum(n * delta ** min(steepness, 4) for delta, n in rough) / (mix.coarse + boost * mix.fine)
        return math.log(level * (scarcity + penalty * blur))


@dataclass(frozen=True)
class Curve:
    form: _Form
    parameters: np.ndarray
    covariance: np.ndarray
    noise: float
    smallest: int
    sampling_error: float

    @classmethod
    def fit(cls, results: Results) -> "Curve":
        mixes = [one.mix for one in results.cells]
        if len({mix.images for mix in mixes}) < 2:
            raise CoarselyError("These results hold one set size, which shows no trend. Run a study with two or more.")
        deltas = [STROKES_DELTA if isinstance(q, str) else q for mix in mixes for q, _ in mix.rough]
        form = _Form(max(mix.images for mix in mixes), max(deltas, default=STROKES_DELTA))
        means, deviations = (_FROZEN if results.network == "default" else _LEARNING).T
        seen = np.log([max(100 - one.miou, 0.05) for one in results.cells])
        # Cells of one size train on the same images, so a lucky draw lifts them all and counts only once.
        sizes = np.array([mix.coarse or mix.fine for mix in mixes])
        luck = np.array([one.miou_error or 0 for one in results.cells]) / np.exp(seen)
        shared = np.outer(luck, luck) * (sizes[:, None] == sizes)

        def misfit(parameters: np.ndarray, whitening: np.ndarray) -> np.ndarray:
            expected = [form.log_error(parameters, mix) for mix in mixes]
            return np.r_[np.linalg.solve(whitening, expected - seen), (parameters - means) / deviations]

        noise, best = _USUAL_NOISE, means
        for _ in range(3):
            whitening = np.linalg.cholesky(noise**2 * np.eye(len(seen)) + shared)
            found = least_squares(misfit, best, args=(whitening,))
            best, squares = found.x, np.square(noise * found.fun[: len(seen)]).sum()
            noise = math.sqrt((squares + _NOISE_WEIGHT * _USUAL_NOISE**2) / (max(len(seen) - 4, 0) + _NOISE_WEIGHT))
        errors = [one.miou_error for one in results.cells if one.miou_error and 2 * one.mix.images >= form.largest]
        covariance = np.linalg.inv(found.jac.T @ found.jac)
        return cls(form, best, covariance, noise, min(mix.images for mix in mixes), median(errors or [0]))

    def expected(self, mix: Mix) -> float:
        return max(0.0, 100 - math.exp(self.form.log_error(self.parameters, mix))) if mix.images else 0.0

    def error_at(self, images: int) -> float:
        """Scatter follows the error that scarcity causes more than the part that rough labels add."""
        return 100 - self.expected(Mix(images))

    def range(self, mix: Mix) -> tuple[float, float]:
        """Where nine outcomes in ten should fall."""
        if not mix.images:
            return 0.0, 0.0
        slopes = approx_fprime(self.parameters, self.form.log_error, 1e-6, mix)
        beyond = max(0, math.log2(mix.images / self.form.largest), math.log2(self.smallest / mix.images))
        error = 100 - self.expected(mix)
        fitted = slopes @ self.covariance @ slopes + self.noise**2 + (_DRIFT * beyond) ** 2
        reach = _WITHIN_90 * math.sqrt(fitted * error * self.error_at(mix.images) + self.sampling_error**2)
        return max(0.0, 100 - error - reach), min(100.0, 100 - error + reach)


def training_seconds(results: Results, mix: Mix) -> float | None:
    """From the study's own times: between its sizes as they went, and beyond them at the pace of the last two."""
    timed = [(one.mix.images, one.train_seconds) for one in results.cells if one.train_seconds]
    sizes = sorted({size for size, _ in timed})
    if not (sizes and mix.images):
        return None
    seconds = [median(took for size, took in timed if size == wanted) for wanted in sizes]
    half = float(np.interp(sizes[-1] / 2, sizes, seconds))
    power = np.clip(math.log2(seconds[-1] / half), 0.5, 1)
    return float(np.interp(mix.images, sizes, seconds) * max(1, mix.images / sizes[-1]) ** power)
