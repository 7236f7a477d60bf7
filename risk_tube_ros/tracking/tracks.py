"""The tracked scene at one moment."""

from dataclasses import dataclass

import numpy as np

from risk_tube_ros.geometry.ground import outlines
from risk_tube_ros.geometry.risk import Sightings
from risk_tube_ros.support.arrays import Array, Rows
from risk_tube_ros.tracking import tuning

# A track's state, in the odometry's frame. TILT is the angle by which the ground under the object
# lies above the plane that the rest of the scene stands on.
X, Y, VX, VY, YAW, LENGTH, WIDTH, HEIGHT, TILT = range(9)
STATES = 9
SIZE = slice(LENGTH, HEIGHT + 1)
NO_OCCLUDER = 0  # ids start at 1


@dataclass(frozen=True)
class Tracks(Rows):
    """In order of id."""

    ids: Array
    labels: Array  # of str
    votes: Array  # (N, len(Kind)) fading sums of the detector's scores
    states: Array  # (N, STATES)
    covariances: Array  # (N, STATES, STATES)
    bodies: Array  # see bodies.py
    evidence: Array  # (N, bodies) running mean of each one's log-likelihood
    boxes: Array  # (N, 4) in pixels: detected, or else expected
    rays: Array  # (N, 4) the same as ray boxes
    scores: Array  # the last box's
    mean_innovations: Array  # (N, 4) running mean of the box's innovation, in box heights
    hits: Array  # how many boxes it has had
    age: Array  # s since the first box
    time_since_update: Array  # s since the last box
    occluders: Array  # the id of the track that hides it, or NO_OCCLUDER
    remembered: Array  # it stood in the way, and the camera cannot tell whether it has gone
    watched: Array  # s for which it has had boxes, also before it was last re-initialised
    drifts: Array  # complex m/s: running mean of the updates of its position
    past: Array  # (N, 3) means over its whole boxes: 1 / height, and the ego's m and the s since
    range_factors: Array  # its range if it has the nearest plausible body, over the filter's
    time_since_range: Array  # s since a lidar or a depth camera measured it

    @classmethod
    def new(cls, *known: Array) -> "Tracks":
        """From the columns up to `scores`, as seen once."""
        count = len(known[0])
        history = [np.zeros((count, 4)), np.ones(count, int), *np.zeros((2, count))]
        history += [np.full(count, NO_OCCLUDER), np.zeros(count, bool), np.zeros(count)]
        history += [np.zeros(count, complex), np.zeros((count, 3)), np.ones(count)]
        history += [np.full(count, np.inf)]
        return cls(*known, *history)

    @property
    def kinds(self) -> Array:
        return self.votes.argmax(1)

    @property
    def phantom(self) -> Array:
        return self.hits == 0

    @property
    def confirmed(self) -> Array:
        return self.hits >= tuning.CONFIRMED

    @property
    def tentative(self) -> Array:
        """Which may be false boxes: few and unsure, or missing for longer than they were seen."""
        brief, long = tuning.TENTATIVE
        needed = np.where(self.votes.sum(1) > tuning.SURE_SCORES, brief, long)
        return (self.watched < needed + self.time_since_update) & ~self.remembered

    @property
    def coasting(self) -> Array:
        """Which have no box in this frame."""
        return self.time_since_update > 0

    @property
    def ranged(self) -> Array:
        """Which have a measured range, which does not rest on their size."""
        return self.time_since_range < tuning.RANGE_MEMORY

    def sightings(self, now: float) -> Sightings:
        states, times = self.states, np.full(len(self), now)
        pose = centres_of(states), states[:, YAW], states[:, SIZE]
        return Sightings(times, self.ids, self.kinds, *pose)


def centres_of(states: Array) -> Array:
    return states[:, X : Y + 1].view(complex)[:, 0]


def velocities_of(states: Array) -> Array:
    return states[:, VX : VY + 1].view(complex)[:, 0]


def outlines_of(states: Array) -> Array:
    return outlines(centres_of(states), states[:, YAW], states[:, LENGTH], states[:, WIDTH])
