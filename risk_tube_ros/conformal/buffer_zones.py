"""The buffer zone: two thresholds that cut a score into clear, ambiguous and risk.

Scores and thresholds are logits. There is a pair of thresholds for each Category and Group.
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

    def states(self, logits: Array, categories: Array, groups: Array) -> Array:
        """(N, STEPS) State. A tube has no holes, and the thresholds never cross."""
        lower = self.lower[categories, groups, None]
        upper = np.maximum(self.upper[categories, groups, None], lower)
        sure = logits >= upper
        return np.where(sure, State.RISK.value, hull(sure | (capped_scores(logits) >= lower)))


def capped_scores(logits: Array) -> Array:
    """The logits that the lower threshold is compared with, capped by the odds per step of tube.

    An object counts as covered only if all its true steps are. So a faint risk that could fall
    anywhere costs eight steps, and is worth less than an equally faint one that needs two.
    """
    odds = np.exp(np.minimum(logits, 30))
    scores = odds / (1 + odds) + 1e-30
    length = scores.sum(-1, keepdims=True) / scores.max(-1, keepdims=True)
    return np.minimum(logits, logits.max(-1, keepdims=True) - np.log(length) - tuning.TUBE_COST)


def nonconformity(logits: Array, truth: Array) -> Array:
    """Each risky object's score: minus the highest lower threshold at which its tube covers it."""
    logits = capped_scores(logits)
    before = np.maximum.accumulate(logits, axis=-1)
    after = np.maximum.accumulate(logits[..., ::-1], axis=-1)[..., ::-1]
    return -np.where(truth, np.minimum(before, after), np.inf).min(-1)


def precision_threshold(logits: Array, truth: Array) -> float:
    """The lowest threshold at or above which the share tuning.PRECISION of the steps are true."""
    order = np.argsort(-logits, axis=None)
    precision = truth.ravel()[order].cumsum() / np.arange(2, truth.size + 2)
    precise = np.flatnonzero(precision >= tuning.PRECISION)
    return float(logits.ravel()[order[precise[-1]]]) if len(precise) else NEVER
