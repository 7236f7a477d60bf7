"""Build risk_tube_msgs into the virtual environment, on ROS 2's wheels.

Some packages have no wheel, so stand-ins with the same type hashes are built beside it. They live
in a temporary folder, where colcon on a real ROS 2 never finds them.
"""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import numpy as np

from risk_tube_ros.sensing.definitions import VISION_MSGS

OURS = Path(__file__).resolve().parents[1] / "risk_tube_msgs"
PREFIX = Path(sys.prefix)
STAND_INS = {
    "vision_msgs": VISION_MSGS,
    "tf2_msgs": {"TFMessage": ["geometry_msgs/TransformStamped[] transforms"]},
    "nav2_msgs": {
        "SpeedLimit": ["std_msgs/Header header", "bool percentage", "float64 speed_limit"]
    },
}


def point_at_this_python() -> None:
    """The wheels' CMake files name the headers of the machine that built them."""
    for path in PREFIX.glob("share/*/cmake/*generator_pyExport.cmake"):
        text = re.sub(r'/opt/python/[^;"]*/numpy/[^;"]*', np.get_include(), path.read_text())
        path.write_text(re.sub(r'/opt/python/[^;"]*', sysconfig.get_path("include"), text))


def write_stand_in(folder: Path) -> None:
    (folder / "msg").mkdir(parents=True)
    for name in "CMakeLists.txt", "package.xml":
        (folder / name).write_text((OURS / name).read_text().replace(OURS.name, folder.name))
    for name, fields in STAND_INS[folder.name].items():
        (folder / "msg" / f"{name}.msg").write_text("\n".join(fields) + "\n")


def main() -> None:
    point_at_this_python()
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for name in STAND_INS:
            write_stand_in(work / name)
        command = [
            *(sys.executable, "-m", "colcon", "build", "--merge-install"),
            *("--base-paths", str(OURS), *STAND_INS, "--cmake-args", "-DBUILD_TESTING=OFF"),
            *(f"-DPython3_EXECUTABLE={sys.executable}", "-DCMAKE_BUILD_TYPE=Release"),
        ]
        path = f"{PREFIX / 'bin'}{os.pathsep}{os.environ['PATH']}"
        environment = {**os.environ, "AMENT_PREFIX_PATH": str(PREFIX), "PATH": path}
        subprocess.run(command, cwd=work, env=environment, check=True)
        for part in "lib", "share":
            shutil.copytree(work / "install" / part, PREFIX / part, dirs_exist_ok=True)


if __name__ == "__main__":
    main()
