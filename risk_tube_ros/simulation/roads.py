"""Random roads, the ego's route along them, and the speed at which it would like to go."""

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from risk_tube_ros.simulation.lines import Line, ramp, waves
from risk_tube_ros.support.arrays import Array

CORNERING = 2.2  # m/s^2
LONG_BENDS = 0.1  # share of roads


class Place(Enum):
    """Each with its share of drives, lowest and highest speed, and typical curvature in 1/m."""

    TOWN = (0.46, 4.0, 15.0, 0.004)
    SQUARE = (0.18, 1.0, 5.5, 0.008)  # shared with pedestrians
    LIGHTS = (0.14, 3.0, 12.0, 0.002)  # the ego waits at a junction
    COUNTRY = (0.11, 12.0, 26.0, 0.002)
    MOTORWAY = (0.11, 20.0, 38.0, 0.0005)


class Manoeuvre(NamedTuple):
    """A turn or a change of lane, which a driver may signal."""

    start: float  # m along the route
    end: float
    side: int  # 1 to the left, and -1 to the right

    def shifted(self, metres: float) -> "Manoeuvre":
        return Manoeuvre(self.start + metres, self.end + metres, self.side)


@dataclass(frozen=True)
class Roads:
    """Offsets are from the middle of the ego's lane, and oncoming traffic is to its left."""

    place: Place
    street: Line  # follows the ego through its turn
    side_streets: list[Line]  # each starts at a junction
    junction: float | None  # along the street
    lane: float  # width in m
    route: Line  # the street, with the ego's wandering and changes of lane
    times: Array
    wish: Array  # m/s at each time
    progress: Array  # m along the route at each time, on an empty road
    detour: tuple[float, float, float] | None = None  # start, end and width, around parked cars
    manoeuvres: tuple[Manoeuvre, ...] = ()

    @property
    def speeds(self) -> Array:
        return np.gradient(self.progress, self.times)

    def ego_at(self, time: float) -> tuple[float, float]:
        """Progress and speed on an empty road."""
        progress, speed = (np.interp(time, self.times, v) for v in (self.progress, self.speeds))
        return float(progress), float(speed)


def random_roads(rng: Generator, times: Array, long_bends: bool) -> Roads:
    place = list(Place)[rng.choice(len(Place), p=[place.value[0] for place in Place])]
    _, slowest, fastest, bendiness = place.value
    cruise, lane = rng.uniform(slowest, fastest), rng.uniform(2.3 if fastest < 20 else 3, 3.8)
    wish = _wished_speeds(rng, times, place, cruise)
    reach = float(np.mean(wish) * times[-1])
    along = np.arange(-60.0, 1.2 * reach + 160)

    curvature = bendiness * rng.exponential() * waves(rng, along, 60 + 18 * cruise)
    if long_bends and rng.random() < LONG_BENDS:
        curvature += rng.uniform(-1, 1) * min(CORNERING / cruise**2, 1 / 30)
    junction, turn, radius, manoeuvres = None, 0.0, rng.uniform(7, 20), []
    if place is Place.LIGHTS:
        junction = float(wish[: wish.argmin()].sum() * times[1]) + rng.uniform(9, 20)
    elif place in (Place.TOWN, Place.SQUARE) and rng.random() < 0.45:
        junction = rng.uniform(0, reach + 20)
    if junction is not None and rng.random() < 0.4:
        turn = rng.choice([-1, 1]) * rng.normal(1.5, 0.25)
        bend = np.gradient(ramp(along, junction, 1.5 * radius * abs(turn)))
        curvature = curvature * 0.5 + turn * bend
        manoeuvres.append(Manoeuvre(junction - radius, junction + radius / 2, int(np.sign(turn))))
    street = Line.through(along, np.exp(1j * curvature.cumsum()).cumsum())

    wander = 0.25 if place is Place.SQUARE else 0.1
    offset = waves(rng, along, 30 + 9 * cruise) * rng.gamma(2, wander)
    if rng.random() < 0.14:
        change = rng.choice([-1, 1]) * lane * rng.choice([0.4, 1])
        middle, length = rng.uniform(0, reach + 10), 10 + cruise * rng.uniform(3, 6)
        offset += change * ramp(along, middle, length)
        manoeuvres.append(Manoeuvre(middle - length / 2, middle + length / 4, int(np.sign(change))))
    detour = None
    if place is Place.TOWN and rng.random() < 0.3:
        start, swerve = rng.uniform(0, 0.7 * reach + 20), 8 + cruise * rng.uniform(1, 2.5)
        detour = start, start + rng.uniform(5, 45), rng.uniform(0.6, 2.6)
        out = ramp(along, start - swerve / 2, swerve)
        back = ramp(along, detour[1] + swerve / 2, swerve)
        offset += detour[2] * (out - back)
    route = Line.through(along, street.at(along, offset))

    limits = cornering_limits(along, curvature, CORNERING)
    progress, speed = np.zeros(len(times)), min(wish[0], limits[60])
    for tick in range(1, len(times)):
        wish[tick] = min(wish[tick], limits[int(progress[tick - 1]) + 60])
        speed = min(wish[tick], speed + 1.8 * times[1])
        progress[tick] = progress[tick - 1] + speed * times[1]
    wish[0] = wish[1]
    sides = [] if junction is None else _side_streets(rng, street, junction, turn, radius)
    course = route, times, wish, progress, detour, tuple(manoeuvres)
    return Roads(place, street, sides, junction, lane, *course)


def cornering_limits(along: Array, curvature: Array, cornering: float) -> Array:
    """The speeds at which each bend can be taken, with gentle braking before it."""
    squares = cornering / (np.abs(curvature) + 1e-6)
    return np.sqrt(np.minimum.accumulate((squares + 3 * along)[::-1])[::-1] - 3 * along)


def _wished_speeds(rng: Generator, times: Array, place: Place, cruise: float) -> Array:
    wish = (cruise + min(0.45 * cruise, 1.5) * rng.random() * waves(rng, times, 22)).clip(0)
    if place is Place.LIGHTS or (place in (Place.TOWN, Place.SQUARE) and rng.random() < 0.15):
        slowing = cruise / rng.uniform(1, 2.5) + 1
        stop = rng.uniform(-12, 6) if place is Place.LIGHTS else rng.uniform(-4, 10)
        start = max(stop + slowing, 0) + rng.uniform(1, 28 if place is Place.LIGHTS else 8)
        stopped = ramp(times, stop, slowing)
        wish *= 1 - stopped + ramp(times, start, slowing * 1.3) * stopped
    return wish


def _side_streets(
    rng: Generator, street: Line, junction: float, turn: float, radius: float
) -> list[Line]:
    if not turn:
        middle, yaw = complex(street.at(junction)), float(street.yaw(junction))
        skew = rng.normal(np.pi / 2, 0.15)
        return [Line.straight(middle, yaw + skew), Line.straight(middle, yaw + skew - np.pi)]
    # Where the ego turns, the street that it leaves runs on, and the one that it enters runs back.
    half = 0.75 * radius * abs(turn)
    ends = (junction - half, 0.0), (junction + half, np.pi)
    poses = [(complex(street.at(at)), float(street.yaw(at)) + flip) for at, flip in ends]
    return [Line.straight(point + half * np.exp(1j * yaw), yaw) for point, yaw in poses]
