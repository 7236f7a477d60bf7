"""SIGINT and SIGTERM as a request that a node reads between callbacks.

The signals stay blocked until the process ends, so no handler runs and nothing is interrupted.
rclpy's handler shuts the context down from a thread of its own, under whatever is running.
Python's raises KeyboardInterrupt anywhere, and is removed before the interpreter has exited.
"""

import ctypes
import faulthandler
import signal
import struct
import time

STOP_SIGNALS = frozenset({signal.SIGINT, signal.SIGTERM})
DEADLINE = 3.0  # s for a node's last work, within the 5 s after which `ros2 launch` escalates
TEARDOWN = 2  # s for the middleware, which usually takes a twentieth of that
SIGEV_THREAD = 2


def block_stop_signals() -> None:
    """Call this before any library starts a thread. Threads and child processes inherit it."""
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)


def stop_requested() -> bool:
    """True in every thread, from the first stop signal on."""
    return not STOP_SIGNALS.isdisjoint(signal.sigpending())


def start_deadline() -> None:
    """Print every thread's stack and exit with 1 if the process still lives after DEADLINE.

    faulthandler's timer needs no GIL, which a call that is stuck in the middleware may hold.
    """
    faulthandler.dump_traceback_later(DEADLINE, exit=True)


def limit_teardown(code: int) -> None:
    """Exit with `code` if the process still lives after TEARDOWN.

    The middleware now and then never returns from destroying a node. All work is done by then, so
    that is no failure. A POSIX timer calls _exit from a thread of its own, without the GIL.
    """
    faulthandler.cancel_dump_traceback_later()
    posix, timer = ctypes.CDLL("librt.so.1"), ctypes.c_void_p()
    leave = ctypes.cast(ctypes.CDLL(None)._exit, ctypes.c_void_p).value
    event = struct.pack("PiiPP", code, 0, SIGEV_THREAD, leave, 0).ljust(64, b"\0")  # a sigevent
    if posix.timer_create(time.CLOCK_MONOTONIC, event, ctypes.byref(timer)) == 0:
        posix.timer_settime(timer, 0, struct.pack("4l", 0, 0, TEARDOWN, 0), None)
