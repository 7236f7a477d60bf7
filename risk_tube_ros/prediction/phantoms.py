"""Places behind standing vehicles from which an unseen road user could reach the corridor."""

from dataclasses import replace

import numpy as np

from risk_tube_ros.geometry.boxes import clip
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.path import Path
from risk_tube_ros.geometry.risk import HORIZON, corridor_length
from risk_tube_ros.geometry.road_users import (
    LABELS,
    ON_WHEELS,
    ONE_HOT,
    USUAL_SIZE,
    VULNERABLE,
    Kind,
)
from risk_tube_ros.prediction import tuning
from risk_tube_ros.prediction.frenet import FrenetTracks
from risk_tube_ros.sensing.validation import ValidFrame
from risk_tube_ros.settings import TubeSettings
from risk_tube_ros.support.arrays import Array, columns, lookup
from risk_tube_ros.tracking.bodies import SIZES
from risk_tube_ros.tracking.box_model import cut_edges, first_guess
from risk_tube_ros.tracking.kalman import first_covariances
from risk_tube_ros.tracking.tracks import Tracks, outlines_of

IS_VEHICLE = ~VULNERABLE & ON_WHEELS
PHANTOM_IDS = 1 << 30  # added to the occluder's id


def phantoms_behind(occluders: Tracks, at: FrenetTracks, ego: Ego, camera: Camera) -> Tracks | None:
    """One just beyond each occluder, heading for the path."""
    if not occluders:
        return None
    kinds = np.where(at.near_side > tuning.KERBSIDE, Kind.CAR.value, Kind.PERSON.value)
    size, inward = USUAL_SIZE[kinds], -1j * np.sign(at.left) * at.tangents
    centres = at.centres + at.tangents * (at.half_along + 0.3 + size[:, 1] / 2)
    centres += inward * (at.half_across - 0.2 - size[:, 0] / 2)
    centres, heading = ego.to_world(centres), inward * ego.heading
    velocity = heading * np.where(kinds == Kind.CAR.value, tuning.DRIVING, tuning.WALKING)
    motion = centres.real, centres.imag, velocity.real, velocity.imag, np.angle(heading)
    states = columns(*motion, *size.T, 0)
    rays = camera.cuboid_boxes(ego.to_local(outlines_of(states)), size[:, 2])
    phantoms = _as_tracks(occluders.ids, states, occluders.covariances, kinds, rays, camera)
    return replace(phantoms, age=occluders.age, occluders=occluders.ids)


def given_phantoms(boxes: dict[int, Array], ego: Ego, camera: Camera) -> Tracks:
    """A data set's own, from their boxes by id."""
    ids = np.array(sorted(boxes), int)
    rays = camera.to_rays(np.reshape([boxes[key] for key in ids], (-1, 4)))
    kinds = np.full(len(ids), Kind.PERSON)
    states = first_guess(rays, kinds, ego, camera, 0.0)
    return _as_tracks(ids, states, first_covariances(states, kinds, ego, 0.0), kinds, rays, camera)


def _as_tracks(
    ids: Array, states: Array, covariances: Array, kinds: Array, rays: Array, camera: Camera
) -> Tracks:
    rays, nothing = clip(rays, camera.view), np.zeros(len(ids), int)
    belief = states, covariances, kinds, np.zeros((len(ids), len(SIZES)))
    known = LABELS[kinds], ONE_HOT[kinds], *belief, camera.to_pixels(rays), rays
    return replace(Tracks.new(ids + PHANTOM_IDS, *known, 0.0 * nothing), hits=nothing)


class Occluders:
    """Detectors lose a vehicle as it slides out of the picture, just when the place behind it is
    nearest. So an occluder outlasts its track, until the ego has passed it."""

    def __init__(self) -> None:
        self._known: Tracks | None = None

    def update(
        self,
        tracks: Tracks,
        frenet: FrenetTracks,
        ego: Ego,
        frame: ValidFrame,
        path: Path,
        settings: TubeSettings,
    ) -> tuple[Tracks, FrenetTracks]:
        if self._known and (lost := _lost(self._known, tracks, frame.camera, frame.dt)):
            tracks = Tracks.join([tracks, lost])
            frenet = FrenetTracks.join([frenet, FrenetTracks.of(lost, ego, path)])
        rows = np.flatnonzero(_could_hide(tracks, frenet, ego, settings))
        rows = rows[tracks.ids[rows].argsort()]
        self._known = tracks[rows]
        return self._known, frenet[rows]


def _lost(known: Tracks, tracks: Tracks, camera: Camera, dt: float) -> Tracks | None:
    """Those that no longer have a track, unless they may have been false boxes."""
    gone = ~lookup(known.ids, tracks.ids)[1]
    if not gone.any():
        return None
    credible = known.confirmed | cut_edges(known.rays, camera).any(1)
    lost = known[gone & credible & (known.time_since_update < tuning.OCCLUDER_MEMORY)]
    return replace(lost, age=lost.age + dt, time_since_update=lost.time_since_update + dt)


def _could_hide(tracks: Tracks, frenet: FrenetTracks, ego: Ego, settings: TubeSettings) -> Array:
    far_end, speed = frenet.along + frenet.half_along, max(ego.speed, tuning.MOVING_OFF)
    reach = np.where(frenet.sizes[:, 2] > tuning.CAR_HIDER, tuning.JUNCTION, tuning.KERBSIDE)
    share = np.interp(tracks.age, *tuning.PARKED_SHARE)
    slow = np.abs(frenet.velocities) < np.maximum(tuning.PARKED, share * ego.speed)
    beside = (np.abs(frenet.left) > tuning.BESIDE) & (frenet.near_side < reach)
    near = (far_end > 1) & (far_end < speed * HORIZON + corridor_length(speed, settings))
    return IS_VEHICLE[tracks.kinds] & slow & beside & near
