"""True boxes for objects whose place in the world is known."""

from collections.abc import Sequence

import numpy as np

from risk_tube_ros.drives.drive import Truth
from risk_tube_ros.geometry.boxes import clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import Sightings, Trajectory
from risk_tube_ros.geometry.visibility import HIDDEN, in_sight, visible_parts


def truth_from_world(ego: Trajectory, seen: Sightings, cameras: Sequence[Camera]) -> Truth:
    """One camera for each of the ego's poses. Only the objects themselves can hide one another."""
    boxes, hidden = np.full((len(seen), 4), np.nan), np.ones(len(seen), bool)
    truth = Truth(ego, seen, boxes, hidden)
    for time, position, yaw, camera in zip(
        ego.times, ego.positions, ego.yaws, cameras, strict=True
    ):
        rows, pose = truth.rows_at(time), Ego(position, yaw)
        present = seen[rows]
        outlines = pose.to_local(present.outlines)
        pixels = clip(
            camera.to_pixels(camera.cuboid_boxes(outlines, present.sizes[:, 2])), camera.bounds
        )
        shown = np.flatnonzero(in_sight(outlines, pixels))
        shares, _ = visible_parts(
            pixels[shown], np.abs(present.centres[shown] - position), present.kinds[shown]
        )
        boxes[rows][shown], hidden[rows][shown] = pixels[shown], shares < HIDDEN
    return truth
