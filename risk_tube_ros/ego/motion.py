"""The ego's motion from frame to frame, from the first source that has it."""

from dataclasses import dataclass, replace
from enum import Enum
from math import exp, isclose, remainder, tau
from typing import NamedTuple, Protocol

import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.ego.visual_odometry import VideoMotion, VisualOdometry, is_watched
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import STANDING, TICK
from risk_tube_ros.sensing.validation import ValidFrame
from risk_tube_ros.settings import InputSettings
from risk_tube_ros.support.arrays import clamp


class Source(str, Enum):
    ODOMETRY = "odometry"
    VIDEO = "video"
    ASSUMED = "assumed"


class Estimate(NamedTuple):
    ego: Ego
    noise: float  # m^2/s^3: its uncertainty, as process noise for every track
    source: Source


class Inputs(NamedTuple):
    frame: ValidFrame
    video: VideoMotion | None
    last: Ego
    settings: InputSettings


class EgoSource(Protocol):
    def __call__(self, given: Inputs) -> Estimate | None:
        """The ego at the frame's stamp, or None if this source does not know it."""


def from_odometry(given: Inputs) -> Estimate | None:
    ego = given.frame.source.ego
    return Estimate(ego, 0.0, Source.ODOMETRY) if ego else None


def from_video(given: Inputs) -> Estimate | None:
    if not (video := given.video) or not video.known or given.settings.speed is not None:
        return None
    ego = replace(given.last, yaw_rate=video.yaw_rate).after(given.frame.dt)
    return Estimate(
        replace(ego, speed=video.speed), tuning.VIDEO_NOISE * video.speed_sd**2, Source.VIDEO
    )


def by_dead_reckoning(given: Inputs) -> Estimate:
    """At the last speed, or the stated one. The pictures may still show the turns."""
    video, last, speed = given.video, given.last, given.settings.speed
    yaw_rate = video.yaw_rate if video and video.knows_yaw_rate else 0.0
    ego = replace(last, yaw_rate=yaw_rate).after(given.frame.dt)
    ego = ego if speed is None else replace(ego, speed=speed)
    return Estimate(ego, tuning.DEAD_RECKONING_NOISE, Source.ASSUMED)


SOURCES: tuple[EgoSource, ...] = from_odometry, from_video, by_dead_reckoning


@dataclass(frozen=True)
class EgoMotion:
    ego: Ego
    noise: float
    source: Source
    video: VideoMotion | None = None  # what the pictures say, whatever the source
    acceleration: float = 0.0
    yaw_acceleration: float = 0.0
    bend: float = 0.0  # 1/m: the curvature, smoothed
    time_in_bend: float = 0.0  # s for which it has stayed about the same
    turned: float = 0.0  # rad lately, which says how much of a corner is left
    top_speed: float = 0.0  # m/s lately, which it may return to
    time_standing: float = 0.0  # s
    jumped_from: Ego | None = None  # where the ego was expected, if its pose has jumped

    @property
    def measured(self) -> bool:
        return self.source is not Source.ASSUMED

    @property
    def spreads(self) -> tuple[float, float]:
        """The standard deviations of a speed and a yaw rate from video; NaN for other sources."""
        if self.video and self.source is Source.VIDEO:
            return self.video.speed_sd, self.video.yaw_rate_sd
        return np.nan, np.nan

    @property
    def long_bend(self) -> float:
        """1/m: the part of the curvature that has lasted, and so is expected to go on."""
        return self.bend * float(np.interp(self.time_in_bend, tuning.LONG_BEND, (0, 1)))


class EgoEstimator:
    def __init__(self) -> None:
        self._last: EgoMotion | None = None
        self._odometry: VisualOdometry | None = None
        self._stamp = 0.0

    @property
    def speed(self) -> float:
        """The last one, if it was measured."""
        return self._last.ego.speed if self._last and self._last.measured else 0.0

    def update(self, frame: ValidFrame, settings: InputSettings) -> EgoMotion:
        last, video = None if frame.restarted else self._last, self._watch(frame)
        given = Inputs(frame, video, last.ego if last else Ego(), settings)
        new = next(filter(None, (source(given) for source in SOURCES)))
        self._last = _following(last, new, video, frame.dt) if last else EgoMotion(*new, video)
        return self._last

    def _watch(self, frame: ValidFrame) -> VideoMotion | None:
        source = frame.source
        paused = not isclose(source.stamp - self._stamp, frame.dt, abs_tol=TICK)
        self._stamp = source.stamp
        if paused:
            self._odometry = None
        if not is_watched(source.stamp, source.ego):
            self._odometry = None
        elif not self._odometry and (source.image or source.grey is not None):
            self._odometry = VisualOdometry()
        return self._odometry.update(frame) if self._odometry else None


def _following(last: EgoMotion, new: Estimate, video: VideoMotion | None, dt: float) -> EgoMotion:
    ego, jumped_from = new.ego, _jump(last, new, dt)
    continuous = last.source is new.source is not Source.ASSUMED
    continuous &= new.source is Source.ODOMETRY or not jumped_from
    share = 1 - exp(-dt / tuning.SMOOTHING)
    speeding = clamp((ego.speed - last.ego.speed) / dt, -15, 15) * continuous
    turning = clamp((ego.yaw_rate - last.ego.yaw_rate) / dt, -3, 3) * continuous
    acceleration = last.acceleration + share * (speeding - last.acceleration)
    yaw_acceleration = last.yaw_acceleration + share * (turning - last.yaw_acceleration)
    past = *_bend(last, ego, dt), *_lately(last, ego, dt)
    return EgoMotion(*new, video, acceleration, yaw_acceleration, *past, jumped_from)


def _jump(last: EgoMotion, new: Estimate, dt: float) -> Ego | None:
    """Where the ego was expected, if its pose or its speed has jumped."""
    ego, predicted = new.ego, last.ego.after(dt)
    if new.source is not Source.ODOMETRY:  # its pose goes on from the last one
        slack = tuning.SPEED_JUMP * (new.source is Source.VIDEO)
        return (
            replace(ego, speed=last.ego.speed) if abs(ego.speed - last.ego.speed) > slack else None
        )
    if last.source is not Source.ODOMETRY:
        return predicted
    slack = 1 + 10 * dt**2
    jumped = abs(ego.position - predicted.position) > tuning.JUMP * slack
    jumped |= abs(remainder(ego.yaw - predicted.yaw, tau)) > tuning.JUMP_YAW * slack
    return replace(predicted, speed=ego.speed) if jumped else None


def _lately(last: EgoMotion, ego: Ego, dt: float) -> tuple[float, float, float]:
    return (
        last.turned * exp(-dt / tuning.TURN_MEMORY) + ego.yaw_rate * dt,
        max(last.top_speed * exp(-dt / tuning.SPEED_MEMORY), ego.speed),
        (last.time_standing + dt) * (abs(ego.speed) < STANDING),
    )


def _bend(last: EgoMotion, ego: Ego, dt: float) -> tuple[float, float]:
    """The smoothed curvature, and for how long it has held. A stop in a bend keeps both."""
    if ego.speed < tuning.CRAWL:
        return last.bend, last.time_in_bend
    change = ego.yaw_rate / ego.speed - last.bend
    steady = abs(change) < tuning.BEND_TOLERANCE * abs(last.bend)
    held = (
        min(last.time_in_bend + dt, 2 * tuning.LONG_BEND[1])
        if steady
        else last.time_in_bend - 10 * dt
    )
    return last.bend + change * (1 - exp(-dt / tuning.BEND_SMOOTHING)), max(held, 0)
