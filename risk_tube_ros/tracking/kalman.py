"""How road users move: the Kalman filter's prior, its prediction and its correction."""

import numpy as np

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.road_users import ON_WHEELS, SIZE_COVARIANCE, USUAL_SIZE
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tracking.box_model import tilt_variance
from risk_tube_ros.tracking.tracks import (
    LENGTH,
    SIZE,
    STATES,
    TILT,
    VX,
    VY,
    YAW,
    X,
    Y,
    centres_of,
    velocities_of,
)

# By Kind: person, bicycle, motorcycle, car, truck, bus, unknown.
FIRST_SPEED = np.array([3.0, 4.5, 8.0, 8.0, 8.0, 8.0, 1.0])  # m/s, one standard deviation
AGILITY = np.array([0.25, 0.6, 2.0, 2.0, 1.5, 1.5, 0.3])  # m^2/s^3 while moving
AT_REST = 0.15  # the share of that agility which a standing object keeps
ACROSS = 0.4  # the share of it that wheels allow sideways
BLIND_AGILITY = 2.0  # m^2/s^3 more, if the ego's own motion is unknown
FIRST_YAW = 0.2  # rad
TURNING = 0.02  # rad^2/s
RESHAPING = 0.04  # of the size's variance, per s
SIZE_MEMORY = 10.0  # s
TILT_MEMORY = 3.0  # s
SIDE_SLIP = 0.4  # m/s over one second
SURPRISE = 1.5  # squared Mahalanobis distance beyond which a box counts for less


def first_covariances(states: Array, kinds: Array, ego: Ego, pitch_variance: float) -> Array:
    """What is known of new bodies before their first box is weighed."""
    distance = np.abs(centres_of(states) - ego.position)
    wheels = ON_WHEELS[kinds]
    along = FIRST_SPEED[kinds] + 0.4 * abs(ego.speed) * wheels
    covariances = np.zeros((len(states), STATES, STATES))
    covariances[:, X, X] = covariances[:, Y, Y] = (0.25 * distance) ** 2
    covariances[:, VX : VY + 1, VX : VY + 1] = _ellipses(
        states[:, YAW], along**2, np.where(wheels, 0.3 * FIRST_SPEED[kinds], along) ** 2
    )
    covariances[:, YAW, YAW] = FIRST_YAW**2 * wheels
    covariances[:, SIZE, SIZE] = SIZE_COVARIANCE[kinds]
    covariances[:, TILT, TILT] = tilt_variance(distance) + pitch_variance
    return covariances


def predict(
    states: Array, covariances: Array, kinds: Array, dt: float, ego: Ego, has_odometry: bool
) -> tuple[Array, Array]:
    """Move the tracks on at constant velocity."""
    transition = np.eye(STATES)
    transition[X, VX] = transition[Y, VY] = dt
    transition[TILT, TILT] = kept = np.exp(-dt / TILT_MEMORY)
    states, covariances = states @ transition.T, transition @ covariances @ transition.T

    wheels = ON_WHEELS[kinds]
    distance = np.abs(centres_of(states) - ego.position)
    moving = np.minimum(np.abs(velocities_of(states)) / (0.4 * FIRST_SPEED[kinds]), 1)
    along = AGILITY[kinds] * (AT_REST + (1 - AT_REST) * moving)
    blind = 0.0 if has_odometry else BLIND_AGILITY
    push = _ellipses(states[:, YAW], along + blind, along * np.where(wheels, ACROSS, 1) + blind)
    spread = np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
    covariances[:, :4, :4] += (spread[:, None, :, None] * push[:, None, :, None]).reshape(-1, 4, 4)
    covariances[:, YAW, YAW] += TURNING * dt * wheels * (AT_REST + moving + blind)
    covariances[:, SIZE, SIZE] += RESHAPING * dt * SIZE_COVARIANCE[kinds]
    covariances[:, TILT, TILT] += (1 - kept**2) * tilt_variance(distance)
    return states, covariances


def correct(
    states: Array,
    covariances: Array,
    kinds: Array,
    boxes: tuple[Array, Array, Array],
    dt: float,
    has_odometry: bool,
) -> tuple[Array, Array]:
    """Weigh in each track's box: its (N, 4) error, (N, 4, STATES) Jacobian and (N, 4, 4) noise.

    Two beliefs are weighed in with it, in proportion to the `dt` since the last frame. Sizes
    stay near the usual: one camera cannot see scale, which would drift. And wheels roll forward,
    which ties a vehicle's yaw to its velocity, if that is known over the ground.
    """
    count = len(states)
    error, jacobian = np.zeros((count, 8, 1)), np.zeros((count, 8, STATES))
    noise = np.zeros((count, 8, 8))
    error[:, :4, 0], jacobian[:, :4], noise[:, :4, :4] = boxes
    dt = max(dt, 1e-6)

    error[:, 4:7, 0], jacobian[:, 4:7, SIZE] = USUAL_SIZE[kinds] - states[:, SIZE], np.eye(3)
    noise[:, 4:7, 4:7] = SIZE_COVARIANCE[kinds] * (SIZE_MEMORY / dt)

    back = np.exp(-1j * states[:, YAW]) * (ON_WHEELS[kinds] & has_odometry)
    rolling = velocities_of(states) * back
    error[:, 7, 0], noise[:, 7, 7] = -rolling.imag, SIDE_SLIP**2 / dt
    jacobian[:, 7, VX] = back.imag
    jacobian[:, 7, VY] = back.real
    jacobian[:, 7, YAW] = -rolling.real

    cross = jacobian @ covariances
    trust = np.linalg.inv(cross @ jacobian.transpose(0, 2, 1) + noise)
    surprise = error.transpose(0, 2, 1) @ trust @ error
    gain = cross.transpose(0, 2, 1) @ trust / np.sqrt(np.maximum(surprise / SURPRISE, 1))
    states = states + (gain @ error)[..., 0]
    states[:, LENGTH:TILT] = np.maximum(states[:, SIZE], 0.25 * USUAL_SIZE[kinds])
    covariances = covariances - gain @ cross
    return states, (covariances + covariances.transpose(0, 2, 1)) / 2


def rebased(states: Array, covariances: Array, old: Ego, new: Ego) -> tuple[Array, Array]:
    """Stand, and move, toward the ego `new` as they did toward `old`."""
    turn, rotation = new.heading / old.heading, np.eye(STATES)
    rotation[:2, :2] = rotation[2:4, 2:4] = [[turn.real, -turn.imag], [turn.imag, turn.real]]
    shift, gained = new.position - old.position * turn, (new.speed - old.speed) * new.heading
    states = states @ rotation.T
    states[:, :LENGTH] += [shift.real, shift.imag, gained.real, gained.imag, new.yaw - old.yaw]
    return states, rotation @ covariances @ rotation.T


def _ellipses(yaw: Array, along: Array, across: Array) -> Array:
    """(N, 2, 2) covariances with these variances along and across `yaw`."""
    mean, skew = (along + across) / 2, (along - across) / 2 * np.exp(2j * yaw)
    return np.array([[mean + skew.real, skew.imag], [skew.imag, mean - skew.real]]).T
