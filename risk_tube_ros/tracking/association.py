"""Data association: which box belongs to which track."""

import numpy as np

from risk_tube_ros.geometry.boxes import assign, iou
from risk_tube_ros.geometry.road_users import VULNERABLE, Kind
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tracking.tracks import Tracks

GATE = 12.0  # squared Mahalanobis distance
SURE_OVERLAP = 0.5  # IoU at which a box may match whatever the filter expects
REACH = 6.0  # box heights per s that a box may lie from where it is expected
RESCALING = 1.3  # the factor by which its height may differ
JITTER = 0.07  # of a box's height; generous, since detectors' errors have heavy tails
LOOSE_OVERLAP = 0.25  # IoU at which a new track is taken to continue a lost one
OVERLAP_WEIGHT = 10.0
MATCH_REWARD = 15.0

_either_unknown = np.logical_or.outer(*[np.arange(len(Kind)) == Kind.UNKNOWN] * 2)
COMPATIBLE = np.equal.outer(VULNERABLE, VULNERABLE) | _either_unknown


def associate(
    tracks: Tracks, covariance: Array, found: Array, kinds: Array, dt: float
) -> tuple[Array, Array]:
    """Matching rows of the tracks, with their expected boxes, and of the `found` ray boxes.

    Overlap alone loses fast objects at low frame rates. The filter's uncertainty alone lets a
    track that is leaving the picture take any newcomer's box. So either may match, within reason.
    """
    expected = tracks.rays
    jitter = (JITTER * (expected[:, 3] - expected[:, 1])) ** 2 + 1e-6
    covariance = covariance + jitter[:, None, None] * np.eye(4)
    innovation = found - expected[:, None]
    distance = np.einsum("nmi,nmi->nm", innovation @ np.linalg.inv(covariance), innovation)
    overlap = iou(expected[:, None], found)

    heights = found[:, 3] - found[:, 1]
    ratio = (expected[:, 3] - expected[:, 1])[:, None] / heights
    limit = RESCALING + dt
    likely = (distance < GATE) & (ratio < limit) & (ratio * limit > 1)
    likely &= (
        np.maximum(np.abs(innovation[..., 0]), np.abs(innovation[..., 2])) < REACH * dt * heights
    )
    likely &= (tracks.time_since_update < 2.5 * dt)[:, None] | (overlap > 0.1)

    own = tracks.kinds
    allowed = (likely | (overlap > SURE_OVERLAP)) & COMPATIBLE[own][:, kinds]
    cost = np.minimum(distance, GATE) / 2 - OVERLAP_WEIGHT * overlap + 2 * (own[:, None] != kinds)
    cost += 2 * (tracks.time_since_update > dt)[:, None] + 2 * (tracks.hits == 1)[:, None]
    return assign(np.where(allowed, cost - MATCH_REWARD, 0), allowed)


def reidentified(tracks: Tracks, new: Tracks, dt: float) -> tuple[Array, Array]:
    """Rows of tracks that have just lost their box, and of new tracks in the same place."""
    lost = tracks.coasting & (tracks.time_since_update < 2.5 * dt)
    overlap = (
        iou(tracks.rays[:, None], new.rays) * COMPATIBLE[tracks.kinds][:, new.kinds] * lost[:, None]
    )
    return assign(-overlap, overlap > LOOSE_OVERLAP)
