"""Scripted road users, and the moves that scripts are made of."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.road_users import SIZE_SPREAD, USUAL_SIZE, Kind
from risk_tube_ros.simulation.lines import Line, ramp, waves
from risk_tube_ros.support.arrays import Array, Rows

VAN = np.array([5.2, 1.95, 2.2])
CHILD = np.array([0.5, 0.45, 1.25])


@dataclass(frozen=True)
class Actors(Rows):
    kinds: Array
    sizes: Array  # (N, 3)
    centres: Array  # (N, ticks) complex
    yaws: Array  # (N, ticks)


def random_vehicle(rng: Generator) -> Kind:
    return Kind(rng.choice([Kind.CAR, Kind.TRUCK, Kind.BUS], p=[0.91, 0.07, 0.02]))


def random_size(rng: Generator, kind: Kind) -> Array:
    if kind is Kind.UNKNOWN:
        return np.exp(rng.normal(np.log([0.5, 0.5, 0.55]), 0.5))
    usual, spread = USUAL_SIZE[kind], SIZE_SPREAD[kind]
    if kind is Kind.PERSON:  # a stride is longer than a body is deep
        usual = CHILD if rng.random() < 0.04 else usual * [1.35, 1.05, 1]
    elif kind is Kind.CAR:
        usual, spread = (VAN, spread * 1.5) if rng.random() < 0.1 else (usual * 0.98, spread * 0.7)
    return np.maximum(usual + spread * 0.7 * (rng.normal() + rng.normal(size=3)), 0.6 * usual)


def actor(kind: Kind, size: Array, centres: Array, yaw: Array | float) -> Actors:
    """An actor that faces the way it moves, and keeps `yaw` if it never does."""
    steps = np.gradient(centres)
    moving = np.flatnonzero(np.abs(steps) > 0.005)
    yaws = np.broadcast_to(yaw, centres.shape)
    if len(moving):
        yaws = np.interp(np.arange(len(steps)), moving, np.unwrap(np.angle(steps[moving])))
    return Actors(np.array([kind]), size[None], centres[None], yaws[None])


def standing(kind: Kind, size: Array, line: Line, at: complex, turn: float, ticks: int) -> Actors:
    """An actor at `at` (along + i left), turned from the line's direction."""
    centres = np.full((1, ticks), line.at(at.real, at.imag))
    yaws = np.full((1, ticks), line.yaw(at.real) + turn)
    return Actors(np.array([kind]), size[None], centres, yaws)


def travelled(velocities: Array, times: Array, since: float = 0.0) -> Array:
    """The integral of `velocities`, which is 0 at the time `since`."""
    distance = velocities.cumsum() * times[1]
    return distance - np.interp(since, times, distance)


def varying_speed(rng: Generator, times: Array, speed: float, stopping: float = 0.1) -> Array:
    """A speed that drifts, and with the chance `stopping` ends in a stop or starts from one."""
    speeds = speed * (1 + min(0.12, 1 / (abs(speed) + 1e-3)) * rng.random() * waves(rng, times, 15))
    if rng.random() < stopping:
        change = ramp(times, rng.uniform(0, times[-1]), 0.7 + abs(speed) / rng.uniform(1, 4))
        speeds *= change if rng.random() < 0.5 else 1 - change
    return speeds
