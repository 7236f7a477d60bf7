"""What a risk model says of each track."""

from dataclasses import dataclass, replace

import numpy as np

from risk_tube_ros.geometry.risk import STEPS, true_categories
from risk_tube_ros.prediction import tuning
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.support.arrays import Array, Rows, columns


@dataclass(frozen=True)
class Prediction(Rows):
    logits: Array  # (N, STEPS) of each step's being a risk
    categories: Array  # (N,) Category
    regions: Array  # (N, STEPS, 4) correction along and across the line of sight, and spreads
    approach: Array  # (N, 4) correction of the gap and of the closing speed, and their spreads
    tube_scores: Array  # (N, STEPS): a step is in the tube if this reaches the lower threshold

    @classmethod
    def of(cls, now: Scene, logits: Array, **given: Array) -> "Prediction":
        """What is not given comes from the tracker."""
        if "categories" not in given:
            motion = now.frenet.centres, now.frenet.velocities, now.frenet.sizes
            given["categories"] = true_categories(
                *motion, now.ego.speed, now.settings.vehicle_width
            )
        if "regions" not in given:
            given["regions"] = columns(0, 0, *now.future_sd.transpose(2, 0, 1))
        if "approach" not in given:
            given["approach"] = columns(
                0, 0, *np.sqrt(now.variances[:, [0, 2], [0, 2], 0] + 0.01).T
            )
        if "tube_scores" not in given:
            given["tube_scores"] = capped_scores(logits)
        return cls(logits, **given)

    @property
    def scores(self) -> Array:
        """The logits as probabilities."""
        return 0.5 + 0.5 * np.tanh(self.logits / 2)

    def with_logits(self, logits: Array) -> "Prediction":
        return replace(self, logits=logits, tube_scores=capped_scores(logits))


NOTHING = Prediction(
    np.zeros((0, STEPS)),
    np.zeros(0, int),
    np.zeros((0, STEPS, 4)),
    np.zeros((0, 4)),
    np.zeros((0, STEPS)),
)


def capped_scores(logits: Array) -> Array:
    """Tube scores for a model that gives none: its logits, capped by the odds per step of tube.

    An object counts as covered only if all its true steps are. So a faint risk that could fall
    anywhere costs eight steps, and is worth less than an equally faint one that needs two.
    """
    odds = np.exp(np.minimum(logits, 30))
    scores = odds / (1 + odds) + 1e-30
    length = scores.sum(-1, keepdims=True) / scores.max(-1, keepdims=True)
    return np.minimum(logits, logits.max(-1, keepdims=True) - np.log(length) - tuning.TUBE_COST)
