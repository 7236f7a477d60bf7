"""A drive: frames in order, and the truth about them if it is known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from risk_tube_ros.geometry.boxes import clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import PATH_SECONDS, STEP, TICK, Category, Sightings, Trajectory
from risk_tube_ros.geometry.visibility import HIDDEN, in_sight, visible_parts
from risk_tube_ros.sensing.findings import Finding
from risk_tube_ros.sensing.frame import Frame, Plan
from risk_tube_ros.support.arrays import Array


@dataclass(frozen=True)
class Truth:
    ego: Trajectory
    sightings: Sightings
    boxes: Array  # (rows of sightings, 4) in pixels; NaN while out of the camera's view
    hidden: Array  # (rows of sightings,) behind something else
    given: dict[int, dict[int, tuple[Array, Category]]] | None = None
    """A data set's own labels: stamp in ns -> id -> true steps and Category."""

    def rows_at(self, stamp: float) -> slice:
        return slice(*self.sightings.times.searchsorted([stamp - TICK, stamp + TICK]))

    def ego_at(self, stamp: float) -> Ego:
        at = self.ego[min(self.ego.times.searchsorted(stamp - TICK), len(self.ego) - 1)]
        return Ego(complex(at.positions), float(at.yaws), float(at.speeds))

    def plan_at(self, stamp: float) -> Plan:
        """The path that was really driven, as a timed plan."""
        ahead = self.ego.ahead(stamp, PATH_SECONDS)
        times = np.arange(stamp, ahead.times[-1] + TICK, STEP)
        return Plan(np.interp(times, ahead.times, ahead.positions), times)


@dataclass(frozen=True)
class Drive:
    name: str
    length: int | None  # frames
    frames: Callable[[], Iterator[Frame]]  # streams them anew on each call
    truth: Callable[[], Truth] | None = None
    origin: str = "recorded"  # of its labels; or "generated", or "hindsight"
    notes: set[str] = field(default_factory=set)
    """What was assumed or left unused, for the user. Whole once the frames have been read."""
    findings: list[Finding] = field(default_factory=list)  # likewise, of a bag's sensors
    topics: dict[str, str] = field(default_factory=dict)  # a bag's, by role

    def mapped(self, change: Callable[[Frame], Frame]) -> "Drive":
        return replace(self, frames=lambda: map(change, self.frames()))


def truth_from_world(ego: Trajectory, seen: Sightings, cameras: Sequence[Camera]) -> Truth:
    """One camera for each of the ego's poses. Only the objects themselves can hide one another."""
    boxes, hidden = np.full((len(seen), 4), np.nan), np.ones(len(seen), bool)
    truth = Truth(ego, seen, boxes, hidden)
    for time, position, yaw, camera in zip(
        ego.times, ego.positions, ego.yaws, cameras, strict=True
    ):
        rows, pose = truth.rows_at(time), Ego(position, yaw)
        present = seen[rows]
        outlines = pose.to_local(present.outlines)
        rays = camera.cuboid_boxes(outlines, present.sizes[:, 2])
        pixels = clip(camera.to_pixels(rays), camera.bounds)
        shown = np.flatnonzero(in_sight(outlines, pixels, camera))
        distances = np.abs(present.centres[shown] - position)
        shares, _ = visible_parts(pixels[shown], distances, present.kinds[shown])
        boxes[rows][shown], hidden[rows][shown] = pixels[shown], shares < HIDDEN
    return truth
