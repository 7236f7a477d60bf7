"""Track management: how long a track coasts without boxes before it is deleted."""

import numpy as np

from risk_tube_ros.geometry.boxes import area, iog
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tracking import tuning
from risk_tube_ros.tracking.box_model import cut_edges
from risk_tube_ros.tracking.tracks import NO_OCCLUDER, Tracks, centres_of, outlines_of


def fills_the_view(rays: Array, camera: Camera) -> Array:
    return area(rays) > tuning.FILLING_SHARE * area(camera.view)


def survivors(tracks: Tracks, ego: Ego, camera: Camera) -> Tracks:
    """The tracks that are kept. Also sets, in place, the occluder of each coasting track."""
    seen = ~tracks.coasting
    if seen.all():
        return tracks
    lost = tracks[~seen]
    distance = np.abs(centres_of(tracks.states) - ego.position)
    cover = iog(lost.rays[:, None], tracks.rays) * (seen & (distance[~seen, None] > distance))
    lost.occluders[:] = np.where(
        cover.max(1) > tuning.HIDDEN_SHARE, tracks.ids[cover.argmax(1)], NO_OCCLUDER
    )
    tracks.occluders[~seen] = lost.occluders
    within = iog(tracks.rays[seen & tracks.confirmed], lost.rays[:, None])
    seen_through = within.max(1, initial=0) > 0.9
    seen[~seen] = lost.time_since_update <= _lifetimes(lost, seen_through, ego, camera)
    return tracks if seen.all() else tracks[seen]


def _lifetimes(tracks: Tracks, seen_through: Array, ego: Ego, camera: Camera) -> Array:
    outline = ego.to_local(outlines_of(tracks.states))
    in_front = outline.real.max(1) > 0
    ahead = (outline.imag.min(1) < tuning.AHEAD) & (outline.imag.max(1) > -tuning.AHEAD)
    cut = cut_edges(tracks.rays, camera)
    share = area(tracks.rays) / area(camera.view)
    filling = fills_the_view(tracks.rays, camera)
    confirmed, watched = tracks.confirmed, tracks.age - tracks.time_since_update
    middle = outline.sum(1) / 4
    bearing = -middle.imag / np.maximum(middle.real, 0.1)
    gone_aside = ~ahead & ((bearing < camera.view[0]) | (bearing > camera.view[2]))

    # Each rule overrides those before it.
    seconds = np.where(
        share > tuning.LARGE_SHARE, tuning.MISSED, np.minimum(2 * watched + 0.01, tuning.MISSED)
    )
    np.copyto(
        seconds, np.minimum(3 * watched, tuning.HIDDEN), where=tracks.occluders != NO_OCCLUDER
    )
    seconds[gone_aside] = 0
    seconds[(filling & ~gone_aside) | (confirmed & ahead & cut[:, 3])] = tuning.UNDER_THE_NOSE
    seconds[confirmed & ahead & filling & ~seen_through] = tuning.FILLING_THE_VIEW
    return seconds * in_front
