"""A Kalman filter of speed and acceleration, updated by how well the road matches at each speed."""

from math import exp

import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.support.arrays import Array

SPEEDS = 2 * np.sinh(np.arange(-50, 165) / 40)  # m/s; closer together where they are low
UNKNOWN = np.diag(tuning.FIRST_MOTION) ** 2


class SpeedFilter:
    def __init__(self) -> None:
        self._state, self._covariance = np.zeros(2), UNKNOWN
        self._evidence = np.zeros(len(SPEEDS))  # the recent matches, added up

    @property
    def estimate(self) -> tuple[float, float]:
        """The speed and its standard deviation."""
        return float(self._state[0]), float(self._covariance[0, 0]) ** 0.5

    def predict(self, dt: float) -> None:
        step = np.array([[1, dt], [0, exp(-dt / tuning.ACCELERATION_MEMORY)]])
        noise = tuning.JERK * np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
        self._state, self._covariance = step @ self._state, step @ self._covariance @ step.T + noise

    def update(self, matches: Array, least: float, dt: float) -> None:
        """By the best peak within the gate. Without one, by a sure peak anywhere, which starts the
        filter anew. `least` is a speed that the vehicle is known to have."""
        kept = exp(-dt / tuning.EVIDENCE_MEMORY)
        self._evidence = kept * self._evidence + (1 - kept**2) ** 0.5 * matches
        if self._state[0] < least - 2 * self.estimate[1]:
            self._covariance = UNKNOWN
        speeds, noises, heights = _peaks(matches, tuning.LEAST_MATCH, least)
        seen = np.array([1, -dt / 2])  # the pictures give the mean speed between them
        innovations, spread = speeds - seen @ self._state, seen @ self._covariance @ seen
        surprises, lost = innovations**2 / (spread + noises), spread > tuning.LOST_SPEED**2
        if (gated := surprises < tuning.SPEED_GATE).any() and not lost:
            best = np.where(gated, heights - tuning.SURPRISE * surprises, -np.inf).argmax()
            variance = spread + noises[best]
            gain = self._covariance @ seen / variance
            self._state = self._state + gain * innovations[best]
            self._covariance = self._covariance - np.outer(gain, gain) * variance
            return
        # Lesser peaks are the echoes of zebra crossings, or of what stays still in the picture.
        lowest = max(tuning.SURE_MATCH[0 if lost else 1], tuning.RIVAL_MATCH * self._evidence.max())
        speeds, _, heights = _peaks(self._evidence, lowest, least)
        if len(speeds) and spread > tuning.DOUBTED_SPEED**2:
            self._state = np.array([speeds[heights.argmax()], 0])
            share, more = tuning.FIRST_SPEED
            doubt = min(share * abs(float(self._state[0])) + more, 0.8 * tuning.LOST_SPEED)
            self._covariance = np.diag([doubt**2, UNKNOWN[1, 1]])


def _peaks(matches: Array, lowest: float, least: float) -> tuple[Array, Array, Array]:
    """The speed, variance and height of each, by a parabola through its top."""
    rising = np.diff(matches) > 0
    at = 1 + np.flatnonzero(rising[:-1] & ~rising[1:])
    at = at[(matches[at] > lowest) & (SPEEDS[at] > least)]
    left, top, right = matches[at + np.array([[-1], [0], [1]])]
    bend, spacing = 2 * top - left - right, (SPEEDS[at + 1] - SPEEDS[at - 1]) / 2
    speeds = SPEEDS[at] + spacing * (right - left) / bend / 2
    width = spacing * np.sqrt(top / bend)
    noises = np.polyval(tuning.SPEED_NOISE, np.abs(speeds)) ** 2 + (tuning.PEAK_NOISE * width) ** 2
    return speeds, noises, top
