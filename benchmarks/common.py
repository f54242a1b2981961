"""What the benchmarks share: timing, peak memory, and a line for each result beside its target."""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

import numpy as np
import psutil

import coarsely

T = TypeVar("T")


def parser(description: str | None, parts: tuple[str, ...]) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, help="a folder with stanford/, camvid/ and isbi/, each with train/ and test/")
    made.add_argument("--only", nargs="+", choices=parts, default=parts)
    return made


def timed(work: Callable[[], T]) -> tuple[T, float]:
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def tell(what: str, value: float, unit: str = "", *, least: float | None = None, most: float | None = None) -> None:
    verdict = ""
    if least is not None:
        verdict = f"{'meets' if value >= least else 'MISSES'} the target of at least {least:.4g}"
    if most is not None:
        verdict = f"{'meets' if value <= most else 'MISSES'} the target of at most {most:.4g}"
    print(f"{what:<66}{value:10.2f} {unit:<8}{verdict}", flush=True)


def subset(data: coarsely.Dataset, count: int, seed: int) -> coarsely.Dataset:
    chosen = np.random.default_rng(seed).permutation(len(data))[:count]
    return replace(data, samples=tuple(data.samples[number] for number in sorted(chosen)))


@dataclass(frozen=True)
class Usage:
    seconds: float
    memory_gb: float
    disk_gb: float


def command(*arguments: object, watch: Path | None = None) -> Usage:
    return python("-m", "coarsely", *arguments, watch=watch)


def python(*arguments: object, watch: Path | None = None) -> Usage:
    """Run Python, sampling the memory of it and its children, and the size of the folder `watch`."""
    start, memory, disk, samples = time.perf_counter(), 0, 0, 0
    process = psutil.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error, FileNotFoundError):
            memory = max(memory, sum(p.memory_info().rss for p in [process, *process.children(recursive=True)]))
            if watch and (samples := samples + 1) % 100 == 0:
                disk = max(disk, sum(path.stat().st_size for path in watch.rglob("*")))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{arguments} failed")
    return Usage(time.perf_counter() - start, memory / 1e9, disk / 1e9)
