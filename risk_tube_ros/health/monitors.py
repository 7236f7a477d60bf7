"""The health monitors: each checks one assumption that the coverage promise rests on."""

from typing import Protocol

import numpy as np

from risk_tube_ros.conformal.buffer_zones import Group
from risk_tube_ros.conformal.online import OnlineCalibrator
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.health import tuning
from risk_tube_ros.health.status import Reason
from risk_tube_ros.prediction.model import RiskModel
from risk_tube_ros.prediction.scene import Scene


class Monitor(Protocol):
    def __call__(self, now: Scene) -> Reason:
        """Why the assumption fails for this frame and its tracks, or Reason.NONE."""


def monitors(model: RiskModel, calibrator: OnlineCalibrator) -> list[Monitor]:
    def samples(now: Scene) -> Reason:
        lower = calibrator.zones(now.settings.coverage, now.path.timed).lower
        return Reason.FEW_SAMPLES.when(not np.isfinite(lower[:, : Group.PHANTOM]).all())

    return [
        lambda now: Reason.NO_ODOMETRY.when(not now.motion.measured),
        lambda now: Reason.REVERSING.when(now.ego.speed < tuning.REVERSING_SPEED),
        lambda now: Reason.ASSUMED_CAMERA.when(now.frame.camera.assumed),
        lambda now: Reason.BAD_BOXES.when(now.frame.bad_boxes),
        lambda now: Reason.BOXES_DROPPED.when(now.frame.dropped_boxes),
        lambda now: Reason.NO_IMAGE.when(model.encoder and not now.appearance),
        stopping_distance,
        samples,
    ]


def valid_range(camera: Camera) -> float:
    """The distance in m at which a person is still large enough to be detected."""
    return min(camera.fy * tuning.PERSON_HEIGHT / tuning.SMALLEST_BOX, tuning.LONGEST_RANGE)


def stopping_distance(now: Scene) -> Reason:
    speed = max(now.ego.speed, 0.0)
    distance = speed * tuning.REACTION + speed**2 / (2 * now.settings.braking)
    return Reason.TOO_FAST.when(distance > valid_range(now.frame.camera))
