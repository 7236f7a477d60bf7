"""The buffer zone: two thresholds that cut a score into clear, ambiguous and risk.

The upper one applies to a step's logit, and the lower one to its tube score. There is a pair for
each Category and Group.
"""

from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from risk_tube_ros.conformal import tuning
from risk_tube_ros.geometry.risk import Category, State, hull
from risk_tube_ros.geometry.road_users import VULNERABLE
from risk_tube_ros.support.arrays import Array

NEVER = 99.0  # an upper threshold that no score reaches


class Group(IntEnum):
    VEHICLE = 0
    VULNERABLE = 1
    PHANTOM = 2


CELLS = (len(Category), len(Group))


def groups_of(kinds: Array, phantom: Array) -> Array:
    return np.where(phantom, Group.PHANTOM.value, VULNERABLE[kinds])


@dataclass(frozen=True)
class BufferZones:
    lower: Array  # CELLS; -inf where the calibration had too few tracks
    upper: Array

    def states(self, logits: Array, tube_scores: Array, categories: Array, groups: Array) -> Array:
        """(N, STEPS) State. A tube has no holes, and holds every risk."""
        sure = logits >= self.upper[categories, groups, None]
        flagged = hull(sure | (tube_scores >= self.lower[categories, groups, None]))
        return np.where(sure, State.RISK.value, flagged)


def nonconformity(tube_scores: Array, truth: Array) -> Array:
    """Each risky object's score: minus the highest lower threshold at which its tube covers it."""
    before = np.maximum.accumulate(tube_scores, axis=-1)
    after = np.maximum.accumulate(tube_scores[..., ::-1], axis=-1)[..., ::-1]
    return -np.where(truth, np.minimum(before, after), np.inf).min(-1)


def precision_threshold(logits: Array, truth: Array) -> float:
    """The lowest threshold at or above which the share tuning.PRECISION of the steps are true."""
    order = np.argsort(-logits, axis=None)
    precision = truth.ravel()[order].cumsum() / np.arange(2, truth.size + 2)
    precise = np.flatnonzero(precision >= tuning.PRECISION)
    return float(logits.ravel()[order[precise[-1]]]) if len(precise) else NEVER
