"""Stops real nodes with random signals at random moments, while frames stream to them.

python -m benchmarks.shutdowns [SHUTDOWNS]

Half of the shutdowns come during start-up, and half once the node runs. A tenth as many again come
while Python itself starts, before our code can block a signal. They have a row of their own, since
such a signal kills the process, and a SIGINT may print Python's traceback.
carla_traffic_node gets a stand-in for CARLA's client, and so spawns nothing.
"""

import os
import random
import re
import sys
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from signal import SIGINT, SIGTERM, Signals, default_int_handler, signal
from subprocess import DEVNULL, Popen
from tempfile import TemporaryDirectory, TemporaryFile
from typing import Any, NamedTuple

import numpy as np

from benchmarks.soak import cases
from benchmarks.tables import print_table, rounded
from risk_tube_ros.ros.player import Player, player
from risk_tube_ros.ros.wiring import isolate, node_process
from risk_tube_ros.sensing import compose

OUTPUTS = {  # a topic that each node advertises at the end of its start-up
    "detector_node": "/detections/extended",
    "risk_tube_node": "/risk_tubes",
    "perception_node": "/detections/extended",
    "speed_governor_node": "/risk_tubes/speed_limit",
    "carla_traffic_node": "/carla/ego_vehicle/enable_autopilot",
}
SIGNALS = [[SIGINT], [SIGTERM], [SIGINT, SIGINT], [SIGINT, SIGTERM], [SIGTERM, SIGINT] * 5000]
EARLY, STARTING, RUNNING = "before our code", "starting", "running"
COLUMNS = "Shutdowns", "Hung", "Tracebacks", "Non-zero exits"
PATIENCE = 10.0  # s, after which `ros2 launch` would kill the node
LONGEST_RUN = 0.8  # s
PERIOD = 0.1  # s between frames
PICTURE = np.zeros((360, 640, 3), np.uint8)
CARLA = "class Client:\n  def __init__(self, *_): ...\n  def set_timeout(self, _): ...\n"


class Outcome(NamedTuple):
    code: int | None  # None if it had to be killed
    output: str
    seconds: float  # from the first signal to the exit


def blocks_signals(pid: int) -> bool:
    """Whether the process has reached our code."""
    mask = re.findall(r"SigBlk:\s*(\w+)", Path(f"/proc/{pid}/status").read_text())[0]
    return all(int(mask, 16) >> (each - 1) & 1 for each in (SIGINT, SIGTERM))


def until(condition: Callable[[], object], seconds: float) -> bool:
    end = time.monotonic() + seconds
    while not condition() and time.monotonic() < end:
        time.sleep(0.001)
    return bool(condition())


def require(condition: Callable[[], object], what: str) -> float:
    """The seconds that it took."""
    began = time.monotonic()
    if not until(condition, 60):
        raise SystemExit(f"waited in vain for {what}")
    return time.monotonic() - began


class Bench:
    def __init__(self, feeder: Player) -> None:
        self._feeder, self._cases, self._due = feeder, cases(10**9, share=0), 0.0
        self._durations = {name: self._time_start_up(name) for name in OUTPUTS}

    def shutdown(
        self, name: str, phase: str, share: float, signals: list[Signals], gap: float
    ) -> Outcome:
        """Start a node, and signal it when `share` of the phase has passed."""
        with TemporaryFile("w+") as log:
            with self._started(name, log) as process:
                if phase != EARLY:
                    self._await_our_code(process)
                if phase == RUNNING:
                    self._await_running(name)
                until(self._feed, share * self._durations[name][phase])
                seconds = self._stop(process, signals, gap)
                if (code := process.poll()) is None:
                    process.kill()
            log.seek(0)
            return Outcome(code, log.read(), seconds)

    def _stop(self, process: "Popen[Any]", signals: list[Signals], gap: float) -> float:
        began = time.monotonic()
        for each in signals:
            process.send_signal(each)
            if until(lambda: process.poll() is not None, gap):
                break
            if time.monotonic() > began + PATIENCE:
                break
        until(lambda: process.poll() is not None, began + PATIENCE - time.monotonic())
        return time.monotonic() - began

    def _time_start_up(self, name: str) -> dict[str, float]:
        """The best of three, since discovery is sometimes seconds late."""
        early = starting = float("inf")
        for _ in range(3):
            with self._started(name, DEVNULL) as process:
                early = min(early, self._await_our_code(process))
                starting = min(starting, self._await_running(name))
        return {EARLY: early, STARTING: starting, RUNNING: LONGEST_RUN}

    def _started(self, name: str, log: Any) -> "AbstractContextManager[Popen[Any]]":
        require(lambda: not self._advertised(name), "the last node to leave")
        return node_process(name, {}, {}, stdout=log, stderr=log)

    def _await_our_code(self, process: "Popen[Any]") -> float:
        return require(lambda: blocks_signals(process.pid), "the node to block signals")

    def _await_running(self, name: str) -> float:
        return require(lambda: self._advertised(name), f"{name} to start")

    def _advertised(self, name: str) -> bool:
        return self._feeder.count_publishers(OUTPUTS[name]) > 0

    def _feed(self) -> None:
        if time.monotonic() >= self._due:
            self._due, case = time.monotonic() + PERIOD, next(self._cases)
            image = compose.serialised("image", compose.image(case.stamp, PICTURE, None))
            for message in *case.messages, image:
                self._feeder.send(message)


def shutdowns(count: int) -> None:
    rng, rows = random.Random(0), defaultdict[str, Counter[str]](Counter)
    slowest = defaultdict[str, float](float)
    phases = [(STARTING, RUNNING)[index % 2] for index in range(count)] + [EARLY] * (count // 10)
    with player({}, "base_link") as feeder:
        bench = Bench(feeder)
        for index, phase in enumerate(phases):
            name, signals = rng.choice(list(OUTPUTS)), rng.choice(SIGNALS)
            gap = 10 ** rng.uniform(-3, -1)
            code, output, seconds = bench.shutdown(name, phase, rng.random(), signals, gap)
            hung = code is None or "Timeout (" in output  # the node's own deadline
            faults = hung, "Traceback" in output, bool(code)
            rows[phase].update(dict(zip(COLUMNS, map(int, (1, *faults)), strict=True)))
            slowest[phase] = max(slowest[phase], seconds)
            if index % 50 == 49:
                print(f"{index + 1} of {len(phases)}", file=sys.stderr)
            if any(faults):
                last = output.strip().rpartition("\n")[2]
                what = f"{index}: {name}, {phase}, {signals[0].name}: exit {code} {last}"
                print(what, file=sys.stderr)
    lines = [
        [phase, *(row[column] for column in COLUMNS), rounded(slowest[phase], 1)]
        for phase, row in rows.items()
    ]
    print_table(["Phase", *COLUMNS, "Slowest, s"], lines)


def main() -> None:
    signal(SIGINT, default_int_handler)  # a background job ignores it, and so would the nodes
    isolate()
    with TemporaryDirectory() as folder:
        Path(folder, "carla.py").write_text(CARLA)
        paths = filter(None, [folder, os.environ.get("PYTHONPATH")])
        os.environ.update(PYTHONPATH=os.pathsep.join(paths), XDG_STATE_HOME=folder)
        shutdowns(int(sys.argv[1]) if sys.argv[1:] else 300)


if __name__ == "__main__":
    main()
