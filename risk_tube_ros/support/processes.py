"""Long jobs: a progress bar, a parallel map, and reading ahead in a child process."""

import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from multiprocessing import active_children, get_context
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Lock
from typing import Any, TypeVar

from tqdm import tqdm

from risk_tube_ros.support.errors import InputError

T = TypeVar("T")
R = TypeVar("R")
IGNORE_CTRL_C = signal.SIGINT, signal.SIG_IGN  # the parent takes it, and ends its children
CONNECTING = 10  # s
_ONE_TASK = Lock()
_is_worker = False


def progress(items: Iterable[T], title: str, total: int | None, unit: str) -> Iterable[T]:
    """Drawn on standard error: briskly on a terminal, and seldom into a log."""
    gap = 0.1 if os.isatty(2) else 20
    return tqdm(items, title, total, unit=f" {unit}", mininterval=gap, maxinterval=gap)


def cores() -> int:
    """How many this process may use. A worker has only its own."""
    return 1 if _is_worker else len(os.sched_getaffinity(0))


def in_parallel(
    work: Callable[[T], R], items: Sequence[T], title: str, cluster: str | None = None
) -> Iterator[R]:
    """`work` on each drive, in order: in one process for each core, or on a Dask cluster."""
    if cluster:
        results = _on_cluster(work, items, cluster)
    elif (workers := min(cores(), len(items))) > 1:
        results = _in_pool(work, items, workers)
    else:
        results = (work(item) for item in items)
    with closing(results):
        yield from progress(results, title, len(items), "drives")


def _in_pool(work: Callable[[T], R], items: Sequence[T], workers: int) -> Generator[R, None, None]:
    others = set(active_children())
    with ProcessPoolExecutor(workers, get_context("spawn"), _become_worker) as pool:
        try:
            yield from pool.map(work, items)
        except BrokenExecutor:
            raise InputError("a worker process has died: check the memory") from None
        except BaseException:  # a long drive must not hold up Ctrl-C
            for child in set(active_children()) - others:
                child.kill()
            raise


def _on_cluster(
    work: Callable[[T], R], items: Sequence[T], address: str
) -> Generator[R, None, None]:
    """The scheduler gives the tasks of a worker that dies to another."""
    from distributed import Client, KilledWorker

    try:
        client = Client(address, timeout=CONNECTING)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: start one ({error})") from None
    with client:
        if not client.nthreads():
            tqdm.write(f"Waiting for a worker: run `dask worker {address}`", sys.stderr)
        task = partial(_as_task, Path.cwd(), work)
        futures = deque(
            client.submit(task, item, pure=False, priority=-at) for at, item in enumerate(items)
        )
        for item in items:
            try:
                yield futures.popleft().result()
            except KilledWorker:
                raise InputError(f"several workers died on {item}: check their logs") from None


def _as_task(folder: Path, work: Callable[[T], R], item: T) -> R:
    """A process has one detector and one model, which its threads must not use at once."""
    global _is_worker
    with _ONE_TASK:
        _is_worker = True
        os.chdir(folder)
        return work(item)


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
