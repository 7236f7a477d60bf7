"""The tracks of one frame, and their features for the network."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from risk_tube_ros.ego.motion import EgoMotion
from risk_tube_ros.ego.predicted_path import CRAWL, PredictedPath
from risk_tube_ros.geometry.boxes import iou
from risk_tube_ros.geometry.ground import Ego, half_extents
from risk_tube_ros.geometry.risk import STEP_MIDDLES, STEPS, corridor_half_width, corridor_length
from risk_tube_ros.geometry.road_users import ONE_HOT, USUAL_SIZE
from risk_tube_ros.prediction.appearance import Appearance
from risk_tube_ros.prediction.frenet import FrenetTracks
from risk_tube_ros.sensing.validation import ValidFrame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.tracking.box_model import cut_edges
from risk_tube_ros.tracking.tracks import NO_OCCLUDER, TILT, Tracks

OBJECT_FEATURES = 48
EGO_FEATURES = 12
STEP_FEATURES = 17
PRESENT, PHANTOM = 0, 1  # columns of the object features


def squash(values: Array) -> Array:
    """Linear near 0 and logarithmic far from it, so that no scene is out of the network's range."""
    return np.minimum(np.maximum(np.arcsinh(values, dtype=np.float32), -6), 6)


@dataclass(frozen=True)
class Scene:
    frame: ValidFrame
    motion: EgoMotion
    settings: TubeSettings
    path: PredictedPath
    tracks: Tracks  # phantoms come last
    frenet: FrenetTracks
    appearance: Appearance | None

    @property
    def stamp(self) -> float:
        return self.frame.source.stamp

    @property
    def ego(self) -> Ego:
        return self.motion.ego

    @cached_property
    def ego_features(self) -> Array:
        ego, path = self.ego, self.path
        turning = ego.yaw_rate * 10, ego.yaw_rate / max(ego.speed, CRAWL) * 100
        motion = (
            ego.speed / 5,
            abs(ego.speed) < 0.2,
            self.motion.acceleration,
            self.motion.yaw_acceleration * 10,
        )
        plan = path.routed, path.timed, path.speeds.sum() / STEPS - ego.speed
        known = self.motion.measured, self.frame.camera.assumed, self.frame.dt * 3
        return squash(np.array([*motion, *turning, *plan, *known]))

    @cached_property
    def object_features(self) -> Array:
        """(N, OBJECT_FEATURES). Sideways values count away from the path, on either side."""
        tracks, at = self.tracks, self.frenet
        side = np.where(at.left < 0, -1.0, 1.0)
        velocity, facing = at.path_velocities, (at.axes / at.tangents) ** 2
        spread = np.sqrt(self._variances.reshape(-1, 9, 2)[:, ::8])
        rays, cut = tracks.rays, cut_edges(tracks.rays, self.frame.camera)
        height = rays[:, 3] - rays[:, 1] + 1e-3
        drift = (tracks.mean_innovations[:, 0] + tracks.mean_innovations[:, 2]) * side
        growth = tracks.mean_innovations[:, 3] - tracks.mean_innovations[:, 1]
        overlaps = iou(rays[:, None], rays) * (~tracks.coasting & ~tracks.phantom)
        np.fill_diagonal(overlaps, 0)
        crowding = overlaps.max(1, initial=0)
        by_height = np.log(height * np.maximum(at.centres.real, 1) / USUAL_SIZE[tracks.kinds, 2])
        features = columns(
            1, tracks.phantom, side, at.along / 10, at.near_end / 5, np.abs(at.left) / 2,
            self._clearances, at.centres.imag * side / 2, at.centres.imag / 3,
            velocity.real / 2, velocity.imag * side * 2, (velocity.real - self.ego.speed) / 2,
            at.velocities.imag, np.abs(velocity), facing.real, facing.imag * side * 3,
            at.tangents.imag * side * 5, *np.log(at.sizes).T,
            *spread[:, :, 0].T, *(2 * spread[:, :, 1]).T,
            np.log(height * 8), (rays[:, 2] - rays[:, 0]) / height,
            tracks.states[:, TILT] * 50,
            cut[:, 0] | cut[:, 2], cut[:, 1], cut[:, 3], drift * 20, growth * 20,
            np.minimum(tracks.age, 3), 1 / np.maximum(tracks.hits, 1), tracks.time_since_update * 3,
            (tracks.occluders != NO_OCCLUDER), np.minimum(tracks.hits * self.frame.dt, 2),
            tracks.scores, tracks.votes.sum(1) * self.frame.dt, crowding * 2, by_height * 5,
        )  # fmt: skip
        return squash(np.concatenate([features, ONE_HOT[tracks.kinds]], axis=1))

    @cached_property
    def extrapolated(self) -> Array:
        """(N, STEPS) complex: each centre at the middle of each step, at constant velocity."""
        return self.frenet.centres[:, None] + self.frenet.velocities[:, None] * STEP_MIDDLES

    @cached_property
    def clearances(self) -> tuple[Array, Array, Array, Array]:
        """(N, STEPS) each, for the extrapolated footprints: how far they lie beside the corridor,
        behind it and beyond it (all negative inside it), and their offset to the path's left."""
        at = self.frenet
        along, left, tangents = self.path.line.locate(self.extrapolated)
        long, wide = half_extents(at.axes[:, None] / tangents, at.sizes[:, :1], at.sizes[:, 1:2])
        beside = np.abs(left) - wide - self._half_widths[:, None]
        return beside, *self._lengthwise(along, long), left

    @cached_property
    def step_features(self) -> Array:
        """(N, STEPS, STEP_FEATURES): the clearances if each object goes on, and if it stands."""
        at, variances = self.frenet, self._variances
        beside, behind, beyond, left = self.clearances
        time = STEP_MIDDLES[:, None]
        growth = 2 * variances[:, None, 0, 2] * time + variances[:, None, 2, 2] * time**2
        spread = np.sqrt(np.abs(variances[:, None, 0, 0] + growth) + 0.05)
        standing = self._lengthwise(at.along[:, None], at.half_along[:, None])
        side = np.where(left < 0, -1.0, 1.0)
        return squash(columns(
            beside * 2, behind / 2, beyond / 2,
            beside / spread[..., 1], behind / spread[..., 0], beyond / spread[..., 0],
            np.maximum(beside * 2, np.maximum(behind, beyond) / 2),
            self._clearances[:, None] * 2, standing[0] / 2, standing[1] / 2,
            (self.extrapolated.imag - left) * side, side * np.sign(at.left)[:, None], side,
            spread[..., 0] / 2, spread[..., 1], STEP_MIDDLES / 2, self.path.speeds / 5,
        ))  # fmt: skip

    @cached_property
    def _half_widths(self) -> Array:
        return corridor_half_width(self.tracks.kinds, self.settings.vehicle_width)

    @cached_property
    def _clearances(self) -> Array:
        return self.frenet.near_side - self._half_widths

    @cached_property
    def _variances(self) -> Array:
        """(N, 3, 3, 2): [:, i, j] for position (0) and velocity (2), along and across the path."""
        blocks = self.tracks.covariances[:, :4, :4]
        xx, yy = blocks[:, :3, :3], blocks[:, 1:, 1:]
        xy = blocks[:, :3, 1:] + blocks[:, 1:, :3]
        twice = ((self.frenet.tangents * self.ego.heading) ** 2)[:, None, None]
        skew = (xx - yy) * twice.real + xy * twice.imag
        return columns(xx + yy + skew, xx + yy - skew) / 2

    def _lengthwise(self, along: Array, half_length: Array) -> tuple[Array, Array]:
        ahead = along - self.path.driven
        return -ahead - half_length, ahead - half_length - corridor_length(self.path.speeds)
