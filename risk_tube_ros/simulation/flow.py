"""Traffic that flows: drivers follow, queue and give way. One of them becomes the ego.

Trips are driven one at a time, in the order of their right of way, each among those before it.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.ground import half_extents
from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.simulation.actors import (
    Actors,
    actor,
    random_size,
    random_vehicle,
    travelled,
    varying_speed,
)
from risk_tube_ros.simulation.layouts import LAYOUTS, Layout, Trip, wandering
from risk_tube_ros.simulation.lines import Line, waves
from risk_tube_ros.simulation.roads import Place, Roads, cornering_limits
from risk_tube_ros.simulation.traffic import group, parked_row
from risk_tube_ros.support.arrays import Array

DT, LEAD_IN = 0.4, 6.0  # s of a driver's step, and in which the traffic settles before it is seen
FORESIGHT = 8  # steps
IN_THE_WAY = 1.15  # m from a driver's line
BRAKING = 2.0  # m/s^2 that drivers find comfortable
IN_SIGHT = 90.0  # m


def flowing_traffic(rng: Generator, times: Array) -> tuple[Roads, list[Actors]]:
    """The ego's route and speeds, and everybody else."""
    while True:
        layout = list(LAYOUTS)[rng.choice(len(LAYOUTS), p=list(LAYOUTS.values()))](rng)
        steps = np.arange(-LEAD_IN, times[-1] + 2 * DT, DT)
        actors = [*_crossing_people(rng, layout, steps)]
        driven = list(_drive_all(rng, layout.trips, actors, steps))
        weights = np.array([_interest(trip, along, steps) for trip, along, _ in driven])
        if weights.any():
            break
    trip, along, own = driven[rng.choice(len(driven), p=weights / weights.sum())]
    wish = np.interp(times, steps, np.gradient(along, DT))
    start = float(np.interp(0, steps, along))
    route = replace(trip.line, distances=trip.line.distances - start)
    manoeuvres = tuple(each.shifted(-start) for each in trip.manoeuvres)
    progress = travelled(wish, times)
    roads = Roads(
        Place.TOWN, route, [], None, layout.lane, route, times, wish, progress, None, manoeuvres
    )
    others = [_resampled(each, steps, times) for each in actors if each is not own]
    others += _roadside(rng, layout, times)
    ego = route.at(progress)
    return roads, [each for each in others if np.abs(each.centres - ego).min() < IN_SIGHT]


def _interest(trip: Trip, along: Array, steps: Array) -> float:
    """How likely a vehicle is to be made the ego: most if it turns or changes lane in view."""
    first, last = np.interp([1, 12], steps, along)
    if last < -25 or first > 60 or trip.line.distances[0] > first - 10:
        return 0.0
    turning = any(first < each.end and each.start < last for each in trip.manoeuvres)
    return (1 + 1.5 * turning) * (0.3 if last - first < 3 else 1)


def _drive_all(
    rng: Generator, trips: list[Trip], actors: list[Actors], steps: Array
) -> Iterator[tuple[Trip, Array, Actors]]:
    """Adds each vehicle to `actors`, unless it would touch one of them."""
    turns, ahead = [], dict[tuple[int, int], float]()
    for trip in trips:
        arrival = steps[0] - trip.start / trip.cruise
        arrival = trip.red[1] if trip.red[0] < arrival < trip.red[1] else arrival
        ahead[trip.lane] = max(arrival + trip.patience, ahead.get(trip.lane, -99) + 0.01)
        turns.append(ahead[trip.lane])
    for index in np.argsort(turns):
        trip = replace(trips[index], line=wandering(rng, trips[index].line))
        kind = Kind.MOTORCYCLE if rng.random() < 0.02 else random_vehicle(rng)
        size = random_size(rng, kind)
        if (along := _drive(rng, trip, size, actors, steps)) is not None:
            centres, yaws = trip.line.at(along)[None], trip.line.yaw(along)[None]
            actors.append(Actors(np.array([kind]), size[None], centres, yaws))
            yield trip, along, actors[-1]


def _drive(
    rng: Generator, trip: Trip, size: Array, others: list[Actors], steps: Array
) -> Array | None:
    """The distance along its line at each step, by the intelligent driver model."""
    line, nose = trip.line, size[0] / 2
    limits = cornering_limits(line.distances, np.gradient(line.yaws), rng.uniform(1.6, 3.2))
    looking = np.sqrt(trip.slows_to**2 - 1.5 * BRAKING * np.minimum(line.distances + nose + 1, 0))
    limits = np.minimum(limits, np.where(line.distances < -nose, looking, np.inf))
    wishes = trip.cruise * (rng.normal(1, 0.08) + 0.04 * waves(rng, steps, 20))
    headway, standoff, eager = rng.uniform(0.7, 1.8), rng.uniform(1.5, 4), rng.uniform(1, 2.2)
    begins, ends, soon, speeds = _in_the_way(line, others, steps)

    along, at, acceleration = np.empty(len(steps)), trip.start, 0.0
    speed = min(wishes[0], float(np.interp(at, line.distances, limits)))
    for step, time in enumerate(steps):
        along[step] = at
        wish = min(wishes[step], np.interp(at + speed * DT, line.distances, limits))
        gaps, crowding = soon[:, step] - at - nose, 0.0
        for row in np.flatnonzero((gaps > 0) & (gaps < IN_SIGHT)):
            wanted = speed * max(headway + (speed - speeds[row, step]) / (2 * BRAKING), 0)
            crowding = max(crowding, (standoff + wanted) / gaps[row])
        room = -at - nose
        if trip.red[0] < time < trip.red[1] and room > speed**2 / (4 * BRAKING):
            crowding = max(crowding, (1 + speed * (0.5 + speed / (2 * BRAKING))) / room)
        wanted = min(eager * (1 - crowding**2), (wish - speed) / (DT if wish < speed else 1.5))
        acceleration = max(min(wanted, acceleration + 2 * DT), -3 * BRAKING, -speed / DT)
        at += (speed + acceleration * DT / 2) * DT
        speed += acceleration * DT
    touching = (begins < along + nose + 0.3) & (ends > along - nose - 0.3)
    return None if touching.any() else along


def _in_the_way(line: Line, others: list[Actors], steps: Array) -> tuple[Array, ...]:
    """(N, steps) each: where the others begin and end on the line, inf while they are off it;
    where they begin if they are on it soon; and their speeds along it."""
    if not others:
        return (np.zeros((0, len(steps))),) * 4
    actors = Actors.join(others)
    along, left, tangents = line.locate(actors.centres)
    axes = np.exp(1j * actors.yaws) / tangents
    long, wide = half_extents(axes, actors.sizes[:, :1], actors.sizes[:, 1:2])
    begins = np.where(np.abs(left) - wide < IN_THE_WAY, along - long, np.inf)
    padded = np.pad(begins, [(0, 0), (0, FORESIGHT - 1)], "edge")
    soon = np.lib.stride_tricks.sliding_window_view(padded, FORESIGHT, 1).min(-1)
    same_way = (axes.real > 0.8) & (np.abs(left) < 5)
    soon = np.where(same_way & np.isfinite(soon), along - long, soon)
    return begins, along + long, soon, np.gradient(along, DT, axis=1).clip(0) * same_way


def _crossing_people(rng: Generator, layout: Layout, steps: Array) -> Iterator[Actors]:
    for crossing in layout.crossings if rng.random() < 0.35 else ():
        for _ in range(rng.poisson(0.6)):
            speeds = np.full(len(steps), rng.choice([-1, 1]) * rng.normal(1.4, 0.2))
            walk = travelled(speeds, steps - steps[0], rng.uniform(0, steps[-1] + 2 * LEAD_IN))
            yield from group(rng, crossing, walk + 1j * rng.normal(0, 0.6))


def _roadside(rng: Generator, layout: Layout, times: Array) -> Iterator[Actors]:
    """Parked cars, cyclists by the kerb, and people on the pavement."""
    parking, busy = rng.uniform(-0.3, 1), rng.exponential(0.7)
    for kerb in layout.kerbs:
        start, end = kerb.distances[[0, -1]] + [8, -8]
        if lined := rng.random() < parking:
            yield from parked_row(rng, kerb, start, end, -1, rng.uniform(0, 0.9), 0, len(times))
        if not lined and rng.random() < 0.15:
            speeds = varying_speed(rng, times, rng.uniform(3, 7))
            left = rng.uniform(-1, 0.3) + 0.2 * waves(rng, times, 14)
            centres = kerb.at(rng.uniform(start, end) + travelled(speeds, times, times[-1]), left)
            yield actor(Kind.BICYCLE, random_size(rng, Kind.BICYCLE), centres, 0.0)
        for _ in range(rng.poisson(busy)):
            speed = rng.choice([-1, 0, 1]) * rng.normal(1.3, 0.2)
            walk = rng.uniform(start, end) + travelled(varying_speed(rng, times, speed), times)
            yield from group(rng, kerb, walk - 1j * (2.5 * lined + rng.uniform(1, 4)))


def _resampled(one: Actors, steps: Array, times: Array) -> Actors:
    velocities = np.interp(times, steps, np.gradient(one.centres[0], DT))
    centres = np.interp(0, steps, one.centres[0]) + travelled(velocities, times)
    return replace(one, centres=centres[None], yaws=np.interp(times, steps, one.yaws[0])[None])
