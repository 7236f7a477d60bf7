"""Each object's future positions, gap and time to collision, with their standard deviations."""

from dataclasses import dataclass

import numpy as np

from risk_tube_ros.geometry.road_users import Kind
from risk_tube_ros.prediction.prediction import Prediction
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array, Rows

OTHER_BODY = 0.8  # share of the gap's margin that is kept for a less likely body; by judgement


@dataclass(frozen=True)
class Estimates(Rows):
    """Tracks' extrapolations with the network's corrections, in the ego frame."""

    positions: Array  # (N, STEPS) complex, at the middle of each step
    sight_lines: Array  # (N,) complex unit vectors
    spreads: Array  # (N, STEPS, 2) along and across the line of sight
    distances: Array  # along the path, from the camera to the footprint
    distance_spreads: Array
    closing_speeds: Array
    closing_spreads: Array
    range_factors: Array  # see Tracks

    @classmethod
    def of(cls, now: Scene, prediction: Prediction) -> "Estimates":
        at, regions, approach = now.frenet, prediction.regions, prediction.approach
        # Phantoms have no true positions that the network could have learnt corrections from.
        corrections = regions[..., :2].view(complex)[..., 0] * ~now.tracks.phantom[:, None]
        sight, usual = at.sight_lines, now.tracks.bodies < len(Kind)  # nor have other bodies
        ranged = now.tracks.ranged  # and a measured range needs none
        return cls(
            now.extrapolated + corrections * sight[:, None],
            sight,
            regions[..., 2:],
            at.near_end + approach[:, 0] * (usual & ~ranged),
            approach[:, 2],
            now.closing_speeds + approach[:, 1],
            approach[:, 3],
            np.where(ranged, 1, now.tracks.range_factors),
        )

    def gaps(self, margin: float, bumper: Array | float) -> Array:
        slack = margin * self.distance_spreads
        other_body = (self.distances - OTHER_BODY * slack) * self.range_factors
        return np.maximum(np.minimum(self.distances - slack, other_body) - bumper, 0)

    def times_to_collision(self, margin: float, bumper: Array | float) -> Array:
        """inf where even the cautious closing speed is not positive."""
        closing = self.closing_speeds + margin * self.closing_spreads
        return np.where(closing > 0, self.gaps(margin, bumper) / np.maximum(closing, 1e-9), np.inf)

    def region_errors(self, positions: Array) -> Array:
        """(N, STEPS): the least margin at which each region holds these true positions."""
        error = (positions - self.positions) * self.sight_lines[:, None].conj()
        return np.hypot(error.real / self.spreads[..., 0], error.imag / self.spreads[..., 1])

    def gap_errors(self, distances: Array) -> Array:
        """The least margin at which the gap is a lower bound."""
        other_body = (self.distances - distances / self.range_factors) / OTHER_BODY
        return np.minimum(self.distances - distances, other_body) / self.distance_spreads

    def time_errors(self, distances: Array, closing_speeds: Array, bumper: float) -> Array:
        """Likewise for the time to collision. NaN unless the object truly closes in."""
        times = np.maximum(distances - bumper, 0) / np.where(
            closing_speeds > 0.5, closing_speeds, np.nan
        )
        excess = self.distances - bumper - times * self.closing_speeds
        return excess / (self.distance_spreads + times * self.closing_spreads)
