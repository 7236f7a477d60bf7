"""The camera's mounting, where nobody has stated it: yaw and pitch from the direction of travel,
and the height from the sizes of cars."""

from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from math import atan, degrees, log, tan

import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.ego.car_sizes import CarSizes, Tracked
from risk_tube_ros.ego.motion import EgoMotion
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.mounting import angles_of
from risk_tube_ros.sensing.camera_pose import HEIGHTS
from risk_tube_ros.sensing.findings import Finding, Verdict
from risk_tube_ros.sensing.validation import ValidFrame
from risk_tube_ros.support.arrays import clamp

NAMES = {"yaw": "camera_yaw", "pitch": "camera_pitch", "above_ground": "camera_height"}


class MountingEstimator:
    """The angles are medians over the latest frames of straight driving."""

    def __init__(self) -> None:
        self._camera: Camera | None = None  # as it was given
        self.restart({})

    def restart(self, stored: Mapping[str, float]) -> None:
        self.estimate = dict(stored)  # by the names of Mounting's fields
        known = [(stored["yaw"], stored["pitch"])] if stored.keys() >= {"yaw", "pitch"} else []
        self._sightings = deque(known * tuning.STORED_SIGHTINGS, tuning.SIGHTINGS[1])
        self._cars, self._used = CarSizes(), dict[str, float]()

    def applied(self, frame: ValidFrame) -> ValidFrame:
        """The frame with the estimates in place of its camera's guesses."""
        self._camera = camera = frame.camera
        if not (
            free := [name for name in NAMES if name in camera.guessed and name in self.estimate]
        ):
            return frame
        self._used = {name: self._used.get(name, getattr(camera, name)) for name in free}
        errors = np.array([self.estimate[x] - self._used[x] if x in free else 0 for x in NAMES])
        leap = frame.restarted or bool((np.abs(errors) > tuning.LEAP).any())
        slew = tuning.SLEW * frame.dt * (np.abs(errors) > tuning.SETTLED)
        steps = dict(
            zip(NAMES, (errors if leap else errors.clip(-slew, slew)).tolist(), strict=True)
        )
        self._used = {name: self._used[name] + steps[name] for name in free}
        return replace(frame, camera=_mounted(camera, **self._used), restarted=leap)

    def update(self, frame: ValidFrame, motion: EgoMotion, tracks: Tracked) -> None:
        """Takes the frame that `applied` gave."""
        ego, video = motion.ego, motion.video
        speed = ego.speed if motion.measured else max(ego.speed, tuning.SIGHTING_SPEED)
        straight = speed >= tuning.SIGHTING_SPEED and abs(ego.yaw_rate) < tuning.STRAIGHT * speed
        if not (straight and video and (ahead := video.ahead)):
            return
        self._sightings.append(angles_of(ahead))
        if len(self._sightings) >= tuning.SIGHTINGS[0]:
            yaw, pitch = np.median(self._sightings, axis=0).round(3).tolist()
            self.estimate |= {"yaw": yaw, "pitch": pitch}
            self._cars.update(tracks, _mounted(frame.camera, yaw=yaw, pitch=pitch))
        if height := self._cars.height:
            self.estimate["above_ground"] = round(clamp(height, *HEIGHTS), 2)

    def findings(self) -> Iterator[Finding]:
        if not (camera := self._camera):
            return
        values = camera.mounting._replace(**self._used).as_settings()
        if own := [f"{NAMES[name]} {values[NAMES[name]]:.3g}" for name in self._used]:
            yield Finding(Verdict.ESTIMATED, "mounting from video", ", ".join(own))
        height, zoom = self._cars.height, self._cars.zoom
        stated = "above_ground" not in camera.guessed
        if height and stated and _differ(height / camera.above_ground, tuning.WRONG_HEIGHT):
            text = f"it is {camera.above_ground:g} m, but the sizes of cars suggest {height:.1f}"
            yield Finding(Verdict.PROBLEM, "camera_height", text)
        if zoom and _differ(zoom, tuning.WRONG_ZOOM):
            fov = degrees(2 * atan(tan(camera.fov / 2) / zoom))
            text = f"the shapes of cars suggest about {fov:.0f} degrees: look up the camera's"
            yield Finding(Verdict.ASSUMED, "fov", text)


def _differ(ratio: float, tolerance: float) -> bool:
    return abs(log(ratio)) > log(tolerance)


@lru_cache(4)  # the same Camera object each frame keeps what it has worked out
def _mounted(camera: Camera, **changes: float) -> Camera:
    return replace(camera, **changes)  # type: ignore[arg-type]
