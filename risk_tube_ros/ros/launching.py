"""Starts our nodes as processes, where there is no `ros2 launch`."""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from risk_tube_ros.ros.wiring import SHARED_MEMORY


def isolate() -> None:
    """Move this process and its children to a private ROS domain on this machine alone, so that
    no vehicle's planner hears them."""
    others = [
        str(domain) for domain in range(1, 101) if str(domain) != os.environ.get("ROS_DOMAIN_ID")
    ]
    os.environ.update(SHARED_MEMORY, ROS_DOMAIN_ID=secrets.choice(others))
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    if os.environ.get("ROS_DISTRO") == "humble":
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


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
