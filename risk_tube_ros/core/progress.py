"""Long jobs: a progress bar, and all the cores."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")
R = TypeVar("R")


def progress(items: Iterable[T], title: str, total: int | None, unit: str) -> Iterable[T]:
    """Drawn on standard error: briskly on a terminal, and seldom into a log."""
    interval = 0.1 if os.isatty(2) else 20
    bar: Iterable[T] = tqdm(
        items, title, total, unit=f" {unit}", mininterval=interval, maxinterval=interval
    )
    return bar


def in_parallel(work: Callable[[T], R], items: Sequence[T], title: str) -> Iterator[R]:
    """`work` on each drive, in order, in one process for each core."""
    workers = min(len(os.sched_getaffinity(0)), len(items))
    if workers < 2:
        yield from progress(map(work, items), title, len(items), "drives")
        return
    ignore_ctrl_c = signal.SIGINT, signal.SIG_IGN
    pool = ProcessPoolExecutor(workers, get_context("spawn"), signal.signal, ignore_ctrl_c)
    try:
        yield from progress(pool.map(work, items), title, len(items), "drives")
    finally:
        pool.shutdown(cancel_futures=True)
