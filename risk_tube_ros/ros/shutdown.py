"""SIGINT and SIGTERM as a request that a node reads between callbacks.

The signals stay blocked until the process ends, so no handler runs and nothing is interrupted.
rclpy's handler shuts the context down from a thread of its own, under whatever is running.
Python's raises KeyboardInterrupt anywhere, and is removed before the interpreter has exited.
"""

import faulthandler
import signal

STOP_SIGNALS = frozenset({signal.SIGINT, signal.SIGTERM})
DEADLINE = 8.0  # s, within the 10 s after which `ros2 launch` sends SIGKILL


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
