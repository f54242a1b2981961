"""The one way to spread work over processes."""

import signal
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TypeVar

from loky import BrokenProcessPool, ProcessPoolExecutor

from coarsely.core.errors import CoarselyError
from coarsely.core.progress import in_order, track

T = TypeVar("T")
R = TypeVar("R")

_IDLE_SECONDS = 30


def fan_out(
    work: Callable[[T], R], items: Sequence[T], description: str, workers: int, environment: Mapping[str, str]
) -> Iterator[R]:
    """Results in order, from fresh processes that have `environment` added to theirs.

    Work returns its results instead of writing them, so a worker that outlives a killed parent harms nothing; it
    leaves once it has been idle for a while.
    """
    pool = ProcessPoolExecutor(
        workers, timeout=_IDLE_SECONDS, env=dict(environment), initializer=_leave_ctrl_c_to_parent
    )
    try:
        yield from track(in_order(pool, work, items, 4 * workers), description, len(items))
    except BrokenProcessPool as error:
        raise CoarselyError("A worker died, perhaps for lack of memory. Run it again, with fewer --workers.") from error
    finally:
        pool.shutdown(kill_workers=True)


def _leave_ctrl_c_to_parent() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
