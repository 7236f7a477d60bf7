"""The tubes on the ground, for rviz."""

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


class _Markers:
    def __init__(self, result: Result) -> None:
        self._header, self._lifetime = header(result.stamp_ns, result.frame_id), duration(LIFETIME)
        self.all = [Marker(header=self._header, action=Marker.DELETEALL)]

    def add(
        self,
        name: str,
        shape: int,
        at: Any,
        scale: Any,
        colour: palette.Colour,
        opacity: float = 1.0,
        yaw: float = 0.0,
        **more: Any,
    ) -> None:
        red, green, blue = (part / 255 for part in colour)
        self.all.append(
            Marker(
                header=self._header,
                ns=name,
                id=len(self.all),
                type=shape,
                pose=Pose(position=at, orientation=Quaternion(z=sin(yaw / 2), w=cos(yaw / 2))),
                scale=Vector3(x=float(scale[0]), y=float(scale[1]), z=float(scale[2])),
                color=ColorRGBA(r=red, g=green, b=blue, a=opacity),
                lifetime=self._lifetime,
                **more,
            )
        )


def markers_of(result: Result, vehicle: VehicleSettings) -> Any:
    markers, status = _Markers(result), result.status
    words = f"{status.name}\n{result.status_reason}".strip()
    markers.add(
        "status",
        Marker.TEXT_VIEW_FACING,
        point(vehicle.camera_x - 1 + 0j, 2.4),
        TEXT,
        palette.STATUSES[status],
        text=words,
    )
    ego = point(complex(vehicle.camera_x + vehicle.camera_to_bumper - 2.25), 0.7)
    markers.add("ego", Marker.CUBE, ego, (4.5, vehicle.vehicle_width, 1.4), palette.TEXT, 0.5)
    if result.tubes is not None:
        outline = ribbon(result.corridor, vehicle.vehicle_width + 1).tolist()
        points = list(map(point, [*outline, outline[0]]))
        markers.add(
            "corridor",
            Marker.LINE_STRIP,
            point(0j, 0.1),
            (0.12, 0, 0),
            palette.CORRIDOR,
            points=points,
        )
        _add_tubes(markers, result.tubes)
    return MarkerArray(markers=markers.all)


def _add_tubes(markers: _Markers, tubes: Tubes) -> None:
    for row, (start, end) in enumerate(zip(*tubes.interval, strict=True)):
        tube = tubes[row]
        colour = palette.tube_colour(tube.states.max(), bool(tube.phantom))
        height = float(tube.size[2])
        at, opacity = complex(tube.position), 0.45 if tube.phantom else 0.85
        markers.add(
            "objects",
            Marker.CUBE,
            point(at, height / 2),
            tube.size,
            colour,
            opacity,
            float(tube.yaw),
        )
        if end:
            words = f"{'hidden ' * bool(tube.phantom)}{tube.label}\n{start:g}-{end:g}s"
            markers.add(
                "labels", Marker.TEXT_VIEW_FACING, point(at, height + 1), TEXT, colour, text=words
            )
        for step in np.flatnonzero(tube.states).tolist():
            centre = point(complex(tube.region_centres[step]), 0.08 - 0.01 * step)
            scale = (*2 * tube.region_radii[step], 0.005)
            colour = palette.tube_colour(tube.states[step], bool(tube.phantom))
            markers.add(
                "regions", Marker.CYLINDER, centre, scale, colour, 0.22, float(tube.region_yaw)
            )
