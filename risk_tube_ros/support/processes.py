"""Long jobs: a progress bar, a parallel map, and reading ahead in a child process."""

import os
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from multiprocessing.connection import Connection
from typing import Any, TypeVar

from tqdm import tqdm

from risk_tube_ros.support.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
IGNORE_CTRL_C = signal.SIGINT, signal.SIG_IGN  # the parent takes it, and ends its children
_is_worker = False


def progress(items: Iterable[T], title: str, total: int | None, unit: str) -> Iterable[T]:
    """Drawn on standard error: briskly on a terminal, and seldom into a log."""
    gap = 0.1 if os.isatty(2) else 20
    return tqdm(items, title, total, unit=f" {unit}", mininterval=gap, maxinterval=gap)


def cores() -> int:
    """How many this process may use. A worker has only its own."""
    return 1 if _is_worker else len(os.sched_getaffinity(0))


def in_parallel(work: Callable[[T], R], items: Sequence[T], title: str) -> Iterator[R]:
    """`work` on each drive, in order, in one process for each core."""
    workers = min(cores(), len(items))
    if workers < 2:
        yield from progress(map(work, items), title, len(items), "drives")
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _become_worker)
    try:
        yield from progress(pool.map(work, items), title, len(items), "drives")
    finally:
        pool.shutdown(cancel_futures=True)


@contextmanager
def read_ahead(items: Iterable[T]) -> Iterator[Iterator[T]]:
    """Draw the items in a forked process, as far ahead as a pipe holds them."""
    context = get_context("fork")
    inlet, outlet = context.Pipe(duplex=False)
    child = context.Process(target=_send, args=(items, inlet, outlet))
    child.start()
    outlet.close()
    try:
        yield _receive(inlet)
    finally:
        child.kill()
        child.join()
        inlet.close()


def _become_worker() -> None:
    global _is_worker
    _is_worker = True
    signal.signal(*IGNORE_CTRL_C)


def _send(items: Iterable[Any], inlet: Connection, outlet: Connection) -> None:
    signal.signal(*IGNORE_CTRL_C)
    inlet.close()  # so that the pipe breaks if the parent is killed
    with suppress(BrokenPipeError):
        try:
            for item in items:
                outlet.send(item)
            outlet.send(StopIteration())
        except Exception as error:
            outlet.send(error)


def _receive(inlet: Connection) -> Iterator[Any]:
    try:
        while not isinstance(item := inlet.recv(), Exception):
            yield item
    except EOFError:
        raise InputError("the process that reads the input has died: check the memory") from None
    if not isinstance(item, StopIteration):
        raise item
