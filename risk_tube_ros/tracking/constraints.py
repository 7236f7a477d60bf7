"""Pseudo-measurements: what is known of road users without a sensor. Each counts by `dt`."""

import numpy as np

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.tracking import tuning
from risk_tube_ros.tracking.bodies import SIZE_COVARIANCES, SIZES
from risk_tube_ros.tracking.tracks import SIZE, STATES, VX, YAW, velocities_of


class UsualSize:
    """Sizes stay near the usual. One camera cannot see scale, which would otherwise drift."""

    def __init__(self, states: Array, bodies: Array, dt: float) -> None:
        self.innovation = SIZES[bodies] - states[:, SIZE]
        self.jacobian = np.eye(STATES)[None, SIZE].repeat(len(states), 0)
        self.noise = SIZE_COVARIANCES[bodies] * (tuning.SIZE_MEMORY / dt)


class NoSideSlip:
    """Wheels roll forward, which ties the yaw of the `rolling` tracks to their velocity."""

    def __init__(self, states: Array, rolling: Array, dt: float) -> None:
        back = np.exp(-1j * states[:, YAW]) * rolling
        velocity = velocities_of(states) * back
        self.innovation = -velocity.imag[:, None]
        self.jacobian = np.zeros((len(states), 1, STATES))
        self.jacobian[:, 0, VX : YAW + 1] = columns(back.imag, back.real, -velocity.real)
        self.noise = np.full((len(states), 1, 1), tuning.SIDE_SLIP**2 / dt)


class KeepsLane:
    """A vehicle whose box is cut at the side and below shows too little to tell where it heads.

    If it drives the ego's way, it is taken to go on so.
    """

    def __init__(self, states: Array, unseen: Array, ego: Ego, dt: float) -> None:
        abreast = unseen & (np.cos(states[:, YAW] - ego.yaw) > np.cos(tuning.ABREAST))
        back = abreast / ego.heading
        self.innovation = -(velocities_of(states) * back).imag[:, None]
        self.jacobian = np.zeros((len(states), 1, STATES))
        self.jacobian[:, 0, VX:YAW] = columns(back.imag, back.real)
        self.noise = np.full((len(states), 1, 1), tuning.LANE_DRIFT**2 / dt)
