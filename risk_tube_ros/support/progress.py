"""A progress bar for long jobs."""

import os
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], title: str, total: int | None, unit: str) -> Iterable[T]:
    """Drawn on standard error: briskly on a terminal, and seldom into a log."""
    interval = 0.1 if os.isatty(2) else 20
    bar: Iterable[T] = tqdm(
        items, title, total, unit=f" {unit}", mininterval=interval, maxinterval=interval
    )
    return bar
