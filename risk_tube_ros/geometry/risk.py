"""What "risk" means. Generated drives, recorded drives and hindsight all use `true_risks`."""

from dataclasses import dataclass
from enum import IntEnum
from math import sqrt

import numpy as np

from risk_tube_ros.geometry.ground import Ego, outlines
from risk_tube_ros.geometry.path import Path
from risk_tube_ros.geometry.road_users import VULNERABLE
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array, Rows

# The definition, which docs/method.md gives in words. The steps are the paper's.
STEP = 0.5  # s
STEPS = 8
HORIZON = STEP * STEPS
STEP_MIDDLES = (np.arange(STEPS) + 0.5) * STEP
PATH_SECONDS = 6.0
HEADWAY = 2.0  # s
STANDING = 0.5  # m/s
TICK = 1e-3  # s; keeps rounded stamps on the right side of a step's boundary


class Category(IntEnum):
    INTERACTION = 0
    COLLISION = 1
    OBSTACLE = 2
    OCCLUSION = 3


class State(IntEnum):
    CLEAR = 0
    AMBIGUOUS = 1
    RISK = 2


@dataclass(frozen=True)
class Sightings(Rows):
    """Where objects were: one row per object and moment, in order of time."""

    times: Array  # s
    ids: Array
    kinds: Array
    centres: Array  # complex, in the odometry's frame
    yaws: Array
    sizes: Array  # (N, 3) length, width, height

    def between(self, start: float, end: float) -> "Sightings":
        first, last = self.times.searchsorted([start - TICK, end - TICK])
        return self[first:last]

    @property
    def outlines(self) -> Array:
        return outlines(self.centres, self.yaws, self.sizes[:, 0], self.sizes[:, 1])


@dataclass(frozen=True)
class Trajectory(Rows):
    """Where the ego was, in order of time."""

    times: Array
    positions: Array  # complex
    yaws: Array
    speeds: Array

    @classmethod
    def of(cls, times: object, egos: list[Ego]) -> "Trajectory":
        poses = zip(*((ego.position, ego.yaw, ego.speed) for ego in egos), strict=True)
        return cls(np.array(times), *map(np.array, poses))

    def ahead(self, now: float, seconds: float) -> "Trajectory":
        first, last = self.times.searchsorted([now - TICK, now + seconds + TICK])
        return self[first:last]

    def path(self) -> Path:
        return Path.through(self.positions, np.exp(1j * self.yaws))


def corridor_length(speed: Array | float, settings: TubeSettings) -> Array:
    return np.maximum(settings.corridor_length, HEADWAY * speed)


def corridor_half_width(kinds: Array, settings: TubeSettings) -> Array:
    margins = np.where(VULNERABLE[kinds], settings.margin_vulnerable, settings.margin_vehicle)
    return settings.vehicle_width / 2 + margins


def true_risks(
    ego: Trajectory, sightings: Sightings, now: float, settings: TubeSettings
) -> dict[int, Array]:
    """For each object that is a risk after `now`, the (STEPS,) steps in which it is one."""
    ego, seen = ego.ahead(now, PATH_SECONDS), sightings.between(now, now + HORIZON)
    path = ego.path()

    # The ego is never taken to slow down, or braking for a hazard would erase the warning.
    speeds = ego.speeds.clip(max(ego.speeds[0], 0))
    driven = (speeds * np.diff(ego.times, prepend=ego.times[0])).cumsum()
    reach = corridor_half_width(seen.kinds, settings) + seen.sizes[:, :2].sum(1) / 2
    seen = seen[path.near(seen.centres, reach)]
    near_end = np.interp(seen.times, ego.times, driven)
    far_end = near_end + corridor_length(np.interp(seen.times, ego.times, speeds), settings)

    along, left, _ = path.locate(seen.outlines)
    half_width = corridor_half_width(seen.kinds, settings)
    inside = (left.min(1) <= half_width) & (left.max(1) >= -half_width)
    inside &= (along.max(1) > near_end) & (along.min(1) <= far_end)

    risks: dict[int, Array] = {}
    steps = ((seen.times[inside] - now + TICK) / STEP).astype(int)
    for key, step in set(zip(seen.ids[inside].tolist(), steps.tolist(), strict=True)):
        risks.setdefault(key, np.zeros(STEPS, bool))[step] = True
    return risks


def true_categories(
    centres: Array, velocities: Array, sizes: Array, speed: float, width: float
) -> Array:
    """Each seen object's Category, from its position and ground velocity in the ego frame."""
    times = np.linspace(0, HORIZON, 41)
    relative = centres[:, None] + (velocities - speed)[:, None] * times
    touching = np.abs(relative.real) < sizes[:, :1] / 2 + 2
    touching &= np.abs(relative.imag) < (sizes[:, 1:2] + width) / 2
    moving = np.where(touching.any(1), Category.COLLISION, Category.INTERACTION)
    return np.where(np.abs(velocities) < STANDING, Category.OBSTACLE, moving)


def hull(steps: Array) -> Array:
    """(..., STEPS) flags, with everything from the first to the last one set."""
    started = np.logical_or.accumulate(steps, axis=-1)
    return started & np.logical_or.accumulate(steps[..., ::-1], axis=-1)[..., ::-1]


def stopping_speed(room: float, braking: float, delay: float) -> float:
    """The speed v at which v * delay + v^2 / (2 * braking) is `room`."""
    return sqrt((braking * delay) ** 2 + 2 * braking * max(room, 0)) - braking * delay
