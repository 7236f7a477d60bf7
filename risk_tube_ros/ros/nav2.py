"""Tubes as points for Nav2's collision monitor; config/collision_monitor.yaml goes with it."""

from array import array
from itertools import compress
from typing import Any

import numpy as np
from sensor_msgs.msg import PointCloud2, PointField

from risk_tube_ros.geometry.risk import State
from risk_tube_ros.health.status import Status
from risk_tube_ros.support.arrays import Array, columns

HEIGHT = 0.25  # m; by default the monitor keeps points from 0.05 to 0.5
SPACING = 0.1  # m; it needs six points within a zone
FIELDS = [
    PointField(name=name, offset=4 * i, datatype=PointField.FLOAT32, count=1)
    for i, name in enumerate("xyz")
]


def _patch(length: float, width: float) -> Array:
    x, y = (
        np.linspace(-side / 2, side / 2, int(np.clip(side / SPACING, 3, 40)))
        for side in (length, width)
    )
    return (x[:, None] + 1j * y).ravel()


# Humble's monitor ignores a silent source, so STALE has to put points into every zone.
BLOCKADE = np.concatenate([_patch(2, 2), 3 + _patch(6, 3)])


def obstacle_cloud(tubes: Any) -> Any:
    """Each seen object's footprint now, and where it will be in each step of state `risk`."""
    patches = [BLOCKADE if tubes.status == Status.STALE else np.zeros(0, complex)]
    for tube in tubes.tubes:
        if not tube.phantom and any(tube.states):
            risky = compress(tube.region_centres, np.equal(tube.states, State.RISK))
            footprint = _patch(tube.size.x, tube.size.y) * np.exp(1j * tube.yaw)
            patches += [complex(at.x, at.y) + footprint for at in (tube.position, *risky)]
    points = np.concatenate(patches)
    data = array("B", columns(points.real, points.imag, HEIGHT).astype("<f4").tobytes())
    shape = {"height": 1, "width": len(points), "point_step": 12, "row_step": len(data)}
    return PointCloud2(header=tubes.header, fields=FIELDS, data=data, is_dense=True, **shape)
