"""The monitor of the camera's pitch and yaw, by the focus of expansion.

While the ego drives straight, whatever stands or moves along the road grows out of one point of
the image, whatever its size. That point is the direction of travel.
"""

from collections import OrderedDict
from dataclasses import dataclass

import numpy as np

from risk_tube_ros.geometry.boxes import match, sides
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.road_users import VULNERABLE
from risk_tube_ros.health import tuning
from risk_tube_ros.health.status import Reason
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.tracking.box_model import cut_edges


@dataclass(frozen=True)
class Chains(Rows):
    """Boxes linked by overlap alone, since the tracker loses them under a gross error."""

    ids: Array
    boxes: Array  # (N, 4) the last ray box
    stamps: Array  # its stamp
    firsts: Array  # (N, 4) the box from which it has grown
    yaws: Array  # the ego's at that time


class MountingMonitor:
    def __init__(self) -> None:
        self._chains: Chains | None = None
        self._count = 0
        self._votes: OrderedDict[int, Array] = OrderedDict()  # by chain: the focus as a ray
        self._reason = Reason.NONE

    def __call__(self, now: Scene) -> Reason:
        camera, found, ego = now.frame.camera, now.frame.detections, now.ego
        if not now.motion.measured or now.frame.restarted or ego.speed < tuning.VOTING_SPEED:
            self._chains = None
            return self._reason
        rays = camera.to_rays(found.boxes)
        # A walker's own motion counts for little only at speed.
        steady = ~VULNERABLE[found.kinds] | (ego.speed > tuning.VOTING_SPEED_FOR_PEOPLE)
        rays = camera.levelled(rays[steady & ~cut_edges(rays, camera).any(1)])
        chains = self._linked(rays, now.stamp, ego.yaw)
        turned = np.abs(chains.yaws - ego.yaw) > tuning.STRAIGHT
        grown = sides(chains.boxes)[:, 1] > tuning.GROWTH * sides(chains.firsts)[:, 1]
        for chain in map(chains.__getitem__, np.flatnonzero(grown & ~turned)):
            self._vote(int(chain.ids), focus_of_expansion(chain.firsts, chain.boxes), camera)
        done = turned | grown
        chains.firsts[done], chains.yaws[done] = chains.boxes[done], ego.yaw
        return self._reason

    def _linked(self, rays: Array, stamp: float, yaw: float) -> Chains:
        stamps, yaws = np.full((len(rays), 2), [stamp, yaw]).T.copy()
        new = Chains(self._count + np.arange(len(rays)), rays, stamps, rays.copy(), yaws)
        self._count += len(rays)
        if old := self._chains:
            partners = match(old.boxes, rays, tuning.LINKING_OVERLAP)
            linked, at = old[partners >= 0], partners[partners >= 0]
            new.ids[at], new.firsts[at], new.yaws[at] = linked.ids, linked.firsts, linked.yaws
            new = Chains.join(
                [new, old[(partners < 0) & (stamp - old.stamps < tuning.LINKING_GAP)]]
            )
        self._chains = new
        return new

    def _vote(self, key: int, focus: Array, camera: Camera) -> None:
        self._votes[key] = focus
        self._votes.move_to_end(key)
        if len(self._votes) > tuning.VOTES[1]:
            self._votes.popitem(last=False)
        votes = np.array(list(self._votes.values()))
        tolerance = tuning.MOUNTING_TOLERANCE + tuning.TURNED_TOLERANCE * abs(camera.yaw)
        errors = (np.arctan(votes) - [camera.yaw, -camera.pitch]) / tolerance
        agreeing = max((errors > 1).sum(0).max(), (errors < -1).sum(0).max())
        if agreeing >= max(tuning.VOTES[0], 0.8 * len(votes)):
            self._reason = _cause(np.median(votes, axis=0), camera)
        elif agreeing < len(votes) / 2:
            self._reason = Reason.NONE


def focus_of_expansion(old: Array, new: Array) -> Array:
    """The point about which the near face of one ray box has grown into another's."""
    growth = (new[3] - new[1]) / (old[3] - old[1])
    corner = [2 if new[0] + new[2] > old[0] + old[2] else 0, 3]  # the outer one, on the ground
    return (old[corner] * growth - new[corner]) / (growth - 1)


def _cause(focus: Array, camera: Camera) -> Reason:
    """Boxes in other pixels move the focus along both of the image's axes, in the same sense."""
    ahead = np.tan([camera.yaw, -camera.pitch])
    found, expected = camera.to_pixels(np.tile([focus, ahead], 2))[:, :2]
    shifts = found / np.maximum(expected, 1) - 1
    scaled = (shifts > 0.12).all() or (shifts < -0.12).all()
    return Reason.MISFIT_BOXES if scaled else Reason.WRONG_MOUNTING
