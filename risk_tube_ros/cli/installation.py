"""What `risk-tube doctor` checks of the installation."""

import os
import sys
from collections.abc import Callable
from importlib import import_module, metadata
from pathlib import Path

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.support.errors import InputError, missing_module


class Absent(Exception):
    """Something that only some users need."""


def check_installation(options: DriveSettings) -> None:
    checks: dict[str, Callable[[DriveSettings], str]] = {
        "interpreter": _interpreter,
        "risk model": _model,
        "detector": _detector,
        "GPU": _gpu,
        "ROS 2 and messages": _messages,
        "CARLA": _carla,
    }
    failed = 0
    for name, check in checks.items():
        try:
            mark, text = "ok", check(options)
        except Absent as note:
            mark, text = "--", str(note)
        except ModuleNotFoundError as error:
            mark, text = "FAIL", missing_module(error.name or "")
        except (ImportError, InputError, OSError) as error:
            mark, text = "FAIL", str(error)
        failed += mark == "FAIL"
        print(f"{mark:4}  {name}: {text}")
    if failed:
        raise InputError(f"{failed} of {len(checks)} checks failed")


def _version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


def _interpreter(_: DriveSettings) -> str:
    environment = os.environ.get("VIRTUAL_ENV")
    if environment and Path(environment).resolve() != Path(sys.prefix).resolve():
        raise InputError(
            f"{sys.executable} is not the active environment's: build with `python -m colcon build`"
        )
    return f"{sys.executable}, Python {sys.version.split()[0]}, NumPy {_version('numpy')}"


def _model(options: DriveSettings) -> str:
    from risk_tube_ros.tubes.pipeline import Pipeline

    return str(Pipeline(options).model.folder)


def _detector(options: DriveSettings) -> str:
    from risk_tube_ros.detection.detector import Detector

    (detector := Detector(options)).warm_up()
    return (
        f"{detector.path} on {detector.provider}{f'. It {detector.doubt}' * bool(detector.doubt)}"
    )


def _gpu(_: DriveSettings) -> str:
    from risk_tube_ros.support.providers import failure, has_gpu_driver

    if _version("onnxruntime") and _version("onnxruntime-gpu"):
        raise InputError(
            "onnxruntime hides onnxruntime-gpu: uninstall both, and install onnxruntime-gpu alone"
        )
    if not has_gpu_driver():
        raise Absent("no NVIDIA driver is loaded, so the detector runs on the CPU")
    if why := failure("cuda"):
        raise Absent(f"there is one, but CUDA cannot be used: {why}")
    return f"CUDA loads, and TensorRT {'does not' if failure('tensorrt') else 'too'}"


def _messages(_: DriveSettings) -> str:
    for node in "detector_node", "risk_tube_node", "speed_governor_node":
        import_module(f"risk_tube_ros.ros.{node}")
    return "rclpy, risk_tube_msgs and vision_msgs import"


def _carla(_: DriveSettings) -> str:
    from risk_tube_ros.ros.wiring import bridge_client_version, installed

    if not installed("carla_ros_bridge"):
        raise Absent("the bridge is not installed, so carla_demo.launch.py plays the sample drive")
    wanted, client = bridge_client_version(), _version("carla")
    if not client or (wanted and client != wanted):
        raise InputError(
            f"the bridge needs the client {wanted}, and there is {client or 'none'}: "
            f"`pip install carla=={wanted}`"
        )
    if not (_version("numpy") or "").startswith("1."):
        raise InputError(
            "the bridge imports cv_bridge, which needs NumPy 1: `pip install 'numpy<2'`"
        )
    return f"the bridge, with the client {client}"
