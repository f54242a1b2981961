"""Suggested images against half as many again drawn at random."""

from dataclasses import replace
from statistics import fmean

from common import parser, subset, tell

import coarsely

if __name__ == "__main__":
    arguments = parser(__doc__, ("stanford", "camvid"))
    arguments.add_argument("--seeds", type=int, default=3)
    options = arguments.parse_args()
    for name in options.only:
        train, test = (coarsely.read(options.data / name / split) for split in ("train", "test"))
        bare = replace(train, samples=tuple(replace(sample, labels=None) for sample in train))
        orders = [coarsely.suggest(bare, 16, seed=seed).images for seed in range(options.seeds)]

        def score(sets: list[coarsely.Dataset], test: coarsely.Dataset = test) -> float:
            return fmean(coarsely.evaluate(coarsely.train(one, seed=seed), test).miou for seed, one in enumerate(sets))

        for count in (8, 16):
            random = score([subset(train, count * 3 // 2, seed) for seed in range(options.seeds)])
            picked = [train.filter(lambda s, wanted=order[:count]: s.image.where in wanted) for order in orders]
            tell(f"{name}: {count} suggested, against {count * 3 // 2} at random", score(picked), "mIoU", least=random)
