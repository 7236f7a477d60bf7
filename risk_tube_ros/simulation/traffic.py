"""Ordinary traffic. Most of it is harmless, and it teaches the network what to ignore."""

from collections.abc import Iterator

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.simulation.actors import (
    Actors,
    actor,
    random_size,
    random_vehicle,
    standing,
    travelled,
    varying_speed,
)
from risk_tube_ros.simulation.lines import Line, ramp, waves
from risk_tube_ros.simulation.roads import Place, Roads
from risk_tube_ros.support.arrays import Array

JUNCTION_ROOM = 11.0  # m kept free of parked cars


def traffic(rng: Generator, roads: Roads) -> Iterator[Actors]:
    place, street = roads.place, roads.street
    end = roads.progress[int(0.7 * len(roads.times))] + 60
    if place is Place.SQUARE:
        yield from people(rng, roads, street, end - 20, rng.uniform(0.05, 0.4), 0.0)
        if rng.random() < 0.35:
            yield from parked(rng, roads, street, 0, end)
    elif place in (Place.TOWN, Place.LIGHTS):
        yield from parked(rng, roads, street, 0, end)
        yield from people(rng, roads, street, end, rng.exponential(0.025), roads.lane / 2 + 1)
    if place is not Place.SQUARE or rng.random() < 0.15:
        yield from lanes(rng, roads)
    if roads.detour:
        yield from parked_in_the_lane(rng, roads, *roads.detour)
    if place is not Place.MOTORWAY:
        count = rng.poisson(1.2 if place is Place.SQUARE else 0.5)
        yield from (cyclist(rng, roads) for _ in range(count))
    for side in roads.side_streets:
        yield from parked(rng, roads, side, JUNCTION_ROOM, 45)
        yield from side_traffic(rng, roads, side)
    if roads.junction is not None and rng.random() < (0.7 if place is Place.LIGHTS else 0.15):
        yield from zebra_crossing(rng, roads, roads.junction)


def parked(rng: Generator, roads: Roads, line: Line, start: float, end: float) -> Iterator[Actors]:
    oncoming_lane = roads.lane * rng.choice([0, 0.5, 1, 1])
    for side, kerb in ((-1, 0.0), (1, oncoming_lane)):
        if rng.random() < 0.4:
            continue
        turn = rng.choice([0, np.pi / 2, 0.9], p=[0.75, 0.2, 0.05])
        edge = kerb + 1.2 + rng.gamma(2, 0.55) + (turn > 0) * rng.uniform(0, 2)
        junction = roads.junction if line is roads.street else None
        yield from parked_row(rng, line, start, end, side, edge, turn, len(roads.times), junction)


def parked_row(
    rng: Generator,
    line: Line,
    start: float,
    end: float,
    side: int,
    edge: float,
    turn: float,
    ticks: int,
    junction: float | None = None,
) -> Iterator[Actors]:
    """Vehicles whose near sides are `edge` from the line, turned by `turn` from its direction."""
    along, filled = start + rng.uniform(0, 10), rng.uniform(0.15, 1)
    while along < end:
        kind = random_vehicle(rng) if turn == 0 and rng.random() < 0.6 else Kind.CAR
        size = random_size(rng, kind)
        long, wide = size[:2] if turn == 0 else size[1::-1]
        crossing = junction and abs(along - junction) < JUNCTION_ROOM
        if rng.random() < filled and not crossing:
            at = complex(along + long / 2, side * (edge + wide / 2 + rng.normal(0, 0.15)))
            yield standing(kind, size, line, at, turn + rng.normal(0, 0.04), ticks)
        along += long + rng.uniform(0.7, 2.5)


def parked_in_the_lane(
    rng: Generator, roads: Roads, along: float, end: float, width: float
) -> Iterator[Actors]:
    while along < end:
        size = random_size(rng, kind := random_vehicle(rng))
        at = complex(along + size[0] / 2, width - size[1] / 2 - rng.uniform(1.3, 2.3))
        yield standing(kind, size, roads.street, at, rng.normal(0, 0.03), len(roads.times))
        along += size[0] + rng.uniform(0.8, 6)


def lanes(rng: Generator, roads: Roads) -> Iterator[Actors]:
    """The ego's own lane, lanes beside it, and oncoming ones."""
    times, motorway = roads.times, roads.place is Place.MOTORWAY
    own = roads.speeds
    if rng.random() < 0.5:  # the ego follows, at its own driver's distance
        ahead = rng.uniform(6, 12) + own.mean() * rng.uniform(0.6, 4)
        speeds = own * rng.normal(1, 0.06) + own.clip(0, 1) * 0.5 * waves(rng, times, 14)
        speeds = speeds.clip(0)
        line = roads.route if rng.random() < 0.7 else roads.street
        for _ in range(rng.integers(1, 4)):
            yield vehicle(rng, roads, line, ahead + travelled(speeds, times), 0.0)
            ahead += rng.uniform(7, 12) + own.mean() * rng.uniform(0.8, 2.5)

    beside = [lane for lane in (-1, 1) if rng.random() < (0.75 if motorway else 0.14)]
    for lane in beside:
        speeds = own * rng.normal(1 + 0.08 * lane, 0.12) + (rng.random() < 0.3) * rng.uniform(0, 5)
        speeds *= motorway or rng.random() > 0.2  # a queue
        along = rng.uniform(-30, 20)
        for _ in range(rng.integers(1, 6)):
            way = along + travelled(speeds, times)
            yield vehicle(rng, roads, roads.street, way, lane * roads.lane)
            along += rng.uniform(7, 12) + speeds.mean() * rng.uniform(0.8, 3)

    left = roads.lane * (1 + (1 in beside)) + (6 if motorway else rng.exponential(0.4))
    speed = max(roads.wish.max(), 6) * rng.uniform(0.7, 1.2)
    reach = roads.progress[-1] + speed * times[-1]
    for along in rng.uniform(10, reach + 10, rng.poisson(rng.uniform(0, 7))):
        moved = travelled(varying_speed(rng, times, speed), times)
        yield vehicle(rng, roads, roads.street, along - moved, left)


def vehicle(rng: Generator, roads: Roads, line: Line, along: Array, left: Array | float) -> Actors:
    kind = Kind.MOTORCYCLE if rng.random() < 0.04 else random_vehicle(rng)
    wander = rng.normal(0, 0.2) + 0.15 * waves(rng, along, 90)
    return actor(kind, random_size(rng, kind), line.at(along, left + wander), line.yaw(along))


def side_traffic(rng: Generator, roads: Roads, side: Line) -> Iterator[Actors]:
    """Cars that wait at the junction, and cars that cross it."""
    times = roads.times
    for _ in range(rng.poisson(0.5)):
        waiting = rng.uniform(7, 18) + travelled(-varying_speed(rng, times, 4, 1), times, times[-1])
        yield vehicle(rng, roads, side, waiting, roads.lane)
    for _ in range(rng.poisson(1.2 if roads.place is Place.LIGHTS else 0.3)):
        speeds = varying_speed(rng, times, rng.uniform(4, 13))
        yield vehicle(rng, roads, side, travelled(speeds, times, rng.uniform(0, times[-1])), -1.5)


def cyclist(rng: Generator, roads: Roads) -> Actors:
    times, way = roads.times, rng.choice([1, -1], p=[0.55, 0.45])
    when = rng.uniform(0, 10)
    start = roads.ego_at(when)[0] + rng.uniform(3, 25)
    along = start + travelled(varying_speed(rng, times, way * rng.uniform(2, 7)), times, when)
    left = -way * rng.uniform(0, 4.5) + 0.3 * waves(rng, times, 14)
    centres = roads.street.at(along, giving_way(rng, roads, along, left))
    return actor(Kind.BICYCLE, random_size(rng, Kind.BICYCLE), centres, 0.0)


def people(
    rng: Generator, roads: Roads, line: Line, end: float, per_metre: float, kerb: float
) -> Iterator[Actors]:
    """Groups that stand, stroll along the street beyond `kerb`, or wander across a square."""
    times = roads.times
    for _ in range(min(rng.poisson(per_metre * end), 22)):
        side = rng.choice([-1, 1])
        left = side * (kerb + rng.uniform(0, 4 if kerb else 8))
        left += roads.lane * (side > 0 and kerb > 0)
        heading = rng.choice([0, np.pi]) + rng.normal(0, 0.03 if kerb else 0.1)
        heading += waves(rng, times, 14) * (0.05 if kerb else rng.exponential(0.1))
        if not kerb and rng.random() < 0.25:
            heading += rng.uniform(-np.pi, np.pi)
        if not kerb and rng.random() < 0.2:
            heading += rng.normal(0, 1) * ramp(times, rng.uniform(0, times[-1]), 2)
        speed = rng.normal(1.3, 0.25) * (rng.random() > 0.22)
        walk = travelled(varying_speed(rng, times, speed, 0.15) * np.exp(1j * heading), times, 5)
        walk += complex(rng.uniform(0, end), left)
        if speed:
            walk = walk.real + 1j * giving_way(rng, roads, walk.real, walk.imag)
        yield from group(rng, line, walk)


def zebra_crossing(rng: Generator, roads: Roads, junction: float) -> Iterator[Actors]:
    times = roads.times
    where = junction + rng.choice([-5, -5, 8])
    for _ in range(rng.integers(1, 9)):
        riding = rng.random() < 0.12
        heading = rng.choice([-1, 1]) * np.pi / 2 + rng.normal(0, rng.choice([0.08, 0.45]))
        heading += 0.07 * waves(rng, times, 12)
        speeds = varying_speed(rng, times, rng.uniform(2.5, 5) if riding else rng.normal(1.4, 0.25))
        walk = travelled(speeds * np.exp(1j * heading), times, rng.uniform(-2, times[-1]))
        walk += where + rng.normal(0, 2)
        if riding:
            centres = roads.street.at(walk.real, walk.imag)
            yield actor(Kind.BICYCLE, random_size(rng, Kind.BICYCLE), centres, 0.0)
        else:
            yield from group(rng, roads.street, walk)


def group(rng: Generator, line: Line, walk: Array) -> Iterator[Actors]:
    """One to three people who keep together on `walk` (along + i left)."""
    abreast = 0.7 * np.exp(1j * (np.angle(walk[-1] - walk[0]) + np.pi / 2 + rng.normal(0, 0.4)))
    for place in range(rng.choice([1, 2, 3], p=[0.62, 0.3, 0.08])):
        own = walk + place * abreast
        size = random_size(rng, Kind.PERSON)
        yield actor(Kind.PERSON, size, line.at(own.real, own.imag), rng.uniform(0, 7))


def giving_way(rng: Generator, roads: Roads, along: Array, left: Array) -> Array:
    """`left`, with a step aside if the ego would pass too closely."""
    meeting = np.abs(along - roads.progress - 1).argmin()
    room = rng.uniform(1.5, 2.7)
    if abs(along[meeting] - roads.progress[meeting]) > 4 or abs(left[meeting]) > room:
        return left
    notice = rng.uniform(2.5, 6)
    aside = np.copysign(room, left[meeting]) - left[meeting]
    return left + aside * ramp(roads.times, roads.times[meeting] - notice / 2 - 1, notice)
