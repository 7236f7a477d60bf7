"""The command line, start-up included."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.common import Row, traffic
from risk_tube_ros.drives.bag_files import write_bag
from risk_tube_ros.sensing.compose import messages_of

TOPICS = {role: f"/{role}" for role in ("camera_info", "odom", "detections")}


def _seconds(folder: Path, arguments: str) -> float:
    command = [sys.executable, "-m", "risk_tube_ros.cli.main", *arguments.split()]
    began = time.perf_counter()
    subprocess.run(command, check=True, capture_output=True, cwd=folder)
    return time.perf_counter() - began


def commands() -> Iterator[Row]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for objects, frames in (10, 100), (10, 600), (10, 6000), (30, 600):
            bag, drive = folder / f"{objects}-{frames}", traffic(objects, frames)
            messages = ((frame.stamp_ns, each) for frame in drive for each in messages_of(frame))
            write_bag(bag, messages, TOPICS)
            seconds, length = _seconds(folder, f"run {bag.name} -o tubes.jsonl"), frames // 10
            name = f"run, {length} s with {objects} objects"
            yield name, f"{seconds:.1f} s", f"{length / seconds:.0f}x real time"
        for name, arguments in {
            "generate 100 drives": "generate -o drives --drives 100 --seed 400",
            "train on 80": "train drives -o model",
            "calibrate on 80": "calibrate drives/train --model model",
            "evaluate on 80": "evaluate drives/train --model model",
        }.items():
            yield name, f"{_seconds(folder, arguments):.1f} s", ""
