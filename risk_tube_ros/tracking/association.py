"""Data association: which box belongs to which track."""

import numpy as np

from risk_tube_ros.geometry.boxes import assign, iou
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.road_users import VULNERABLE, Kind
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tracking import tuning
from risk_tube_ros.tracking.box_model import HORIZONTAL, Boxes, cut_edges
from risk_tube_ros.tracking.tracks import Tracks

_either_unknown = np.logical_or.outer(*[np.arange(len(Kind)) == Kind.UNKNOWN] * 2)
COMPATIBLE = np.equal.outer(VULNERABLE, VULNERABLE) | _either_unknown


def associate(
    tracks: Tracks, expected: Array, covariance: Array, boxes: Boxes, dt: float
) -> tuple[Array, Array]:
    """Matching rows of the tracks, with their `expected` ray boxes, and of the boxes.

    Overlap alone loses fast objects at low frame rates. The filter's uncertainty alone lets a
    track that is leaving the picture take any newcomer's box. So either may match, within reason.
    So may a box that has hardly moved: no body fits one around two people, or a person and a pram.
    """
    found, kinds = boxes.rays, boxes.kinds
    jitter = (tuning.JITTER * (expected[:, 3] - expected[:, 1])) ** 2 + 1e-6
    covariance = covariance + jitter[:, None, None] * np.eye(4)
    innovation = found - expected[:, None]
    distance = np.einsum("nmi,nmi->nm", innovation @ np.linalg.inv(covariance), innovation)
    overlap = iou(expected[:, None], found)

    heights = found[:, 3] - found[:, 1]
    ratio = (expected[:, 3] - expected[:, 1])[:, None] / heights
    limit = tuning.RESCALING + dt
    likely = (distance < tuning.GATE) & (ratio < limit) & (ratio * limit > 1)
    likely &= (
        np.maximum(np.abs(innovation[..., 0]), np.abs(innovation[..., 2]))
        < tuning.REACH * dt * heights
    )
    likely &= (tracks.time_since_update < tuning.RECENT_FRAMES * dt)[:, None] | (overlap > 0.1)
    likely |= iou(tracks.rays[:, None], found) > tuning.SAME_BOX

    own = tracks.kinds
    allowed = (likely | (overlap > tuning.SURE_OVERLAP)) & COMPATIBLE[own][:, kinds]
    cost = np.minimum(distance, tuning.GATE) / 2 - tuning.OVERLAP_WEIGHT * overlap
    cost += 2 * (own[:, None] != kinds)
    cost += 2 * (tracks.time_since_update > dt)[:, None] + 2 * (tracks.hits == 1)[:, None]
    return assign(np.where(allowed, cost - tuning.MATCH_REWARD, 0), allowed)


def reidentified(tracks: Tracks, boxes: Boxes, camera: Camera, dt: float) -> tuple[Array, Array]:
    """Rows of coasting tracks, and of the unmatched boxes that continue them.

    A box continues a track that was just lost at its place, or one that is remembered below the
    picture if it comes up from there.
    """
    lost = tracks.coasting & (tracks.time_since_update < tuning.RECENT_FRAMES * dt)
    overlap = iou(tracks.rays[:, None], boxes.rays) * (lost | tracks.remembered)[:, None]
    if tracks.remembered.any():
        below = tracks.remembered & (tracks.rays[:, 1] > camera.view[3] - tuning.BORDER)
        rising = (cut_edges(boxes.rays, camera) == [False, False, False, True]).all(1)
        apart = np.abs((tracks.rays[:, None] - boxes.rays) @ HORIZONTAL) / 2
        overlap = np.where(below[:, None] & rising, 1 - apart / tuning.RISING_REACH, overlap)
    overlap *= COMPATIBLE[tracks.kinds][:, boxes.kinds]
    return assign(-overlap, overlap > tuning.LOOSE_OVERLAP)
