"""A drive: frames in order, and the truth about them if it is known."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from risk_tube_ros.geometry.boxes import clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.risk import TICK, Category, Sightings, Trajectory
from risk_tube_ros.geometry.visibility import HIDDEN, in_sight, visible_shares
from risk_tube_ros.sensing.findings import Finding
from risk_tube_ros.sensing.frame import Frame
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
    """One camera for each of the ego's poses."""
    boxes, hidden = np.full((len(seen), 4), np.nan), np.ones(len(seen), bool)
    truth = Truth(ego, seen, boxes, hidden)
    for at, camera in enumerate(cameras):
        rows = truth.rows_at(ego.times[at])
        present = seen[rows]
        boxes[rows], shares = true_boxes(ego[np.full(len(present), at)], present, camera)
        hidden[rows] = shares < HIDDEN
    return truth


def true_boxes(
    ego: Trajectory, seen: Sightings, camera: Camera, tilts: Array | float = 0.0
) -> tuple[Array, Array]:
    """Each sighting's box (NaN out of view) and visible share, from the ego's pose in its row.

    Only the objects themselves hide one another. `tilts` is the slope of the ground ahead.
    """
    outlines = (seen.outlines - ego.positions[:, None]) * np.exp(-1j * ego.yaws)[:, None]
    floors = tilts * camera.to_view(outlines).real.mean(1)
    rays = camera.cuboid_boxes(outlines, seen.sizes[:, 2], floors)
    pixels = clip(camera.to_pixels(rays), camera.bounds)
    shown = np.flatnonzero(in_sight(outlines, pixels, camera))
    boxes, shares = np.full((len(seen), 4), np.nan), np.zeros(len(seen))
    boxes[shown], distances = pixels[shown], np.abs(seen.centres - ego.positions)
    for rows in np.split(shown, np.flatnonzero(np.diff(ego.times[shown])) + 1):
        shares[rows] = visible_shares(boxes[rows], distances[rows], seen.kinds[rows])
    return boxes, shares
