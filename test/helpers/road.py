"""A vehicle that obeys the governor on a road of constant curvature, with noisy boxes."""

from typing import NamedTuple

import numpy as np
from scenes import CAMERA

from risk_tube_ros.geometry.boxes import clip, sides
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.road_users import USUAL_SIZE
from risk_tube_ros.planning.governor import Governor, hazards_of
from risk_tube_ros.sensing.frame import NANO, Detections, Frame
from risk_tube_ros.sensing.labels import kind_of, label_of
from risk_tube_ros.settings import GovernorSettings

CORNERS = np.array([1 + 1j, 1 - 1j, -1 - 1j, -1 + 1j]) / 2
DELAY = 5  # frames, the default reaction_time


class Trip(NamedTuple):
    speeds: np.ndarray
    gaps: np.ndarray  # true, to the first body
    results: list
    limits: list

    @property
    def hardest_braking(self):
        """m/s lost within a second."""
        return (self.speeds[:-10] - self.speeds[10:]).max()


def box_of(points, height, camera):
    """Around the part of a cuboid that is in the picture, from points all along its outline."""
    x, y, _ = camera.project(points, np.array([[0], [height]]))
    shown = (points.real > 0.3) & (np.abs(x[0]) < 1.03 * camera.view[2])
    if not shown.any():
        return np.zeros(4)
    x, y = x[:, shown], y[:, shown]
    return camera.to_pixels(np.array([x.min(), y.min(), x.max(), y.max()]))


def trip(
    pipeline, *bodies, speed=10.0, seconds=10, bend=1e-6, camera=CAMERA, change=None, obeys=True
):
    """Bodies start and move in road coordinates. `change(time, frame)` alters each frame."""

    def place(at):
        return 1j / bend + (1j * at.imag - 1j / bend) * np.exp(1j * bend * at.real)

    governor, rng = Governor(GovernorSettings(max_speed=speed)), np.random.default_rng(0)
    along, wanted, rows = 0.0, [speed] * DELAY, []
    for tick in range(round(10 * seconds)):
        time, ego = tick / 10, Ego(complex(place(along + 0j)), bend * along, speed, bend * speed)
        boxes, gaps = [], []
        for body in bodies:
            length, width, height = body.size or USUAL_SIZE[kind_of(body.label)]
            corners = (
                body.start
                + body.velocity * time
                + CORNERS.real * length
                + 1j * CORNERS.imag * width
            )
            points = ego.to_local(place(np.linspace(corners, np.roll(corners, 1), 30).ravel()))
            box = box_of(points, height, camera)
            boxes.append(clip(box + rng.normal(0, 0.01, 4) * sides(box), camera.bounds))
            gaps.append(corners.real.min() - along - pipeline.settings.camera_to_bumper)
        found = Detections.of(boxes, [0.9] * len(boxes), [label_of(each.label) for each in bodies])
        frame = Frame(tick * NANO // 10, camera, found[(sides(found.boxes) > 4).all(1)], ego)
        result = pipeline.process(change(time, frame) if change else frame)
        limit = governor.update(result, hazards_of(result.tubes), 0.1)
        rows.append((speed, gaps[0] if gaps else np.inf, result, limit))
        wanted.append(limit.speed if obeys and tick > 3 else wanted[0])
        speed += np.clip(wanted[-DELAY] - speed, -0.6, 0.2)
        along += speed / 10
    speeds, gaps, results, limits = zip(*rows, strict=True)
    return Trip(np.array(speeds), np.array(gaps), results, limits)
