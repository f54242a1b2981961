"""The planner: on the paper's table, and from a pilot to a plan that is then carried out."""

import argparse
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import numpy as np
from common import EVERY, Bench, at_quality, others_unlabelled, parser, subset, tell, timed

import coarsely
from coarsely.planning.curve import Curve
from coarsely.planning.mix import Mix
from coarsely.planning.results import Results, read_results

HOURS = 0.8


def extrapolated(whole: Results, most: int) -> tuple[float, float, float]:
    """Fit the cells of up to `most` images. Of the others: the mean error, the percentage inside, the widest range."""
    small = tuple(one for one in whole.cells if max(one.mix.fine, one.mix.coarse) <= most)
    curve, large = Curve.fit(replace(whole, cells=small)), [one for one in whole.cells if one not in small]
    low, high, true = np.array([(*curve.range(one.mix), one.miou) for one in large]).T
    error = fmean(abs(curve.expected(one.mix) - one.miou) for one in large)
    return error, 100 * ((low <= true) & (true <= high)).mean(), (high - low).max()


def table(path: Path) -> None:
    error, inside, widest = extrapolated(read_results(path), 12000)
    tell("Table 1: mean error", error, most=0.6)
    tell("Table 1: inside the range", inside, "%", least=80)
    tell("Table 1: the widest range", widest, most=3)


def pilot(options: argparse.Namespace, name: str) -> None:
    pool = Bench(options, name).pool
    data = others_unlabelled(subset(pool, 40, 100), pool)
    tell(f"{name}: the pilot", timed(lambda: coarsely.study(data, options.out / name))[1] / 60, "minutes", most=10)


def carried_out(options: argparse.Namespace, name: str) -> None:
    bench, results, costs = Bench(options, name), read_results(options.out / name), coarsely.CostModel()
    plan = coarsely.plan(results, hours=HOURS, from_scratch=True)
    print(f"{name}: {plan.summary} It promises {plan.expected_miou}, between {plan.low} and {plan.high}.")
    wanted = Mix.of([("fine", plan.fine_images), (plan.delta, plan.coarse_images)])
    grid = [Mix.of([(q, int(3600 * HOURS / costs.seconds(q) + 1e-6))]) for q in ("fine", 4.0, 8.0, 16.0, 32.0)]
    scores, settings = {}, {"scale": results.scale} if results.scale else {}
    for mix in dict.fromkeys([wanted, *grid]):
        each = []
        for seed in range(options.seeds):
            order = iter(np.random.default_rng(seed).permutation(len(bench.pool)))
            parts = [
                at_quality(replace(bench.pool, samples=tuple(bench.pool.samples[next(order)] for _ in range(count))), q)
                for q, count in mix.groups
            ]
            each.append(bench.score(bench.train(coarsely.Dataset.merge(parts), seed, **settings), EVERY[name]).miou)
        scores[mix] = fmean(each)
        tell(f"{name}: {mix}", scores[mix], "mIoU")
    tell(f"{name}: from its promise", abs(scores[wanted] - plan.expected_miou), most=3)
    tell(f"{name}: below the best mix", max(scores.values()) - scores[wanted], most=1)


if __name__ == "__main__":
    arguments = parser(__doc__, ("table", "pilot", "plan"))
    arguments.add_argument("--sets", nargs="+", default=list(EVERY))
    arguments.add_argument("--seeds", type=int, default=3)
    arguments.add_argument("--out", type=Path, default=Path("build/pilots"))
    given = arguments.parse_args()
    if "table" in given.only:
        table(given.data / "zlateski-table1.csv")
    for step, work in (("pilot", pilot), ("plan", carried_out)):
        for chosen in given.sets * (step in given.only):
            work(given, chosen)
