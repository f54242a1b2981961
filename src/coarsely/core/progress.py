"""Progress bars and notes, on standard error."""

import logging
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from datetime import timedelta
from typing import TypeVar

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

T = TypeVar("T")
R = TypeVar("R")

log = logging.getLogger("coarsely")

_SECONDS_BETWEEN_LINES = 15


def track(items: Iterable[T], description: str, total: int) -> Iterator[T]:
    """Yield `items` under a bar with the time left. Off a terminal, log a line now and then instead."""
    console = Console(stderr=True)
    if (console.is_terminal or console.is_jupyter) and log.getEffectiveLevel() <= logging.WARNING:
        columns = TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
        with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            yield from bar.track(items, total=total, description=description)
        return
    start = told = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        if (now := time.monotonic()) - told > _SECONDS_BETWEEN_LINES:
            told, left = now, timedelta(seconds=round((now - start) / done * (total - done)))
            log.info("%s: %d of %d, %s left", description, done, total, left)


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def in_threads(work: Callable[[T], R], items: Sequence[T], description: str, threads: int = 0) -> Iterator[R]:
    """Results in order, computed a few items ahead of the caller so that memory stays flat."""
    threads = threads or min(cores(), 8)
    with ThreadPoolExecutor(threads) as pool:
        yield from track(in_order(pool, work, items, threads), description, len(items))


def in_order(pool: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    pending: deque[Future[R]] = deque()
    for item in items:
        pending.append(pool.submit(work, item))
        if len(pending) > ahead:
            yield pending.popleft().result()
    while pending:
        yield pending.popleft().result()
