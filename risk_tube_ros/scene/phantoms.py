"""Places behind standing vehicles from which an unseen road user could reach the corridor."""

from dataclasses import replace

import numpy as np

from risk_tube_ros.core.arrays import Array, columns
from risk_tube_ros.core.camera import Camera, clip
from risk_tube_ros.core.frames import Ego
from risk_tube_ros.core.labels import LABELS, ONE_HOT, Kind
from risk_tube_ros.scene import bodies
from risk_tube_ros.scene.layout import Layout
from risk_tube_ros.scene.motion import first_covariances
from risk_tube_ros.scene.occluders import KERBSIDE
from risk_tube_ros.scene.tracks import Tracks

PHANTOM_IDS = 1 << 30  # added to the occluder's id
WALKING = 1.5  # m/s
DRIVING = 6.0  # m/s


def phantoms_behind(occluders: Tracks, at: Layout, ego: Ego, camera: Camera) -> Tracks | None:
    """One just beyond each occluder, heading for the path."""
    if not occluders:
        return None
    kinds = np.where(at.near_side > KERBSIDE, Kind.CAR.value, Kind.PERSON.value)
    size, inward = bodies.USUAL_SIZE[kinds], -1j * np.sign(at.left) * at.tangents
    centres = at.centres + at.tangents * (at.half_along + 0.3 + size[:, 1] / 2)
    centres += inward * (at.half_across - 0.2 - size[:, 0] / 2)
    centres, heading = ego.to_world(centres), inward * ego.heading
    velocity = heading * np.where(kinds == Kind.CAR.value, DRIVING, WALKING)
    motion = centres.real, centres.imag, velocity.real, velocity.imag, np.angle(heading)
    states = columns(*motion, *size.T, 0)
    rays = camera.cuboid_boxes(ego.to_local(bodies.outlines_of(states)), size[:, 2])
    phantoms = _as_tracks(occluders.ids, states, occluders.covariances, kinds, rays, camera)
    return replace(phantoms, age=occluders.age, occluders=occluders.ids)


def given_phantoms(boxes: dict[int, Array], ego: Ego, camera: Camera) -> Tracks:
    """A data set's own, from their boxes by id."""
    ids = np.array(sorted(boxes), int)
    rays = camera.to_rays(np.reshape([boxes[key] for key in ids], (-1, 4)))
    kinds = np.full(len(ids), Kind.PERSON)
    states = bodies.first_guess(rays, kinds, ego, camera, 0.0)
    return _as_tracks(ids, states, first_covariances(states, kinds, ego, 0.0), kinds, rays, camera)


def _as_tracks(
    ids: Array, states: Array, covariances: Array, kinds: Array, rays: Array, camera: Camera
) -> Tracks:
    rays, nothing = clip(rays, camera.view), np.zeros(len(ids), int)
    known = LABELS[kinds], ONE_HOT[kinds], states, covariances, camera.to_pixels(rays), rays
    return replace(Tracks.new(ids + PHANTOM_IDS, *known, 0.0 * nothing), hits=nothing)
