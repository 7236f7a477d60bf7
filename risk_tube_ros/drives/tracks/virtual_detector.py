"""The boxes that a detector would give for true ones, with seeded errors."""

from math import radians, sqrt, tau

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.boxes import clip, sides
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.risk import Sightings
from risk_tube_ros.geometry.road_users import LABELS, Kind
from risk_tube_ros.geometry.visibility import HIDDEN
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.support.arrays import Array

# At a noise of 1. They lie in the middle of what simulation/sensor.py draws from.
SMALLEST = 14.0  # pixels of height
JITTER, PIXEL_JITTER = 0.013, 0.4  # of each edge: a share of the box's size, and pixels
PERSON_JITTER = np.array([4, 1.4, 4, 1.8])  # times as much, for limbs
BIAS = 0.015  # of the size, for each object and edge
MEMORY = 0.7  # s for which errors last
KEENNESS = 4.0  # log odds of finding an object that is large and in full view
TILT, TILT_MEMORY = radians(0.3), 2.0  # of the road against the camera; s
WAVES = 4


def road_tilts(rng: Generator, times: Array, noise: float) -> Array:
    """The slope of the ground ahead at each moment, from bumps, braking and hills."""
    return noise * TILT * _drift(rng, times, np.zeros(len(times), int), 1, TILT_MEMORY)[:, 0]


def detected(
    rng: Generator, seen: Sightings, boxes: Array, shares: Array, camera: Camera, noise: float
) -> tuple[Array, Detections]:
    """The rows that are found, and their boxes. `shares` says how much of each is visible."""
    heights = sides(boxes)[:, 1 - camera.upright.turns % 2]
    rows = np.flatnonzero((shares >= HIDDEN) & (heights >= SMALLEST))
    seen, boxes, shares, heights = seen[rows], boxes[rows], shares[rows], heights[rows]
    objects, size = np.unique(seen.ids, return_inverse=True)[1], sides(boxes)
    slow = _drift(rng, seen.times, objects, 5, MEMORY)

    errors = 0.7 * slow[:, :4] + 0.6 * rng.standard_t(4, boxes.shape)
    errors[seen.kinds == Kind.PERSON] *= np.roll(PERSON_JITTER, camera.upright.turns)
    errors *= JITTER * size * (4 - 3 * shares[:, None]) + PIXEL_JITTER
    errors += rng.normal(0, BIAS, (objects.max(initial=0) + 1, 4))[objects] * size
    boxes = clip(boxes + noise * errors * (boxes != camera.bounds), camera.bounds)

    odds = KEENNESS - 14 * (0.65 - shares).clip(0) - 8 * (1.5 - heights / SMALLEST).clip(0)
    odds += 1.5 * noise * slow[:, 4]
    kept = rng.random(len(rows)) >= min(noise, 1) / (1 + np.exp(odds))
    kept &= (boxes[:, 2:] - boxes[:, :2] > 2).all(1)
    scores = 0.65 + 0.33 * np.tanh((odds - 1) / 3)
    return rows[kept], Detections(boxes, scores, LABELS[seen.kinds])[kept]


def _drift(rng: Generator, times: Array, objects: Array, width: int, memory: float) -> Array:
    """(rows, width) noise of unit variance that changes slowly for each object."""
    shape = objects.max(initial=0) + 1, width, WAVES
    rates, phases = rng.normal(0, 1 / memory, shape), rng.uniform(0, tau, shape)
    elapsed = (times - times[:1])[:, None, None]
    return sqrt(2 / WAVES) * np.cos(rates[objects] * elapsed + phases[objects]).sum(-1)
