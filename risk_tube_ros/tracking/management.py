"""Track management: how long a track coasts without boxes before it is deleted."""

import numpy as np

from risk_tube_ros.geometry.boxes import area, iog
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tracking.box_model import cut_edges
from risk_tube_ros.tracking.tracks import NO_OCCLUDER, Tracks, centres_of, outlines_of

# Lifetimes in s.
MISSED = 0.55  # but a small one, never much longer than it was seen for
HIDDEN = 3.0  # behind another track
UNDER_THE_NOSE = 3.0  # ahead, and too near for the camera to see whole
FILLING_THE_VIEW = 60.0  # the same, and large: detectors lose these. It ends when seen through

HIDDEN_SHARE = 0.6  # of its box
LARGE_SHARE, FILLING_SHARE = 0.04, 0.2  # of the image
AHEAD = 1.5  # m from the centre line to its nearest side


def fills_the_view(rays: Array, camera: Camera) -> Array:
    return area(rays) > FILLING_SHARE * area(camera.view)


def survivors(tracks: Tracks, ego: Ego, camera: Camera) -> Tracks:
    """The tracks that are kept. Also sets, in place, the occluder of each coasting track."""
    seen = ~tracks.coasting
    if seen.all():
        return tracks
    lost = tracks[~seen]
    distance = np.abs(centres_of(tracks.states) - ego.position)
    cover = iog(lost.rays[:, None], tracks.rays) * (seen & (distance[~seen, None] > distance))
    lost.occluders[:] = np.where(
        cover.max(1) > HIDDEN_SHARE, tracks.ids[cover.argmax(1)], NO_OCCLUDER
    )
    tracks.occluders[~seen] = lost.occluders
    within = iog(tracks.rays[seen & tracks.confirmed], lost.rays[:, None])
    seen_through = within.max(1, initial=0) > 0.9
    seen[~seen] = lost.time_since_update <= _lifetimes(lost, seen_through, ego, camera)
    return tracks if seen.all() else tracks[seen]


def _lifetimes(tracks: Tracks, seen_through: Array, ego: Ego, camera: Camera) -> Array:
    outline = ego.to_local(outlines_of(tracks.states))
    in_front = outline.real.max(1) > 0
    ahead = (outline.imag.min(1) < AHEAD) & (outline.imag.max(1) > -AHEAD)
    cut = cut_edges(tracks.rays, camera)
    share = area(tracks.rays) / area(camera.view)
    filling = fills_the_view(tracks.rays, camera)
    confirmed, watched = tracks.confirmed, tracks.age - tracks.time_since_update
    middle = outline.sum(1) / 4
    bearing = -middle.imag / np.maximum(middle.real, 0.1)
    gone_aside = ~ahead & ((bearing < camera.view[0]) | (bearing > camera.view[2]))

    # Each rule overrides those before it.
    seconds = np.where(share > LARGE_SHARE, MISSED, np.minimum(2 * watched + 0.01, MISSED))
    np.copyto(seconds, np.minimum(3 * watched, HIDDEN), where=tracks.occluders != NO_OCCLUDER)
    seconds[gone_aside] = 0
    seconds[(filling & ~gone_aside) | (confirmed & ahead & cut[:, 3])] = UNDER_THE_NOSE
    seconds[confirmed & ahead & filling & ~seen_through] = FILLING_THE_VIEW
    return seconds * in_front
