"""Road users who get in the ego's way, and look-alikes who only nearly do.

Each is timed against the ego's progress on an empty road. A hazard's first actor is its subject.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.road_users import ON_WHEELS, Kind
from risk_tube_ros.simulation.actors import (
    VAN,
    Actors,
    actor,
    random_size,
    standing,
    travelled,
    varying_speed,
)
from risk_tube_ros.simulation.lines import Line, ramp, waves
from risk_tube_ros.simulation.roads import Roads
from risk_tube_ros.simulation.traffic import vehicle
from risk_tube_ros.tracking.bodies import KINDS, SIZES, SPREADS

Hazard = Callable[[Generator, Roads, float], list[Actors]]


def _ahead(rng: Generator, roads: Roads, when: float) -> float:
    """A place on the route that the ego is about to reach."""
    progress, speed = roads.ego_at(when)
    return progress + rng.uniform(3, 7) + speed * rng.uniform(0, 1.6)


def crossing_pedestrian(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """Crosses, or stops at the kerb."""
    times, side = roads.times, rng.choice([-1, 1])
    speed = rng.uniform(2, 4) if rng.random() < 0.15 else rng.normal(1.4, 0.2)
    speeds = varying_speed(rng, times, speed, 0)
    left = -side * travelled(speeds, times, when)
    kerb = rng.uniform(2.6, 5)
    if (choice := rng.random()) < 0.3:
        left = side * np.logaddexp(side * left * 4, kerb * 4) / 4
    elif choice < 0.55:  # waits there first
        left = -side * np.logaddexp(-side * left * 4, -kerb * 4) / 4
    along = _ahead(rng, roads, when) + left * rng.normal(0, 0.25)
    return [actor(Kind.PERSON, random_size(rng, Kind.PERSON), roads.route.at(along, left), 0.0)]


def hidden_pedestrian(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """Steps out from behind a parked vehicle."""
    times, side = roads.times, rng.choice([-1, 1], p=[0.8, 0.2])
    kind = Kind(rng.choice([Kind.TRUCK, Kind.BUS, Kind.CAR], p=[0.45, 0.1, 0.45]))
    size = np.maximum(random_size(rng, kind), VAN * (0.9 if kind is not Kind.CAR else 0))
    along, edge = _ahead(rng, roads, when), rng.uniform(1.5, 3.2)
    at = complex(along - size[0] / 2 - rng.uniform(0.5, 1.5), side * (edge + size[1] / 2))
    left = np.minimum(rng.normal(1.5, 0.2) * (when - times), edge + size[1] * rng.uniform(0.5, 0.9))
    centres = roads.route.at(np.full(len(times), along), side * left)
    return [
        actor(Kind.PERSON, random_size(rng, Kind.PERSON), centres, 0.0),
        standing(kind, size, roads.route, at, 0.0, len(times)),
    ]


def crossing_vehicle(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """Takes the ego's right of way, or brakes in time."""
    along, side = _ahead(rng, roads, when), rng.choice([-1, 1])
    yaw = float(roads.route.yaw(along)) - side * rng.normal(np.pi / 2, 0.2)
    moved = travelled(varying_speed(rng, roads.times, rng.uniform(3, 11), 0), roads.times, when)
    if rng.random() < 0.35:
        moved = -np.logaddexp(-moved / 3, rng.uniform(4.5, 8) / 3) * 3
    return [vehicle(rng, roads, Line.straight(complex(roads.route.at(along)), yaw), moved, 0.0)]


def hidden_vehicle(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """Crosses from behind a lorry or bus that stands at the corner."""
    along, side = _ahead(rng, roads, when), rng.choice([-1, 1])
    size = np.maximum(random_size(rng, Kind.BUS), [7, 2.3, 2.8])
    at = complex(along - size[0] / 2 - rng.uniform(2, 3.5), side * rng.uniform(3, 8))
    left = side * np.minimum(rng.uniform(3, 7) * (when - roads.times), abs(at.imag) + 2.5)
    centres = roads.route.at(np.full(len(left), along), left)
    return [
        actor(Kind.CAR, random_size(rng, Kind.CAR), centres, 0.0),
        standing(Kind.TRUCK, size, roads.route, at, 0.0, len(left)),
    ]


def cut_in(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    times, speed = roads.times, roads.ego_at(when)[1]
    speeds = varying_speed(rng, times, max(speed + rng.normal(0, 3), 2), 0.2)
    along = _ahead(rng, roads, when) + 3 + travelled(speeds, times, when)
    left = rng.choice([-1, 1]) * roads.lane * (1 - ramp(times, when, rng.uniform(2, 5)))
    return [vehicle(rng, roads, roads.route, along, left)]


def cut_out(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """The car ahead changes lane, or turns off."""
    times, speed = roads.times, max(roads.ego_at(when)[1], 3)
    turning = ramp(times, when, rng.uniform(2.5, 5))
    side, start = rng.choice([-1, 1]), _ahead(rng, roads, when) + 5
    if speed > 14 or rng.random() < 0.5:
        along = start + travelled(varying_speed(rng, times, speed, 0), times, when)
        return [vehicle(rng, roads, roads.route, along, side * roads.lane * turning)]
    speeds = speed + (4 - speed) * ramp(times, when - 2.5, 4)
    way = travelled(speeds * np.exp(1j * side * turning * np.pi / 2), times)
    along = way.real - np.interp(when, times, way.real) + start
    return [vehicle(rng, roads, roads.route, along, way.imag)]


def pull_out(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    times = roads.times
    moved = travelled(rng.uniform(4, 10) * ramp(times, when + 1, 6), times)
    left = -rng.uniform(2.4, 3.5) * (1 - ramp(moved, 6, 12))
    return [vehicle(rng, roads, roads.route, _ahead(rng, roads, when) + 6 + moved, left)]


def braking_lead(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    times, speeds = roads.times, roads.speeds
    stopping = 0.5 + 1.5 * roads.ego_at(when)[1] / rng.uniform(2, 7)
    gap = rng.uniform(7, 10) + speeds.mean() * rng.uniform(1, 2.5)
    along = gap + travelled(speeds * (1 - ramp(times, when, stopping)), times)
    return [vehicle(rng, roads, roads.route, along, 0.0)]


def oncoming_turn(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    times = roads.times
    heading = np.pi + np.pi / 2 * ramp(times, when - 0.7, 3)
    way = travelled(rng.uniform(3.5, 7) * np.exp(1j * heading), times, when)
    left = way.imag - way.imag[0] + roads.lane
    return [vehicle(rng, roads, roads.route, _ahead(rng, roads, when) + 2 + way.real, left)]


def stopped_vehicle(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    along = np.full(len(roads.times), _ahead(rng, roads, when) + 6)
    if rng.random() < 0.4:  # the end of a queue, which moves on
        speeds = rng.uniform(2, 8) * ramp(roads.times, when + rng.uniform(2, 8), 5)
        along += travelled(speeds, roads.times)
    return [vehicle(rng, roads, roads.route, along, rng.normal(0, 0.5))]


def debris(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """Small things of unknown class, in the lane or beside it."""
    first = complex(_ahead(rng, roads, when), rng.normal(0, 2))
    size, step = random_size(rng, Kind.UNKNOWN), complex(rng.uniform(2, 5), rng.normal(0, 0.3))
    return [
        standing(Kind.UNKNOWN, size, roads.route, first + index * step, 0.0, len(roads.times))
        for index in range(rng.integers(1, 4))
    ]


def slow_in_lane(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """A cyclist or a walker in the ego's lane, or somebody who stands in it."""
    times, kind = roads.times, Kind(rng.choice([Kind.BICYCLE, Kind.PERSON]))
    speed = rng.uniform(2.5, 6) if kind is Kind.BICYCLE else rng.choice([0, 1.3])
    along = _ahead(rng, roads, when) + travelled(varying_speed(rng, times, speed), times, when)
    left = rng.normal(-0.5, 0.8) + 0.2 * waves(rng, along, 25)
    return [actor(kind, random_size(rng, kind), roads.route.at(along, left), 0.0)]


def small_in_lane(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """A child, a seated or lying person, an animal or the like, which may go below the view."""
    body = rng.choice(np.flatnonzero(~ON_WHEELS[KINDS])[2:])  # the first two are the usual ones
    size = np.maximum(SIZES[body] + SPREADS[body] * rng.normal(0, 0.7, 3), SIZES[body] / 2)
    at = complex(_ahead(rng, roads, when), rng.normal(0, 0.8))
    return [standing(Kind(KINDS[body]), size, roads.route, at, 0.0, len(roads.times))]


def alongside(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """A vehicle in the next lane that overtakes, is overtaken or stays abreast."""
    kind = Kind(rng.choice([Kind.CAR, Kind.TRUCK, Kind.BUS]))
    along = roads.progress + rng.uniform(-2, 4) + rng.choice([-3, 0, 3]) * (roads.times - when)
    left = rng.choice([-1, 1]) * rng.uniform(3, 4)
    return [
        actor(kind, random_size(rng, kind), roads.route.at(along, left), roads.route.yaw(along))
    ]


def stopped_lorry(rng: Generator, roads: Roads, when: float) -> list[Actors]:
    """It fills the view once the ego has closed up, and some detectors then lose it."""
    size = random_size(rng, kind := Kind(rng.choice([Kind.TRUCK, Kind.BUS])))
    at = complex(_ahead(rng, roads, when - 3) + size[0], rng.normal(0, 0.3))
    return [standing(kind, size, roads.route, at, 0.0, len(roads.times))]


# Each with its weight, and the highest ego speed at which it happens.
HAZARDS: dict[Hazard, tuple[float, float]] = {
    crossing_pedestrian: (3, 17), hidden_pedestrian: (2.5, 15), crossing_vehicle: (1.2, 20),
    hidden_vehicle: (0.4, 15), cut_in: (1.5, 99), cut_out: (1.2, 99), pull_out: (0.5, 15),
    braking_lead: (1, 99), oncoming_turn: (0.6, 17), stopped_vehicle: (1, 25), debris: (1.2, 25),
    slow_in_lane: (1, 17),
}  # fmt: skip
HARD_CASES: dict[Hazard, tuple[float, float]] = {
    small_in_lane: (1.5, 15), alongside: (1.2, 99), stopped_lorry: (0.4, 15),
}  # fmt: skip


def random_hazards(rng: Generator, roads: Roads, hard_cases: bool) -> list[Hazard]:
    table = HAZARDS | HARD_CASES if hard_cases else HAZARDS
    weights = np.array([weight * (roads.wish.max() < top) for weight, top in table.values()])
    count = rng.choice(4, p=[0.42, 0.33, 0.18, 0.07])
    return [list(table)[i] for i in rng.choice(len(table), count, p=weights / weights.sum())]
