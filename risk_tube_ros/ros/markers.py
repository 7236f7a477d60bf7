"""The tubes on the ground, for rviz."""

from collections.abc import Iterator
from math import cos, sin
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose, Quaternion, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from risk_tube_ros.drawing import palette
from risk_tube_ros.drawing.pen import ribbon
from risk_tube_ros.ros.outputs import duration, header, point
from risk_tube_ros.settings import VehicleSettings
from risk_tube_ros.tubes.result import Result, Tubes

LIFETIME = 1.5  # s, so that a dead node leaves nothing on screen
TEXT = (0.0, 0.0, 0.7)  # m


def markers_of(result: Result, vehicle: VehicleSettings) -> Any:
    head, lifetime = header(result.stamp_ns, result.frame_id), duration(LIFETIME)
    markers = [Marker(action=Marker.DELETEALL), *_ego_markers(result, vehicle)]
    markers += _tube_markers(result.tubes) if result.tubes else []
    for number, marker in enumerate(markers):
        marker.header, marker.id, marker.lifetime = head, number, lifetime
    return MarkerArray(markers=markers)


def _marker(name: str, shape: int, pose: Any, scale: Any, colour: Any, **more: Any) -> Any:
    x, y, z = map(float, scale)
    size = Vector3(x=x, y=y, z=z)
    return Marker(ns=name, type=shape, pose=pose, scale=size, color=colour, **more)


def _pose(ground: complex, height: float, yaw: float = 0.0) -> Any:
    turn = Quaternion(z=sin(yaw / 2), w=cos(yaw / 2))
    return Pose(position=point(complex(ground), float(height)), orientation=turn)


def _rgba(colour: palette.Colour, opacity: float = 1.0) -> Any:
    return ColorRGBA(r=colour[0] / 255, g=colour[1] / 255, b=colour[2] / 255, a=opacity)


def _ego_markers(result: Result, vehicle: VehicleSettings) -> Iterator[Any]:
    words = f"{result.status.name}\n{result.status_reason}".strip()
    pose, colour = _pose(result.camera_x - 1, 2.4), _rgba(palette.STATUSES[result.status])
    yield _marker("status", Marker.TEXT_VIEW_FACING, pose, TEXT, colour, text=words)
    bumper, width = result.camera_x + vehicle.camera_to_bumper, vehicle.vehicle_width
    pose = _pose(bumper - 2.25, 0.7)
    yield _marker("ego", Marker.CUBE, pose, (4.5, width, 1.4), _rgba(palette.TEXT, 0.5))
    if result.tubes is not None:
        points = list(map(point, ribbon(result.corridor, width + 1).tolist()))
        line = Marker.LINE_STRIP, _pose(0, 0.1), (0.12, 0, 0), _rgba(palette.CORRIDOR)
        yield _marker("corridor", *line, points=[*points, points[0]])


def _tube_markers(tubes: Tubes) -> Iterator[Any]:
    for row, (start, end) in enumerate(zip(*tubes.interval, strict=True)):
        tube, phantom, height = tubes[row], bool(tubes.phantom[row]), tubes.size[row, 2]
        colour = palette.tube_colour(tube.states.max(), phantom)
        pose = _pose(tubes.position[row], height / 2, tubes.yaw[row])
        yield _marker("objects", Marker.CUBE, pose, tube.size, _rgba(colour, 0.85 - 0.4 * phantom))
        if end:
            state = "ALERT " if tube.alert else "hidden " * phantom
            words = f"{state}{tube.label}\n{start:g}-{end:g}s"
            pose = _pose(tubes.position[row], height + 1)
            yield _marker("labels", Marker.TEXT_VIEW_FACING, pose, TEXT, _rgba(colour), text=words)
        for step in np.flatnonzero(tube.states).tolist():
            pose = _pose(tube.region_centres[step], 0.08 - 0.01 * step, tubes.region_yaw[row])
            scale = *2 * tube.region_radii[step], 0.005
            shade = _rgba(palette.tube_colour(tube.states[step], phantom), 0.22)
            yield _marker("regions", Marker.CYLINDER, pose, scale, shade)
