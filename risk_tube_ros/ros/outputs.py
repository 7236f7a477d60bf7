"""Our results as rclpy messages."""

from array import array
from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration, Time
from geometry_msgs.msg import Point, Vector3
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from risk_tube_msgs.msg import RiskTube, RiskTubeArray
from risk_tube_ros.geometry.risk import HORIZON, STEP
from risk_tube_ros.sensing.frame import NANO
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tubes.result import Result, Tubes

PLAIN_FIELDS = (
    *("track_id", "label", "category", "phantom", "occluder_id", "tentative", "remembered"),
    *(
        "yaw",
        "gap",
        "closing_speed",
        "time_to_collision",
        "clearance",
        "clearance_rate",
        "region_yaw",
    ),
)


def header(stamp_ns: int, frame_id: str) -> Any:
    sec, nanosec = divmod(stamp_ns, NANO)
    return Header(stamp=Time(sec=sec, nanosec=nanosec), frame_id=frame_id)


def duration(seconds: float) -> Any:
    sec, nanosec = divmod(round(seconds * NANO), NANO)
    return Duration(sec=sec, nanosec=nanosec)


def point(ground: complex, height: float = 0.0) -> Any:
    return Point(x=ground.real, y=ground.imag, z=height)


def tube_array(result: Result) -> Any:
    return RiskTubeArray(
        header=header(result.stamp_ns, result.frame_id),
        status=int(result.status),
        reasons=int(result.reasons),
        status_reason=result.status_reason,
        step=duration(STEP),
        target_coverage=result.target_coverage,
        estimated_coverage=float(result.estimated_coverage),
        coverage_tracks=result.coverage_tracks,
        valid_range=float(result.valid_range),
        field_of_view=result.field_of_view,
        camera_yaw=result.camera_yaw,
        ego_speed=float(result.ego_speed),
        ego_yaw_rate=float(result.ego_yaw_rate),
        corridor=list(map(point, result.corridor.tolist())),
        braking=result.braking,
        reaction_time=result.reaction_time,
        lateness=float(result.lateness),
        tubes=_tubes(result.tubes) if result.tubes else [],
    )


def _tubes(tubes: Tubes) -> list[Any]:
    start, end = (each.tolist() for each in tubes.interval)
    fields = {
        **{name: getattr(tubes, name).tolist() for name in PLAIN_FIELDS},
        "start": map(duration, start),
        "end": map(duration, end),
        "open_ended": [each == HORIZON for each in end],
        "scores": tubes.scores.astype(np.float32),
        "states": tubes.states.astype(np.uint8),
        "box": tubes.box.astype(np.float32),
        "extended_box": tubes.extended_box.astype(np.float32),
        "position": map(point, tubes.position.tolist()),
        "size": [Vector3(x=x, y=y, z=z) for x, y, z in tubes.size.tolist()],
        "velocity": [Vector3(x=each.real, y=each.imag) for each in tubes.velocity.tolist()],
        "region_centres": [list(map(point, row)) for row in tubes.region_centres.tolist()],
        "region_along": tubes.region_radii[..., 0].astype(np.float32),
        "region_across": tubes.region_radii[..., 1].astype(np.float32),
    }
    rows = zip(*fields.values(), strict=True)
    return [RiskTube(**dict(zip(fields, row, strict=True))) for row in rows]


def image(head: Any, picture: Array) -> Any:
    height, width, _ = picture.shape
    data = array("B", picture.tobytes())
    return Image(
        header=head, height=height, width=width, encoding="bgr8", step=3 * width, data=data
    )
