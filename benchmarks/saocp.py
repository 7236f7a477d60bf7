"""Strongly adaptive online conformal prediction (Bhatnagar et al. 2023)."""

import numpy as np

from risk_tube_ros.support.arrays import Array

LIFETIME = 8
BIRTH, EXPIRY, RADIUS, SQUARES, REWARD, WINNINGS = range(6)


class Saocp:
    """Tracks the `coverage` quantile of scores in [0, scale], by betting on short-lived experts."""

    def __init__(self, coverage: float, scale: float, radius: float = 0.0) -> None:
        self.radius, self._coverage, self._scale = radius, coverage, scale
        self._time, self._experts = 0, np.zeros((0, 6))

    def update(self, score: float) -> None:
        self._time += 1
        time = self._time
        newcomer = [time, time + LIFETIME * (time & -time), self.radius, 0, 0, 0]
        experts = self._experts = np.vstack(
            [self._experts[self._experts[:, EXPIRY] >= time], newcomer]
        )
        radii, bets = experts[:, RADIUS], self._bets(time)

        regret = self._loss(score, self._blend(bets)) - self._loss(score, radii)
        regret /= self._scale * max(self._coverage, 1 - self._coverage)
        reward = regret.clip(-1.0 * (bets > 0), 1)
        experts[:, REWARD] += reward
        experts[:, WINNINGS] += reward * bets

        # Each expert takes a step of scale-free gradient descent on the pinball loss.
        gradient = (1 - self._coverage) * (score < radii) - self._coverage * (score > radii)
        experts[:, SQUARES] += gradient**2
        steps = self._scale / np.sqrt(3) * gradient / np.sqrt(experts[:, SQUARES] + 1e-30)
        experts[:, RADIUS] = (radii - steps).clip(0)
        self.radius = self._blend(self._bets(time + 1))

    def _bets(self, time: int) -> Array:
        experts = self._experts
        bets = experts[:, REWARD] / np.maximum(time - experts[:, BIRTH], 1)
        # Rounding errors must not decide which experts have a say.
        return (bets * (1 + experts[:, WINNINGS])).round(12)

    def _blend(self, bets: Array) -> float:
        births = self._experts[:, BIRTH]
        prior = 1 / (births**2 * (1 + np.floor(np.log2(births))))
        weights = prior * bets.clip(0) if (bets > 0).any() else prior
        return float(weights @ self._experts[:, RADIUS] / weights.sum())

    def _loss(self, score: float, radius: Array | float) -> Array:
        return np.maximum(
            self._coverage * (score - radius), (1 - self._coverage) * (radius - score)
        )
