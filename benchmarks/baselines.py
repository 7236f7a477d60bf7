"""Baselines as risk models. Each keeps a network's regions and gaps, and replaces its scores."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.special import expit

from risk_tube_ros.geometry.risk import STEPS, State, hull
from risk_tube_ros.prediction.model import RiskModel
from risk_tube_ros.prediction.prediction import Prediction
from risk_tube_ros.prediction.scene import Scene
from risk_tube_ros.prediction.window import Window
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tubes.estimates import Estimates

Rule = Callable[[Scene, Prediction], Array]  # gives (N, STEPS) State
SURE = 30.0  # a score beyond the thresholds of any calibration that is of use


class Baseline:
    def __init__(self, network: RiskModel, rule: Rule) -> None:
        self.folder, self.hash, self.encoder = network.folder, network.hash, network.encoder
        self._network, self._rule = network, rule

    def predict(self, window: Window) -> Prediction:
        prediction = self._network.predict(window)
        states = self._rule(window.now, prediction)
        logits, tube_scores = np.where([states == State.RISK, states > State.CLEAR], SURE, -SURE)
        return replace(prediction, logits=logits, tube_scores=tube_scores)


def zone(scores: Array, low: Array | float, high: Array | float) -> Array:
    return np.where(scores >= high, State.RISK, hull(scores > low))


def always(flags: Array) -> Array:
    return np.broadcast_to(flags[:, None] * State.RISK, (len(flags), STEPS))


def by_distance(now: Scene, _: Prediction) -> Array:
    return always(np.abs(now.frenet.centres) - now.frenet.half_along < 10)


def by_time_to_collision(now: Scene, prediction: Prediction) -> Array:
    estimates, bumper = Estimates.of(now, prediction), now.settings.camera_to_bumper
    soon = (estimates.times_to_collision(0, bumper) < 3) | (estimates.gaps(0, bumper) < 3)
    return always(soon & (now.frenet.near_side < now.settings.vehicle_width / 2 + 0.3))


def by_hard_decision(_: Scene, prediction: Prediction) -> Array:
    return zone(prediction.logits, 0, 0)


def by_marginal_quantiles(quantiles: Array, _: Scene, prediction: Prediction) -> Array:
    own = quantiles[prediction.categories]
    return zone(expit(prediction.logits), own, 1 - own)
