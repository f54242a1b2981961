"""Every network on Stanford, and the scene CNN's one pass against shift-and-merge."""

from functools import partial
from pathlib import Path
from statistics import median

import torch
from common import parser, tell, timed

import coarsely
from coarsely.networks.catalogue import build
from coarsely.networks.hardware import device

MINUTES = {"default": None, "scene-cnn": 10, "scene-cnn-deep": 60, "fusionnet": 10, "fcn16": 12, "deeplab": 8}
PIXEL_TARGETS = {"scene-cnn": 71, "scene-cnn-deep": 78}


def trained(name: str, data: coarsely.Dataset, out: Path | None) -> None:
    model, seconds = timed(lambda: coarsely.train(data, network=name, minutes=MINUTES[name], out=out and out / name))
    scores = coarsely.evaluate(model, data)
    photos = [sample.image.pixels() for sample in data.split("test").samples[:9]]
    milliseconds = 1000 * median(timed(partial(model.predict, photo))[1] for photo in photos)
    parameters = sum(weight.numel() for weight in model.network.parameters())
    print(
        f"{name}: {parameters / 1e6:.2f}M parameters, {model.card.history.iterations} steps in {seconds / 60:.1f} min "
        f"on {torch.get_num_threads()} threads, {scores}, {milliseconds:.0f} ms an image"
    )
    if name in PIXEL_TARGETS:
        tell(name, scores.pixel_accuracy, "% right", least=PIXEL_TARGETS[name])
        for rare in ("water", "mountain"):
            tell(f"{name}, {rare}", scores.iou[rare], "IoU", least=0.01 if name == "scene-cnn-deep" else None)


@torch.inference_mode()
def dense(name: str, data: coarsely.Dataset) -> None:
    photo = torch.tensor(data.samples[0].image.pixels()[None], device=device())
    fast, slow = (build(name, 8, {"dense": way}).eval() for way in ("one-pass", "shift-and-merge"))
    slow.load_state_dict(fast.state_dict())
    logits, seconds = min((timed(lambda: fast(photo).cpu()) for _ in range(3)), key=lambda run: run[1])
    reference, reference_seconds = timed(lambda: slow(photo).cpu())
    tell(f"{name}: one pass ({seconds:.2f} s) against shift-and-merge", reference_seconds / seconds, "times", least=30)
    tell("  largest difference in logits", 1e6 * float((logits - reference).abs().max()), "× 1e-6", most=100)


if __name__ == "__main__":
    arguments = parser(__doc__, ("dense", *MINUTES))
    arguments.add_argument("--keep", type=Path, help="a folder in which to leave the models")
    options = arguments.parse_args()
    stanford = coarsely.read(options.data / "stanford")
    for part in options.only:
        if part == "dense":
            for network in PIXEL_TARGETS:
                dense(network, stanford)
        else:
            trained(part, stanford, options.keep)
