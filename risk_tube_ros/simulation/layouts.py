"""Road layouts with several lanes, and the trips that vehicles make through them.

Traffic keeps right. A trip's line is measured from the place where it meets the others.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from numpy.random import Generator

from risk_tube_ros.simulation.lines import Line, ramp, waves
from risk_tube_ros.simulation.roads import Manoeuvre
from risk_tube_ros.support.arrays import Array

ARM = 170.0  # m of road on each side of a junction
ONWARD = np.arange(1.0, ARM)


@dataclass(frozen=True)
class Trip:
    line: Line
    lane: tuple[int, int]  # its arm, and its lane there from the middle of the road
    start: float  # m along the line
    cruise: float  # m/s
    manoeuvres: tuple[Manoeuvre, ...] = ()
    red: tuple[float, float] = (0.0, 0.0)  # s between which it waits at 0
    slows_to: float = np.inf  # m/s at 0, to look
    patience: float = 0.0  # s by which it lets later arrivals go first


@dataclass(frozen=True)
class Layout:
    trips: list[Trip]
    lane: float  # width in m
    kerbs: list[Line]  # each with the road to its left
    crossings: list[Line]  # for people, each from its middle


def crossroads(rng: Generator) -> Layout:
    """Three or four arms, with lights, stop signs all round, or a main road."""
    lane, corner = rng.uniform(3.0, 3.8), rng.uniform(2.5, 8)
    arms = np.exp(1j * (np.arange(4) * np.pi / 2 + rng.normal(0, 0.12) * np.array([0, 1, 0, 1])))
    arms = arms[: 4 - (rng.random() < 0.3)]
    lanes = rng.choice([1, 2, 3], p=[0.4, 0.35, 0.25]), rng.choice([1, 2], p=[0.7, 0.3])
    medians = rng.exponential(0.9) * (lanes[0] > 1), 0.0
    edges = [median + count * lane for median, count in zip(medians, lanes, strict=True)]
    control = rng.choice(["lights", "stop", "main"], p=[0.45, 0.2, 0.35])
    first_green, change = rng.integers(2), rng.uniform(-4, 12)
    cruise, bend = rng.uniform(8, 13) + rng.uniform(0, 3) * lanes[0], rng.laplace(0, 0.001)

    def lane_points(arm: int, number: float, outward: bool) -> Array:
        side = (medians[arm % 2] + (number + 0.5) * lane) * (-1j if outward else 1j)
        points = (edges[1 - arm % 2] + corner + ONWARD + side) * arms[arm]
        return points if outward else points[::-1]

    trips = []
    for arm in range(len(arms)):
        count, speed = lanes[arm % 2], cruise * (1 - 0.25 * (arm % 2))
        for number in range(count):
            goals = {  # the weights of the arms to the right, ahead and to the left
                (arm + 1) % 4: 0.3 * (number == count - 1),
                (arm + 2) % 4: 0.2 if count > 2 and not number else 0.6,
                (arm + 3) % 4: 0.4 * (number == 0),
            }
            weights = np.array([goals.get(each, 0) for each in range(len(arms))])
            for start in _starts(rng, speed, 3.0 - arm % 2) if weights.any() else ():
                goal = rng.choice(len(arms), p=weights / weights.sum())
                side, out = (goal - arm) % 4 - 2, lanes[goal % 2]
                into = min(number, out - 1) if not side or rng.random() < 0.6 else rng.integers(out)
                ends = lane_points(arm, number, False), lane_points(goal, into, True)
                line = _line(_joined(*ends, rng.uniform(0.33, 0.48)), ARM - 1, bend)
                turn = (Manoeuvre(0, 2 * corner + 5, side),) * abs(side)
                trip = Trip(line, (arm, number), start, speed, turn, patience=2.5 * (side > 0))
                if control == "lights":
                    red = (change - 1.5, 99) if arm % 2 == first_green else (-99, change + 1)
                    trip = replace(trip, red=red)
                elif control == "stop":
                    trip = replace(trip, slows_to=rng.uniform(0.3, 2), patience=0)
                elif arm % 2:
                    trip = replace(trip, slows_to=rng.uniform(0.3, 4), patience=4)
                if count > 1 and rng.random() < 0.15:
                    trip = _changing_lane(rng, trip, lane, number, count, -rng.uniform(20, 60))
                elif out > 1 and rng.random() < 0.2:
                    trip = _changing_lane(rng, trip, lane, into, out, rng.uniform(35, 80))
                trips.append(trip)

    kerbs = [
        _line(lane_points(arm, lanes[arm % 2] - 0.5, outward), 0, bend)
        for arm in range(len(arms))
        for outward in (True, False)
    ]
    mouths = [(edges[1 - index % 2] + corner - 2) * arm for index, arm in enumerate(arms)]
    crossings = [Line.straight(mouth, np.angle(mouth) + np.pi / 2) for mouth in mouths]
    return Layout(trips, lane, kerbs, crossings)


def roundabout(rng: Generator) -> Layout:
    lane, radius, cruise = rng.uniform(3.2, 4), rng.uniform(8, 26), rng.uniform(8, 14)
    count = rng.choice([3, 4, 4, 5])
    angles = (np.arange(count) + rng.normal(0, 0.07, count)) * 2 * np.pi / count
    side, flare = lane / 2 + rng.uniform(0.3, 1.5), min(7 / radius, 0.5)
    away = radius + 5 + ONWARD

    trips = []
    for arm, angle in enumerate(angles):
        for start in _starts(rng, cruise, 3.5):
            goal = angles[(arm + rng.integers(1, count)) % count]
            sweep = max((goal - angle) % (2 * np.pi) - 2 * flare, 0.05)
            ring = radius * np.exp(1j * (angle + flare + np.linspace(0, sweep, 30)))
            inward = (away[::-1] + 1j * side) * np.exp(1j * angle)
            points = np.concatenate([inward, ring, (away - 1j * side) * np.exp(1j * goal)])
            leaving = Manoeuvre(sweep * radius + 5, sweep * radius + 15, -1)
            line, slow = _line(points, ARM - 1, 0, smoothing=15), rng.uniform(3, 9)
            trips.append(Trip(line, (arm, 0), start, cruise, (leaving,), slows_to=slow))
    kerbs = [_line((away - 1j * (side + lane / 2)) * np.exp(1j * each), 0, 0) for each in angles]
    crossings = [Line.straight((radius + 9) * np.exp(1j * a), a + np.pi / 2) for a in angles]
    return Layout(trips, lane, kerbs, crossings)


def carriageway(rng: Generator) -> Layout:
    """Dense traffic in several lanes, with changes of lane, a queue, or a lane that merges."""
    lane, count, cruise = rng.uniform(3.1, 3.8), int(rng.integers(2, 5)), rng.triangular(7, 14, 33)
    along, median = np.arange(-30 * cruise, 30 * cruise), rng.uniform(0, 4)
    bend = np.clip(rng.laplace(0, 0.35), -1.5, 1.5) / max(cruise, 12) ** 2
    merging, density = rng.random() < 0.4, rng.uniform(2.5, 6)
    red = (rng.uniform(-8, 4), rng.uniform(4, 14)) if rng.random() < 0.35 else (0.0, 0.0)

    trips = []
    for arm, way in enumerate([1, -1]):
        for number in range(count if way > 0 else min(count, 2)):
            points = way * (along - 1j * (median + (number + 0.5) * lane))
            ends = merging and way > 0 and number == count - 1
            points -= 1j * ends * rng.uniform(0.05, 0.25) * np.logaddexp(0, -along / 10 - 6) * 10
            line, speed = _line(points, -along[0], bend), cruise * rng.normal(1 - number / 20, 0.08)
            for start in _starts(rng, speed, density if way > 0 else 1.5):
                trip = Trip(line, (arm, number), start, speed, red=red if way > 0 else (0, 0))
                if way > 0 and (ends or rng.random() < 0.25):
                    at = rng.uniform(-20, 30) if ends else start + speed * rng.uniform(6, 18)
                    trip = _changing_lane(rng, trip, lane, number, count - merging, at)
                if not ends or start < -30:
                    trips.append(trip)
    kerb = _line(along - 1j * (median + count * lane), -along[0], bend)
    return Layout(trips, lane, [kerb] if cruise < 17 and not merging else [], [])


LAYOUTS: dict[Callable[[Generator], Layout], float] = {
    crossroads: 0.6, roundabout: 0.13, carriageway: 0.27,
}  # fmt: skip


def wandering(rng: Generator, line: Line) -> Line:
    offset = rng.normal(0, 0.15) + rng.gamma(2, 0.06) * waves(rng, line.distances, 110)
    return Line.through(line.distances, line.at(line.distances, offset))


def _starts(rng: Generator, speed: float, mean: float) -> Iterator[float]:
    """Of about `mean` vehicles in one lane, the first first."""
    start = -rng.uniform(0, 7) * speed
    for _ in range(min(rng.poisson(mean), 6)):
        yield start
        start -= 7 + speed * (0.8 + rng.exponential(1.4))


def _changing_lane(
    rng: Generator, trip: Trip, lane: float, number: int, count: int, at: float
) -> Trip:
    sides = [side for side in (1, -1) if 0 <= number - side < count]
    if not sides:
        return trip
    side, along = int(rng.choice(sides)), trip.line.distances
    length = 10 + trip.cruise * rng.uniform(2.5, 5.5)
    line = Line.through(along, trip.line.at(along, side * lane * ramp(along, at, length)))
    change = Manoeuvre(at - length / 2, at + length / 4, side)
    return replace(trip, line=line, manoeuvres=(*trip.manoeuvres, change))


def _joined(inward: Array, outward: Array, reach: float) -> Array:
    """Two lanes, and a Bézier curve between them."""
    start, end, share = inward[-1], outward[0], np.linspace(0, 1, 20)[1:-1]
    handles = reach * abs(end - start) * np.array([start - inward[-2], end - outward[1]])
    curve = [start, start + handles[0], end + handles[1], end]
    while len(curve) > 1:
        curve = [a + (b - a) * share for a, b in pairwise(curve)]
    return np.concatenate([inward, curve[0], outward])


def _line(points: Array, zero: float, bend: float, smoothing: int = 7) -> Line:
    """With a point for each metre, on a plane that is bent so that the x axis has a curvature."""
    if bend:
        points = np.expm1(1j * bend * points) / (1j * bend)
    window = np.hanning(smoothing)
    for kernel in window / window.sum(), np.ones(1):
        lengths = np.append(0, np.abs(np.diff(points)).cumsum())
        points = np.interp(np.arange(lengths[-1]), lengths, points)
        points = np.convolve(points, kernel, "valid")
    return Line.through(np.arange(len(points)) + smoothing // 2 - zero, points)
