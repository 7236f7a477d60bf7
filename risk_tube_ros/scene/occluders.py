"""The standing vehicles beside the path that somebody could be hidden behind."""

from dataclasses import replace

import numpy as np

from risk_tube_ros.core.arrays import Array, lookup
from risk_tube_ros.core.camera import Camera
from risk_tube_ros.core.frames import Ego
from risk_tube_ros.core.labels import VULNERABLE
from risk_tube_ros.core.path import Path
from risk_tube_ros.core.risk import HORIZON, corridor_length
from risk_tube_ros.scene import bodies
from risk_tube_ros.scene.layout import Layout
from risk_tube_ros.scene.lifetimes import CONFIRMED
from risk_tube_ros.scene.tracks import Tracks

STANDING = 2.5, 0.7  # m/s, or share of the ego's speed; speeds of parked vehicles err by so much
MOVING_OFF = 3.0  # m/s that a slow ego may soon have
BESIDE = 0.5  # m from the path to the occluder's middle; nearer ones are in the way themselves
KERBSIDE = 4.0  # m from the path to its side; beyond it, a walker is seen in time
JUNCTION = 9.0  # m, likewise, for a lorry or bus that could hide a crossing car
CAR_HIDER = 2.3  # m of height
MEMORY = 6.0  # s
IS_VEHICLE = ~VULNERABLE & bodies.ON_WHEELS


class Occluders:
    """Detectors lose a vehicle as it slides out of the picture, just when the place behind it is
    nearest. So an occluder outlasts its track, until the ego has passed it."""

    def __init__(self) -> None:
        self._known: Tracks | None = None

    def update(
        self, tracks: Tracks, layout: Layout, ego: Ego, camera: Camera, path: Path, seconds: float
    ) -> tuple[Tracks, Layout]:
        if self._known and (lost := _lost(self._known, tracks, camera, seconds)):
            tracks = Tracks.join([tracks, lost])
            layout = Layout.join([layout, Layout.of(lost, ego, path)])
        rows = np.flatnonzero(_could_hide(tracks, layout, ego))
        rows = rows[tracks.ids[rows].argsort()]
        self._known = tracks[rows]
        return self._known, layout[rows]


def _lost(known: Tracks, tracks: Tracks, camera: Camera, seconds: float) -> Tracks | None:
    """Those that no longer have a track, unless they may have been false boxes."""
    gone = ~lookup(known.ids, tracks.ids)[1]
    if not gone.any():
        return None
    credible = (known.hits >= CONFIRMED) | bodies.cut_edges(known.rays, camera).any(1)
    lost = known[gone & credible & (known.unseen < MEMORY)]
    return replace(lost, age=lost.age + seconds, unseen=lost.unseen + seconds)


def _could_hide(tracks: Tracks, layout: Layout, ego: Ego) -> Array:
    far_end, speed = layout.along + layout.half_along, max(ego.speed, MOVING_OFF)
    reach = np.where(layout.sizes[:, 2] > CAR_HIDER, JUNCTION, KERBSIDE)
    slow = np.abs(layout.velocities) < max(STANDING[0], STANDING[1] * ego.speed)
    beside = (np.abs(layout.left) > BESIDE) & (layout.near_side < reach)
    near = (far_end > 1) & (far_end < speed * HORIZON + corridor_length(speed))
    return IS_VEHICLE[tracks.kinds] & slow & beside & near
