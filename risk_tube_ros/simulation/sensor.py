"""A camera, a detector and odometry, with the faults of real ones."""

from collections.abc import Iterator
from dataclasses import replace
from math import exp, radians, sqrt

import numpy as np
from numpy.random import Generator

from risk_tube_ros.geometry.boxes import OUTWARD, area, clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego, outlines
from risk_tube_ros.geometry.road_users import LABELS, Kind
from risk_tube_ros.geometry.visibility import HIDDEN, in_sight, visible_parts
from risk_tube_ros.sensing.frame import NANO, Detections, Frame
from risk_tube_ros.simulation.world import World
from risk_tube_ros.support.arrays import Array

IMAGE_SIZES = [(1242, 375), (1280, 720), (800, 600), (900, 256), (640, 320), (1920, 1080)]
ERROR_MEMORY = 0.7  # s for which a detector repeats its errors


def random_camera(rng: Generator) -> Camera:
    width, height = IMAGE_SIZES[rng.integers(len(IMAGE_SIZES))]
    camera = Camera.from_fov(width, height, rng.triangular(45, 80, 120))
    above_ground = rng.uniform(0.8, 2.8) if rng.random() < 0.3 else rng.uniform(1.3, 1.8)
    pitch = radians(rng.uniform(-2, 8)) * (rng.random() < 0.3)
    return replace(camera, above_ground=above_ground, pitch=pitch)


class Drifting:
    """Unit normal noise that changes slowly."""

    def __init__(self, rng: Generator, shape: tuple[int, ...], memory: float) -> None:
        self._rng, self._memory, self._value = rng, memory, rng.normal(size=shape)

    def after(self, dt: float) -> Array:
        kept = exp(-dt / self._memory)
        fresh = self._rng.normal(size=self._value.shape)
        self._value = kept * self._value + sqrt(1 - kept**2) * fresh
        return self._value


class Sensor:
    """`camera` is what the vehicle believes; the real one is mounted a little differently."""

    def __init__(self, rng: Generator, world: World, camera: Camera) -> None:
        self._rng, self._world, self.camera = rng, world, camera
        actors = world.scenario.actors
        count, kinds = len(actors), actors.kinds
        self.jitter = np.exp(rng.uniform(np.log(0.005), np.log(0.03)))  # of a box's size
        self.pitch_error = radians(rng.normal(0, rng.choice([0.5, 2], p=[0.8, 0.2])))
        self._height = camera.above_ground * rng.normal(1, 0.04)
        self._yaw_error, self._roll = rng.normal(0, 0.007), rng.normal(0, 0.012)
        self._bounce, self._roughness = Drifting(rng, (), 0.3), radians(rng.uniform(0.05, 0.3))
        self._hill_height = rng.exponential(0.12)
        self._hill_waves = np.exp(1j * rng.uniform(0, 7, 3)) / rng.uniform(15, 40, 3)
        self._kerbs = rng.normal(0, 0.04, count) + 0.08 * (kinds == Kind.PERSON)

        self._errors = Drifting(rng, (count, 6), ERROR_MEMORY)
        self._bias = rng.normal(0, 0.015, (count, 4)) - OUTWARD * rng.normal(0.005, 0.015, 4)
        self._smallest = rng.uniform(8, 25) * max(camera.width / 1200, 0.7)  # pixels of height
        self._keenness = rng.uniform(2.5, 5.5) + rng.normal(0, 0.8, count)
        self._sees_whole = rng.random() < 0.5  # or only the visible part
        self._overwhelmed = rng.uniform(0.25, 1.5)  # share of the image at which an object is lost
        self._false_boxes = rng.exponential(1.2)  # per s
        self._ghosts: list[tuple[float, int, Array, str]] = []  # end, actor, its box, label
        self._scores = rng.choice([0.25, 0.4, 0.7], p=[0.5, 0.25, 0.25]), rng.uniform(0.85, 1.0)
        self._kinds = kinds.copy()
        self._sizes = actors.sizes.copy()
        self._sizes[kinds == Kind.PERSON, :2] *= rng.uniform(0.55, 0.9)
        if rng.random() < 0.5:  # knows only cars and people
            riders = (kinds == Kind.BICYCLE) | (kinds == Kind.MOTORCYCLE)
            self._sizes[riders, 0] *= 0.6
            self._kinds = np.select(
                [riders, np.isin(kinds, [Kind.TRUCK, Kind.BUS])], [Kind.PERSON, Kind.CAR], kinds
            )
        else:
            vans = actors.sizes[:, 2] > 2
            mistaken = (kinds == Kind.CAR) & (rng.random(count) < 0.04 + 0.5 * vans)
            self._kinds[mistaken] = Kind.TRUCK

        self._scale, self._lag = rng.normal(1, 0.015), rng.uniform(0.01, 0.2)
        self._odometry_noise = rng.exponential(1)
        self._odometry, self._last_time = world.ego, world.time - world.dt

    def levelled(self) -> "Sensor":
        """On flat ground and mounted as believed, so that its boxes lie on rendered images."""
        self.pitch_error = self._yaw_error = self._roll = self._roughness = 0.0
        self._height, self._hill_height = self.camera.above_ground, 0.0
        self._kerbs[:] = 0
        return self

    def look(self) -> tuple[Frame, Array, Array]:
        """The present frame; and each actor's true box (NaN out of view), and if it is hidden."""
        world = self._world
        dt, self._last_time = world.time - self._last_time, world.time
        ego, actors = world.ego, world.scenario.actors
        moving = min(world.speed / 5, 1)
        pitch = self.camera.pitch + self.pitch_error - 0.002 * world.acceleration
        pitch += self._roughness * moving * float(self._bounce.after(dt))
        camera = replace(self.camera, above_ground=self._height, pitch=pitch)

        places = actors.centres[:, world.tick]
        centres = ego.to_local(places) * np.exp(1j * self._yaw_error)
        floor = self._kerbs + self._roll * centres.imag + self._ground(places, ego.position)
        yaws = actors.yaws[:, world.tick] - ego.yaw
        outline = outlines(centres, yaws, self._sizes[:, 0], self._sizes[:, 1])
        whole = camera.to_pixels(camera.cuboid_boxes(outline, self._sizes[:, 2], floor))
        boxes = clip(whole, camera.bounds)

        rows = np.flatnonzero(in_sight(outline, boxes, camera))
        shares, parts = visible_parts(boxes[rows], np.abs(centres[rows]), actors.kinds[rows])
        true_boxes, hidden = np.full_like(boxes, np.nan), np.ones(len(boxes), bool)
        true_boxes[rows], hidden[rows] = boxes[rows], shares < HIDDEN
        seen = boxes[rows] if self._sees_whole else parts
        shares *= np.minimum(3 * area(boxes[rows]) / area(whole[rows]), 1) ** 0.5
        found = self._detect(rows, seen, shares, dt)
        frame = Frame(round(world.time * NANO), self.camera, found, self._measure(ego, dt))
        return frame, true_boxes, hidden

    def _ground(self, places: Array, ego: complex) -> Array:
        """How far rolling ground lies above the plane that the ego stands on."""
        height, waves = self._hill_height, self._hill_waves
        here, there = (ego * waves).real, (places[:, None] * waves).real
        return height * (np.sin(there) - np.sin(here) - np.cos(here) * (there - here)).sum(1)

    def _detect(self, rows: Array, boxes: Array, shares: Array, dt: float) -> Detections:
        rng, bounds, kinds = self._rng, self.camera.bounds, self._kinds[rows]
        slow = self._errors.after(dt)[rows]
        size = (boxes[:, 2:] - boxes[:, :2])[:, [0, 1, 0, 1]]
        noise = 0.7 * slow[:, :4] + 0.6 * rng.standard_t(4, boxes.shape)
        noise[kinds == Kind.PERSON] *= [4, 1.4, 4, 1.8]
        error = noise * (self.jitter * size * (4 - 3 * shares[:, None]) + 30 * self.jitter)
        error += self._bias[rows] * size
        boxes = clip(boxes + error * np.where(boxes == bounds, 0.05, 1), bounds)

        odds = self._keenness[rows] + 1.5 * slow[:, 4] - 14 * (0.65 - shares).clip(0)
        odds -= 8 * (1.5 - size[:, 1] / self._smallest).clip(0)
        odds -= 40 * (area(boxes) / area(bounds) - self._overwhelmed).clip(0)
        kept = (odds > rng.logistic(size=len(odds))) & (shares > 0.1)
        kept &= (boxes[:, 2:] - boxes[:, :2] > 2).all(1)
        found = Detections(boxes, odds, LABELS[kinds])
        found = Detections.join([found[kept], *self._false(rows, found, dt)])
        low, high = self._scores
        sureness = 0.5 + 0.5 * np.tanh((found.scores - 1 + rng.normal(size=len(found))) / 3)
        return replace(found, scores=low + (high - low) * sureness)

    def _false(self, rows: Array, real: Detections, dt: float) -> Iterator[Detections]:
        """Boxes on or beside real ones, and boxes on nothing. They come and go for a while."""
        rng, camera, now = self._rng, self.camera, self._world.time
        if rng.random() < self._false_boxes * dt:
            end = now + rng.exponential(0.5)
            if len(rows) and rng.random() < 0.65:
                row, shift = rng.integers(len(rows)), rng.normal(0, 0.5)
                offset = rng.normal(0, 0.1, 4) + np.array([shift, 0, shift, 0])
                self._ghosts.append((end, rows[row], offset, real.labels[row]))
            else:
                label, aspect = [("person", 0.4), ("car", 1.5)][rng.integers(2)]
                height, x = camera.fy * 1.6 / rng.uniform(6, 60), rng.uniform(0, camera.width)
                y = camera.cy - camera.fy * camera.pitch + rng.normal(0, 0.25) * height
                box = np.array([x, y, x + aspect * height, y + height])
                self._ghosts.append((end, -1, box, label))
        for _, actor, box, label in self._ghosts:
            if actor in rows:
                host = real.boxes[rows.searchsorted(actor)]
                box = host + box * np.tile(host[2:] - host[:2], 2)
            elif actor >= 0:
                continue
            box = clip(box + rng.normal(0, 0.04, 4) * (box[3] - box[1]), camera.bounds)
            if rng.random() < 0.7 and (box[2:] - box[:2] > 2).all():
                yield Detections.of([box], [rng.normal(-1, 1.5)], [label])
        self._ghosts = [ghost for ghost in self._ghosts if ghost[0] > now]

    def _measure(self, ego: Ego, dt: float) -> Ego:
        last, share = self._odometry, 1 - exp(-dt / self._lag)
        noise = self._rng.normal(size=4) * self._odometry_noise * min(ego.speed, 1)
        self._odometry = Ego(
            ego.position * self._scale + 0.01 * noise[0],
            ego.yaw + 0.0004 * noise[1],
            last.speed + share * (ego.speed * self._scale + 0.08 * noise[2] - last.speed),
            last.yaw_rate + share * (ego.yaw_rate + 0.004 * noise[3] - last.yaw_rate),
        )
        return self._odometry
