"""Accuracy and training time with default settings, against the peers."""

from statistics import fmean

import peers
from common import parser, subset, tell, timed

import coarsely

# From full runs of the U-Net, which --full-peer repeats: steps, and the mIoU that they reach.
UNET_ALL = 1000, 74.6
UNET_ROUGH = 400, 65.8


def trained(what: str, train: coarsely.Dataset, test: coarsely.Dataset, seed: int = 0) -> tuple[coarsely.Scores, float]:
    model, seconds = timed(lambda: coarsely.train(train, seed=seed))
    scores = coarsely.evaluate(model, test)
    print(f"{what}: {scores}, boundary IoU {scores.boundary_miou:.1f}, trained in {seconds:.0f} s", flush=True)
    return scores, seconds


def main() -> None:
    arguments = parser(__doc__, ("stanford", "rough", "camvid"))
    arguments.add_argument("--full-peer", action="store_true", help="train the U-Net to the end, which takes hours")
    options = arguments.parse_args()
    train, test = (coarsely.read(options.data / "stanford" / split) for split in ("train", "test"))
    if "stanford" in options.only:
        scores, seconds = trained("Stanford, all labels", train, test)
        tell("Stanford, all labels", scores.miou, "mIoU", least=78)
        tell("Stanford, all labels", scores.pixel_accuracy, "% right", least=89.5)
        unet, step = peers.unet(train, UNET_ALL[0], None if options.full_peer else 24)
        tell("One step of the U-Net", step, "s")
        tell(
            "Lead over the U-Net", scores.miou - (peers.miou(unet, test) if options.full_peer else UNET_ALL[1]), least=0
        )
        tell("The U-Net's whole run against ours", step * UNET_ALL[0] / seconds, "times", least=20)
    if "rough" in options.only:
        sets = [coarsely.coarsen(subset(train, 74, seed), 8) for seed in range(3)]
        ours = [trained(f"74 at Δ=8, seed {seed}", rough, test, seed)[0].miou for seed, rough in enumerate(sets)]
        tell("Stanford, 74 at Δ=8, mean of 3 seeds", fmean(ours), "mIoU", least=75)
        tell("The linear probe on seed 0's labels", peers.miou(peers.linear_probe(sets[0]), test), "mIoU", most=ours[0])
        rival = peers.miou(peers.unet(sets[0], UNET_ROUGH[0])[0], test) if options.full_peer else UNET_ROUGH[1]
        tell("The U-Net on such labels" + ("" if options.full_peer else " (recorded)"), rival, "mIoU", most=ours[0])
    if "camvid" in options.only:
        camvid = (coarsely.read(options.data / "camvid" / split) for split in ("train", "test"))
        tell("CamVid, all labels", trained("CamVid, all labels", *camvid)[0].miou, "mIoU", least=70)


if __name__ == "__main__":
    main()
