"""Our results as messages."""

from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from risk_tube_ros.geometry.risk import HORIZON, STEP
from risk_tube_ros.ros.cdr_writer import serialise
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.tubes.result import Result, Tubes


def header(stamp_ns: int, frame_id: str) -> Any:
    sec, nanosec = divmod(stamp_ns, NANO)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)


def duration(seconds: float) -> Any:
    sec, nanosec = _durations(seconds).tolist()
    return Duration(sec=sec, nanosec=nanosec)


def point(ground: complex, height: float = 0.0) -> Any:
    return Point(x=ground.real, y=ground.imag, z=height)


def tube_array(result: Result) -> bytes:
    """A RiskTubeArray. A field that is not listed here is the result's own of that name."""
    fields = vars(result) | {
        "header": {"stamp": np.array(divmod(result.stamp_ns, NANO)), "frame_id": result.frame_id},
        "status": result.status,
        "status_reason": result.status_reason,
        "step": _durations(STEP),
        "corridor": _points(result.corridor),
        "tubes": _tubes(result.tubes) if result.tubes else [],
    }
    return serialise("risk_tube_msgs/RiskTubeArray", fields)


def _tubes(tubes: Tubes) -> dict[str, Array]:
    """A column for each field of RiskTube."""
    start, end = tubes.interval
    return vars(tubes) | {
        "start": _durations(start),
        "end": _durations(end),
        "open_ended": end == HORIZON,
        "position": _points(tubes.position),
        "velocity": _points(tubes.velocity),
        "region_centres": _points(tubes.region_centres),
        "region_along": tubes.region_radii[..., 0],
        "region_across": tubes.region_radii[..., 1],
    }


def _durations(seconds: Array | float) -> Array:
    """(..., 2) whole seconds and nanoseconds."""
    return np.stack(np.divmod(np.rint(seconds * NANO).astype(np.int64), NANO), -1)


def _points(ground: Array) -> Array:
    """(..., 3) x, y and z."""
    return columns(ground.real, ground.imag, 0)


def image(head: Any, picture: Array) -> Any:
    height, width, _ = picture.shape
    data = array("B", picture.tobytes())
    return Image(
        header=head, height=height, width=width, encoding="bgr8", step=3 * width, data=data
    )
