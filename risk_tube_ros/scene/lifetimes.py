"""How long a track lives without boxes. Having lost sight of something does not make it gone."""

import numpy as np

from risk_tube_ros.core.arrays import Array
from risk_tube_ros.core.boxes import area, iog
from risk_tube_ros.core.camera import Camera
from risk_tube_ros.core.frames import Ego
from risk_tube_ros.scene import bodies
from risk_tube_ros.scene.tracks import NO_OCCLUDER, Tracks

# Lifetimes in s.
MISSED = 0.55  # and never much longer than it was seen for
HIDDEN = 3.0  # behind another track
UNDER_THE_NOSE = 3.0  # ahead, and too near for the camera to see whole
FILLING_THE_VIEW = 60.0  # the same, and large: detectors lose these. It ends when seen through

CONFIRMED = 3  # boxes
HIDDEN_SHARE = 0.6  # of its box
FILLING_SHARE = 0.2  # of the image
AHEAD = 1.5  # m from the centre line to its nearest side


def occluders(tracks: Tracks, distance: Array) -> Array:
    """For each track without a box, the id of a nearer, seen track that covers it."""
    seen = tracks.unseen == 0
    cover = iog(tracks.rays[:, None], tracks.rays) * (seen & (distance[:, None] > distance))
    hidden = ~seen & (cover.max(1) > HIDDEN_SHARE)
    return np.where(hidden, tracks.ids[cover.argmax(1)], NO_OCCLUDER)


def lifetimes(tracks: Tracks, ego: Ego, camera: Camera) -> Array:
    outline = ego.to_local(bodies.outlines_of(tracks.states))
    in_front = outline.real.max(1) > 0
    ahead = (outline.imag.min(1) < AHEAD) & (outline.imag.max(1) > -AHEAD)
    cut = bodies.cut_edges(tracks.rays, camera)
    filling = area(tracks.rays) > FILLING_SHARE * area(camera.view)
    covered = iog(tracks.rays, tracks.rays[:, None]) > 0.9  # [i, j]: j lies within i
    seen_through = (covered & (tracks.unseen == 0) & (tracks.hits >= CONFIRMED)).any(1)
    confirmed, watched = tracks.hits >= CONFIRMED, tracks.age - tracks.unseen
    bearing = -outline.imag.mean(1) / np.maximum(outline.real.mean(1), 0.1)
    gone_aside = ~ahead & ((bearing < camera.view[0]) | (bearing > camera.view[2]))
    return np.select(
        [
            ~in_front,
            confirmed & ahead & filling & ~seen_through,
            (filling & (ahead | ~gone_aside)) | (confirmed & ahead & cut[:, 3]),
            gone_aside,
            tracks.occluders != NO_OCCLUDER,
        ],
        [0.0, FILLING_THE_VIEW, UNDER_THE_NOSE, 0.0, np.minimum(3 * watched, HIDDEN)],
        np.minimum(2 * watched + 0.01, MISSED),
    )
