"""How the nodes are wired and started: shared by the launch files, the player and the demo.

`ros2 launch` may run outside our virtual environment, so this imports only the standard library.
"""

import json
import os
import secrets
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

CONFIG = Path(__file__).parents[1] / "config"
ROLE_NAME = "ego_vehicle"
SHARED_MEMORY = {"FASTRTPS_DEFAULT_PROFILES_FILE": str(CONFIG / "shared_memory.xml")}


def bridge_topics(role_name: str = ROLE_NAME) -> dict[str, str]:
    """The CARLA bridge's topic for each of our inputs."""
    vehicle = f"/carla/{role_name}"
    return {
        "image": f"{vehicle}/rgb_front/image",
        "camera_info": f"{vehicle}/rgb_front/camera_info",
        "odom": f"{vehicle}/odometry",
        "objects": f"{vehicle}/objects",
    }


def installed(package: str) -> bool:
    """Whether a ROS 2 package is in a sourced workspace."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    entry = Path("share/ament_index/resource_index/packages", package)
    return any((prefix / entry).exists() for prefix in prefixes)


def bridge_client_version() -> str | None:
    """The one version of CARLA's client that the installed bridge accepts."""
    spec = find_spec("carla_ros_bridge")
    file = Path(spec.origin).with_name("CARLA_VERSION") if spec and spec.origin else None
    return file.read_text().strip() if file and file.is_file() else None


def spawn_file(role_name: str) -> Path:
    """config/carla_objects.json, for a vehicle with this role name."""
    objects = json.loads((CONFIG / "carla_objects.json").read_text())
    objects["objects"][0]["id"] = role_name
    with NamedTemporaryFile("w", prefix="risk_tube_", suffix=".json", delete=False) as file:
        json.dump(objects, file)
    return Path(file.name)


def isolate() -> None:
    """Move this process and its children to a private ROS domain on this machine alone, so that
    no vehicle's planner hears them."""
    others = [str(n) for n in range(1, 101) if str(n) != os.environ.get("ROS_DOMAIN_ID")]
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
