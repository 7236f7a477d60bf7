"""Monitors of the odometry: against itself, the boxes and the pictures."""

from math import exp, remainder, tau

import numpy as np

from risk_tube_ros.conformal.hindsight import trusted
from risk_tube_ros.ego.motion import Source
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.health import tuning
from risk_tube_ros.health.debounce import Debounce
from risk_tube_ros.health.status import Reason
from risk_tube_ros.prediction.scene import Scene


class SourceMonitor:
    """Motion from video does for a vehicle without odometry, but must not hide a loss of it."""

    def __init__(self) -> None:
        self._had_odometry = False

    def __call__(self, now: Scene) -> Reason:
        source = now.motion.source
        self._had_odometry |= source is Source.ODOMETRY
        lost = self._had_odometry and source is Source.VIDEO
        return Reason.NO_ODOMETRY.when(lost or source is Source.ASSUMED)


class TwistMonitor:
    """The twist, integrated over a stretch of time, must give the change in the pose.

    One stretch that fails is a jump of the localisation, which the tracker follows.
    """

    def __init__(self) -> None:
        self._speed, self._turn = (Debounce(*tuning.TWIST_DEBOUNCE) for _ in range(2))
        self._start: Ego | None = None
        self._seconds = self._distance = self._angle = 0.0

    def __call__(self, now: Scene) -> Reason:
        ego, dt = now.ego, now.frame.dt
        self._seconds += dt
        self._distance += ego.speed * dt
        self._angle += ego.yaw_rate * dt
        given = now.motion.source is Source.ODOMETRY
        start = self._start if given and not now.frame.restarted else None
        if not start or self._seconds > tuning.TWIST_STRETCH:
            if start:
                self._compare(start, ego, now.frame.camera.ahead)
            self._start = ego if given else None
            self._seconds = self._distance = self._angle = 0.0
        return Reason.TWIST_MISMATCH.when(self._speed.tripped or self._turn.tripped)

    def _compare(self, start: Ego, end: Ego, lever: float) -> None:
        angle = remainder(end.yaw - start.yaw, tau)
        moved = (end.position - start.position) / start.heading * np.exp(-0.5j * angle)
        # A frame that is not on the rear axle slips sideways in turns.
        slip = max(abs(moved.imag - lever * angle) - tuning.LONGEST_LEVER * abs(angle), 0)
        pairs = (
            (self._speed, complex(moved.real, slip), self._distance, tuning.SPEED_TOLERANCE),
            (self._turn, angle, self._angle, tuning.YAW_RATE_TOLERANCE),
        )
        for debounce, by_pose, by_twist, (share, least) in pairs:
            size, least = max(abs(by_pose), abs(by_twist)), least * self._seconds
            if abs(by_pose - by_twist) > max(share * size, least):
                debounce.update(tuning.TWIST_STRETCH)
            elif size > least or not debounce.tripped:
                debounce.update(-tuning.TWIST_STRETCH)
            elif abs(moved) > least:  # a straight road says little about the yaw rate
                debounce.update(-tuning.TWIST_STRETCH / 20)


class EgoSpeedMonitor:
    """If the ego is faster than its odometry says, all that stands seems to come toward it.

    Oncoming traffic does so too, but on one side only, and with something standing nearby.
    """

    def __init__(self) -> None:
        self._debounce = Debounce(*tuning.EGO_SPEED_DEBOUNCE)
        self._sides = np.zeros(2)  # s for which something has lately come, left and right

    def __call__(self, now: Scene) -> Reason:
        tracks, at, dt = now.tracks, now.frenet, now.frame.dt
        known = (tracks.age > tuning.SETTLED_AGE) & trusted(now) & now.motion.measured
        known &= at.centres.real < tuning.SETTLED_RANGE
        along, speed = at.velocities.real[known], np.abs(at.velocities[known])
        least = np.maximum(tuning.COMING[tracks.kinds[known]], 0.6 * abs(now.ego.speed))
        coming, left = (along < -least) & (along < -0.97 * speed), at.left[known]
        self._sides *= exp(-dt / tuning.SIDES_MEMORY)
        self._sides[[(left[coming] > 1).any(), (left[coming] < -1).any()]] += dt
        if (speed < least / 2).any():
            self._sides[:] = 0
            evidence = -5 * dt
        elif coming.any() and self._sides.min() > tuning.ON_EACH_SIDE:
            evidence = dt
        else:
            evidence = -dt
        return Reason.ODOMETRY_MISMATCH.when(self._debounce.update(evidence))


class VideoMonitor:
    """The speed and the yaw rate against those from the pictures, where these are sure.

    Pictures that stand still while the odometry moves are left to the image check.
    """

    def __init__(self) -> None:
        self._debounce = Debounce(*tuning.VIDEO_DEBOUNCE)

    def __call__(self, now: Scene) -> Reason:
        ego, video, evidence = now.ego, now.motion.video, 0.0
        if now.motion.source is Source.ODOMETRY and video and video.known and video.ahead:
            factor, least = tuning.VIDEO_SPEED_TOLERANCE
            low, high = sorted([ego.speed, video.speed])
            wrong = high > factor * low + least + 2 * video.speed_sd
            share, least = tuning.YAW_RATE_TOLERANCE
            turning = max(abs(ego.yaw_rate), abs(video.yaw_rate))
            wrong |= abs(ego.yaw_rate - video.yaw_rate) > max(share * turning, least)
            evidence = now.frame.dt if wrong else -now.frame.dt
        return Reason.VIDEO_MISMATCH.when(self._debounce.update(evidence))
