"""Post-processing of the states: certain risks, a hold against flicker, and merged phantoms."""

import numpy as np

from risk_tube_ros.conformal.hindsight import trusted
from risk_tube_ros.geometry.risk import TICK, State, hull
from risk_tube_ros.geometry.road_users import VULNERABLE
from risk_tube_ros.health.monitors import valid_range
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array, lookup
from risk_tube_ros.tracking.management import fills_the_view

CERTAIN = 2.0  # standard deviations within the corridor
ONE_STEP = 0.6, 0.3  # m, without a timed plan and with one; chosen on the KITTI tracking drives
GIVE_WAY = 2.0  # m between a phantom and a road user who has come out
FRESH = 2.0  # s for which a track counts as just come out


class Hold:
    """Keeps a tube's best step ambiguous for a while after its scores have fallen."""

    def __init__(self) -> None:
        self._ids, self._since = np.zeros(0, int), np.zeros(0)

    def apply(self, states: Array, tube_scores: Array, now: Scene) -> Array:
        ids, flagged = now.tracks.ids, states.any(1)
        index, known = lookup(ids, self._ids)
        since = np.full(len(ids), np.inf)
        # No box says that an object which fills the view has become safe, so its time stands still.
        elapsed = now.frame.dt * ~(
            fills_the_view(now.tracks.rays, now.frame.camera) & now.tracks.coasting
        )
        since[known] = self._since[index[known]] + elapsed[known]
        since[flagged] = 0
        self._ids, self._since = ids, since

        held = np.flatnonzero(~flagged & (since < now.settings.hold + TICK) & ~now.tracks.phantom)
        states = states.copy()
        states[held, tube_scores[held].argmax(1)] = State.AMBIGUOUS.value
        return states


def with_certain_risks(states: Array, now: Scene) -> Array:
    """What is beyond doubt in the corridor is a risk by definition, whatever its scores.

    That holds for the first step of a confirmed track, and for all of a remembered one.
    A vulnerable road user who is expected within a step of the corridor is at least ambiguous.
    """
    tracks, future, (along, across) = now.tracks, now.future, CERTAIN * now.future_sd[:, 0].T
    lengthwise = np.maximum(future.behind[:, 0], future.beyond[:, 0]) + along
    certain = (future.outside < 0) & tracks.remembered[:, None]
    certain[:, 0] |= (np.maximum(future.beside[:, 0] + across, lengthwise) < 0) & tracks.confirmed
    seen = VULNERABLE[tracks.kinds] & tracks.confirmed & ~tracks.coasting
    near = (future.outside < ONE_STEP[now.path.timed]) & seen[:, None]
    flagged = hull(certain | near | (states > 0))
    return np.where(certain, State.RISK.value, np.maximum(states, flagged))


def within_valid_range(states: Array, now: Scene) -> Array:
    """With an assumed camera nothing is promised, and beyond the valid range a few pixels tell
    neither lane nor speed. So objects have no tube there."""
    if not now.frame.camera.assumed:
        return states
    return states * (now.frenet.near_end < valid_range(now))[:, None]


def merge_phantoms(states: Array, now: Scene) -> Array:
    """Keep the nearest phantom with a tube, which binds, and let it stand for the others' steps.

    A phantom is dropped once a new, confirmed track with a tube stands at its place.
    """
    tracks, at, flagged = now.tracks, now.frenet, states.any(1)
    phantom = tracks.phantom
    if not len(rows := np.flatnonzero(phantom & flagged)):
        return states
    come_out = at.centres[flagged & trusted(now) & VULNERABLE[tracks.kinds] & (tracks.age < FRESH)]
    rows = rows[(np.abs(at.centres[rows, None] - come_out) > GIVE_WAY).all(1)]
    merged = states * ~phantom[:, None]
    if len(rows):
        merged[rows[at.along[rows].argmin()]] = hull(states[rows].max(0) > 0)
    return merged
