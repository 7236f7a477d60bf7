"""Starts our nodes as processes, where there is no `ros2 launch`."""

import json
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any


@contextmanager
def node_process(
    name: str, remappings: Mapping[str, str], parameters: Mapping[str, object], **options: Any
) -> Iterator["subprocess.Popen[Any]"]:
    """`options` go to Popen. The process ends with the block."""
    command = [sys.executable, "-m", "risk_tube_ros.cli.nodes", name, "--ros-args"]
    for source, target in remappings.items():
        command += ["-r", f"{source}:={target}"]
    for key, value in parameters.items():
        command += ["-p", f"{key}:={json.dumps(value, default=str, ensure_ascii=False)}"]
    process = subprocess.Popen(command, **options)
    try:
        yield process
    finally:
        process.terminate()
        try:
            process.wait(5)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
