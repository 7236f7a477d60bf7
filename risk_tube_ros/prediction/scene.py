"""The tracks of one frame, and the quantities that their features are made from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from risk_tube_ros.ego.motion import EgoMotion
from risk_tube_ros.ego.predicted_path import PredictedPath
from risk_tube_ros.geometry.boxes import iou
from risk_tube_ros.geometry.ground import Ego, half_extents
from risk_tube_ros.geometry.risk import STEP_MIDDLES, corridor_half_width, corridor_length
from risk_tube_ros.prediction.appearance import Appearance
from risk_tube_ros.prediction.frenet import FrenetTracks
from risk_tube_ros.prediction.trails import Trails
from risk_tube_ros.sensing.validation import ValidFrame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.tracking.bodies import SIZES
from risk_tube_ros.tracking.box_model import cut_edges
from risk_tube_ros.tracking.tracks import Tracks

ON_TIME = 0.1  # s from an image's capture to its boxes
QUEUE_GAP = 10.0  # m at which a leading object is half near


class Clearances(NamedTuple):
    """(N, STEPS) in m: how far footprints lie outside the corridor; all negative inside it."""

    beside: Array
    behind: Array
    beyond: Array
    left: Array  # the centre's offset from the path
    along: Array  # and its distance along it

    @property
    def outside(self) -> Array:
        """A metre sideways counts as four lengthwise, where a camera errs more."""
        return np.maximum(self.beside, np.maximum(self.behind, self.beyond) / 4)


@dataclass(frozen=True)
class Scene:
    frame: ValidFrame
    motion: EgoMotion
    settings: TubeSettings
    path: PredictedPath
    tracks: Tracks  # phantoms come last
    frenet: FrenetTracks
    trails: Trails
    appearance: Appearance | None
    features: dict[tuple[str, tuple[str, ...]], Array] = field(default_factory=dict)  # a cache

    @property
    def stamp(self) -> float:
        return self.frame.source.stamp

    @property
    def ego(self) -> Ego:
        return self.motion.ego

    @property
    def lateness(self) -> float:
        """By how much, in s, the boxes are older than the setting reaction_time allows for."""
        return max(self.frame.source.age - ON_TIME, 0.0)

    def is_kind(self, kind: int) -> Array:
        return self.tracks.kinds == kind

    @cached_property
    def side(self) -> Array:
        """1 to the left of the path, and -1 to its right."""
        return np.where(self.frenet.left < 0, -1.0, 1.0)

    @cached_property
    def future_side(self) -> Array:
        return np.where(self.future.left < 0, -1.0, 1.0)

    @cached_property
    def facing(self) -> Array:
        """Twice the yaw against the path, as a unit vector, since a box has no front."""
        return (self.frenet.axes / self.frenet.tangents) ** 2

    @cached_property
    def closing_speeds(self) -> Array:
        return self.ego.speed - self.frenet.path_velocities.real

    @cached_property
    def cut(self) -> Array:
        return cut_edges(self.tracks.rays, self.frame.camera)

    @cached_property
    def level_rays(self) -> Array:
        """The tracks' ray boxes, without the camera's roll."""
        return self.frame.camera.levelled(self.tracks.rays)

    @cached_property
    def box_heights(self) -> Array:
        return self.level_rays[:, 3] - self.level_rays[:, 1] + 1e-3

    @property
    def height_ratios(self) -> Array:
        """The height that each box implies at its track's range, over its body's."""
        heights = self.box_heights * np.maximum(
            self.frame.camera.to_view(self.frenet.centres).real, 1
        )
        return heights / SIZES[self.tracks.bodies, 2]

    @property
    def largest_overlaps(self) -> Array:
        """Of each track's box with another detected one."""
        tracks = self.tracks
        overlaps = iou(tracks.rays[:, None], tracks.rays) * ~(tracks.coasting | tracks.phantom)
        np.fill_diagonal(overlaps, 0)
        return overlaps.max(1, initial=0)

    @cached_property
    def half_widths(self) -> Array:
        return corridor_half_width(self.tracks.kinds, self.settings)

    @cached_property
    def clearance(self) -> Array:
        """How far each footprint lies beside the corridor now."""
        return self.frenet.near_side - self.half_widths

    @cached_property
    def reach(self) -> float:
        """How far along the path the corridor ends at the last step, in m."""
        return float(self.path.driven[-1] + corridor_length(self.path.speeds[-1], self.settings))

    @cached_property
    def lead(self) -> tuple[float, float]:
        """How near the first object in the path is, from 0 to 1 at the camera; and its speed."""
        at = self.frenet
        ahead = (at.near_side < self.settings.vehicle_width / 2) & (at.along > 0)
        if not (ahead := ahead & self.tracks.confirmed).any():
            return 0.0, 0.0
        row = np.where(ahead, at.near_end, np.inf).argmin()
        return QUEUE_GAP / (QUEUE_GAP + max(at.near_end[row], 0)), at.path_velocities[row].real

    @cached_property
    def trail(self) -> Array:
        """(N, memories) complex: the trails' places along the path, and to its left."""
        along, left, _ = self.path.line.locate(self.ego.to_local(self.trails.centres))
        return along + 1j * left

    @cached_property
    def trail_velocities(self) -> Array:
        """(N, memories) complex, from there to here: along the path, and outward."""
        here = (self.frenet.along + 1j * self.frenet.left)[:, None]
        return self._outward((here - self.trail) / (self.trails.ages + 0.2))

    @cached_property
    def velocity_changes(self) -> Array:
        """(N, memories) complex, since their means: along the path, and outward."""
        before = self.trails.velocities / self.ego.heading / self.frenet.tangents[:, None]
        return self._outward(self.frenet.path_velocities[:, None] - before)

    @cached_property
    def extrapolated(self) -> Array:
        """(N, STEPS) complex: each centre at the middle of each step, at constant speed."""
        moved = self.frenet.velocities[:, None] * STEP_MIDDLES * np.exp(0.5j * self.turns)
        return self.frenet.centres[:, None] + moved

    @cached_property
    def turns(self) -> Array:
        """(N, STEPS): the angle by which each object turns, as it follows a long bend."""
        return self.path.bend * self.frenet.path_velocities.real[:, None] * STEP_MIDDLES

    def unbent(self, points: Array) -> Array:
        """Points of the ego frame, as if a long bend were straight. The network expects a turn to
        end soon, so it is shown only what the path turns besides."""
        if not (bend := self.path.bend):
            return points
        around = 1 + 1j * bend * points
        return (np.angle(around) + 1j * (1 - np.abs(around))) / bend

    @cached_property
    def unbent_y(self) -> Array:
        return self.unbent(self.frenet.centres).imag

    @cached_property
    def unbending(self) -> Array:
        """The unit vectors that turn each object's directions likewise."""
        return np.exp(-1j * np.angle(1 + 1j * self.path.bend * self.frenet.centres))

    @property
    def unbent_yaw_rate(self) -> float:
        return self.ego.yaw_rate - self.path.bend * self.ego.speed

    @cached_property
    def future(self) -> Clearances:
        at = self.frenet
        along, left, tangents = self.path.line.locate(self.extrapolated)
        axes = at.axes[:, None] * np.exp(1j * self.turns) / tangents
        long, wide = half_extents(axes, at.sizes[:, :1], at.sizes[:, 1:2])
        return self._clearances(np.abs(left) - wide - self.half_widths[:, None], along, long, left)

    @property
    def path_shifts(self) -> Array:
        """(N, STEPS): how far to the left the path has turned, where each object will be."""
        return self.unbent(self.extrapolated).imag - self.future.left

    @cached_property
    def standing(self) -> Clearances:
        """If each object stays where it is."""
        now = self.clearance, self.frenet.along, self.frenet.half_along, self.frenet.left
        return self._clearances(*(column[:, None] for column in now))

    @cached_property
    def variances(self) -> Array:
        """(N, 3, 3, 2): [:, i, j] for position (0) and velocity (2), along and across the path."""
        blocks = self.tracks.covariances[:, :4, :4]
        xx, yy = blocks[:, :3, :3], blocks[:, 1:, 1:]
        xy = blocks[:, :3, 1:] + blocks[:, 1:, :3]
        twice = ((self.frenet.tangents * self.ego.heading) ** 2)[:, None, None]
        skew = (xx - yy) * twice.real + xy * twice.imag
        return columns(xx + yy + skew, xx + yy - skew) / 2

    @cached_property
    def future_sd(self) -> Array:
        """(N, STEPS, 2) of the extrapolated centres, along and across the path."""
        variances, time = self.variances[:, None], STEP_MIDDLES[:, None]
        growth = 2 * variances[:, :, 0, 2] * time + variances[:, :, 2, 2] * time**2
        return np.sqrt(np.abs(variances[:, :, 0, 0] + growth) + 0.05)

    def _outward(self, vectors: Array) -> Array:
        return vectors.real + 1j * vectors.imag * self.side[:, None]

    def _clearances(self, beside: Array, along: Array, half: Array, left: Array) -> Clearances:
        ahead, length = along - self.path.driven, corridor_length(self.path.speeds, self.settings)
        return Clearances(beside, -ahead - half, ahead - half - length, left, along)
