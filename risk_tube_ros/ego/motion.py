"""The ego's motion from frame to frame, from the first source that has it."""

from dataclasses import dataclass, replace
from math import exp, remainder, tau
from typing import NamedTuple, Protocol

import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import STANDING
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.sensing.validation import ValidFrame
from risk_tube_ros.settings import InputSettings
from risk_tube_ros.support.arrays import clamp


class Estimate(NamedTuple):
    ego: Ego
    noise: float  # m^2/s^3: its uncertainty, as process noise for every track
    measured: bool  # or else assumed


class EgoSource(Protocol):
    def __call__(self, frame: Frame, predicted: Ego, settings: InputSettings) -> Estimate | None:
        """The ego at the frame's stamp, or None if this source does not know it."""


def from_odometry(frame: Frame, predicted: Ego, settings: InputSettings) -> Estimate | None:
    return Estimate(frame.ego, 0.0, True) if frame.ego else None


def by_dead_reckoning(frame: Frame, predicted: Ego, settings: InputSettings) -> Estimate:
    speed = predicted.speed if settings.speed is None else settings.speed
    return Estimate(replace(predicted, speed=speed, yaw_rate=0), tuning.DEAD_RECKONING_NOISE, False)


SOURCES: tuple[EgoSource, ...] = from_odometry, by_dead_reckoning


@dataclass(frozen=True)
class EgoMotion:
    ego: Ego
    noise: float
    measured: bool
    acceleration: float = 0.0
    yaw_acceleration: float = 0.0
    bend: float = 0.0  # 1/m: the curvature, smoothed
    time_in_bend: float = 0.0  # s for which it has stayed about the same
    turned: float = 0.0  # rad lately, which says how much of a corner is left
    top_speed: float = 0.0  # m/s lately, which it may return to
    time_standing: float = 0.0  # s
    jumped_from: Ego | None = None  # where the ego was expected, if its pose has jumped

    @property
    def long_bend(self) -> float:
        """1/m: the part of the curvature that has lasted, and so is expected to go on."""
        return self.bend * float(np.interp(self.time_in_bend, tuning.LONG_BEND, (0, 1)))


class EgoEstimator:
    def __init__(self) -> None:
        self._last: EgoMotion | None = None

    def update(self, frame: ValidFrame, settings: InputSettings) -> EgoMotion:
        last = None if frame.restarted else self._last
        predicted = last.ego.after(frame.dt) if last else Ego()
        new = next(filter(None, (source(frame.source, predicted, settings) for source in SOURCES)))
        self._last = _following(last, predicted, new, frame.dt) if last else EgoMotion(*new)
        return self._last


def _following(last: EgoMotion, predicted: Ego, new: Estimate, dt: float) -> EgoMotion:
    ego, continuous = new.ego, new.measured and last.measured
    share = 1 - exp(-dt / tuning.SMOOTHING)
    speeding = clamp((ego.speed - last.ego.speed) / dt, -15, 15) * continuous
    turning = clamp((ego.yaw_rate - last.ego.yaw_rate) / dt, -3, 3) * continuous
    acceleration = last.acceleration + share * (speeding - last.acceleration)
    yaw_acceleration = last.yaw_acceleration + share * (turning - last.yaw_acceleration)

    slack, jumped = 1 + 10 * dt**2, ego != predicted
    if continuous:
        jumped = abs(ego.position - predicted.position) > tuning.JUMP * slack
        jumped |= abs(remainder(ego.yaw - predicted.yaw, tau)) > tuning.JUMP_YAW * slack
        predicted = replace(predicted, speed=ego.speed)
    past = *_bend(last, ego, dt), *_lately(last, ego, dt)
    return EgoMotion(*new, acceleration, yaw_acceleration, *past, predicted if jumped else None)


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
