"""Keeps the allocator and the garbage collector from delaying frames."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

LARGE_BLOCK = 31 << 20  # bytes; glibc adapts to blocks of up to 32 MB


def keep_freed_memory() -> None:
    """Let each image reuse the memory of the one before.

    glibc returns free memory to the system once there is twice as much as the largest block that
    it has freed: see "dynamic mmap threshold" in mallopt(3). Receiving an image frees that much,
    and the page faults for the next one take five times as long as copying it.
    """
    bytes(LARGE_BLOCK)


@contextmanager
def frozen_heap() -> Iterator[None]:
    """Collections skip the objects that exist now. Going through all imports takes tens of ms."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
