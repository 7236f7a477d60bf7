"""The extended Kalman filter: its prior, predict and update, for all tracks at once."""

from typing import Protocol

import numpy as np

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.road_users import ON_WHEELS
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.tracking import tuning
from risk_tube_ros.tracking.bodies import KINDS, MOBILITY, SIZE_COVARIANCES, SIZES, tilt_variance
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


class MeasurementModel(Protocol):
    """A measurement of N tracks with M values each, linearised at their predicted states."""

    innovation: Array  # (N, M)
    jacobian: Array  # (N, M, STATES)
    noise: Array  # (N, M, M)


def first_covariances(states: Array, bodies: Array, ego: Ego, pitch_variance: float) -> Array:
    """The prior of new tracks, before the update with their first box."""
    distance, kinds = np.abs(centres_of(states) - ego.position), KINDS[bodies]
    wheels = ON_WHEELS[kinds]
    along = tuning.FIRST_SPEED[kinds] * MOBILITY[bodies] + 0.4 * abs(ego.speed) * wheels
    covariances = np.zeros((len(states), STATES, STATES))
    covariances[:, X, X] = covariances[:, Y, Y] = (0.25 * distance) ** 2
    covariances[:, VX : VY + 1, VX : VY + 1] = _ellipses(
        states[:, YAW], along**2, np.where(wheels, 0.3 * tuning.FIRST_SPEED[kinds], along) ** 2
    )
    covariances[:, YAW, YAW] = tuning.FIRST_YAW**2 * wheels
    covariances[:, SIZE, SIZE] = SIZE_COVARIANCES[bodies]
    covariances[:, TILT, TILT] = tilt_variance(distance) + pitch_variance
    return covariances


def predict(
    states: Array, covariances: Array, bodies: Array, dt: float, ego: Ego, ego_noise: float
) -> tuple[Array, Array]:
    """Move the tracks on at constant velocity."""
    transition = np.eye(STATES)
    transition[X, VX] = transition[Y, VY] = dt
    transition[TILT, TILT] = kept = np.exp(-dt / tuning.TILT_MEMORY)
    states, covariances = states @ transition.T, transition @ covariances @ transition.T

    wheels = ON_WHEELS[kinds := KINDS[bodies]]
    distance = np.abs(centres_of(states) - ego.position)
    moving = np.minimum(np.abs(velocities_of(states)) / (0.4 * tuning.FIRST_SPEED[kinds]), 1)
    along = (
        tuning.AGILITY[kinds] * MOBILITY[bodies] * (tuning.AT_REST + (1 - tuning.AT_REST) * moving)
    )
    across = along * np.where(wheels, tuning.ACROSS, 1)
    noise = _ellipses(states[:, YAW], along + ego_noise, across + ego_noise)
    integral = np.array([[dt**3 / 3, dt**2 / 2], [dt**2 / 2, dt]])
    covariances[:, :4, :4] += (integral[:, None, :, None] * noise[:, None, :, None]).reshape(
        -1, 4, 4
    )
    covariances[:, YAW, YAW] += tuning.TURNING * dt * wheels * (tuning.AT_REST + moving + ego_noise)
    covariances[:, SIZE, SIZE] += tuning.RESHAPING * dt * SIZE_COVARIANCES[bodies]
    covariances[:, TILT, TILT] += (1 - kept**2) * tilt_variance(distance)
    return states, covariances


def update(
    states: Array, covariances: Array, bodies: Array, *models: MeasurementModel
) -> tuple[Array, Array]:
    """One update with all the models' measurements, whose noises are independent."""
    innovation = np.concatenate([model.innovation for model in models], axis=1)[..., None]
    jacobian = np.concatenate([model.jacobian for model in models], axis=1)
    cross = jacobian @ covariances
    innovation_covariance, start = cross @ jacobian.transpose(0, 2, 1), 0
    for model in models:
        own = slice(start, start := start + model.noise.shape[1])
        innovation_covariance[:, own, own] += model.noise

    information = np.linalg.inv(innovation_covariance)
    normalised = innovation.transpose(0, 2, 1) @ information @ innovation
    gain = (
        cross.transpose(0, 2, 1) @ information / np.sqrt(np.maximum(normalised / tuning.OUTLIER, 1))
    )
    states = states + (gain @ innovation)[..., 0]
    states[:, SIZE] = np.maximum(states[:, SIZE], 0.25 * SIZES[bodies])
    covariances = covariances - gain @ cross
    return states, (covariances + covariances.transpose(0, 2, 1)) / 2


def rebased(states: Array, covariances: Array, old: Ego, new: Ego) -> tuple[Array, Array]:
    """The states that keep, relative to the ego `new`, what they were relative to `old`."""
    turn, rotation = new.heading / old.heading, np.eye(STATES)
    rotation[:2, :2] = rotation[2:4, 2:4] = [[turn.real, -turn.imag], [turn.imag, turn.real]]
    shift, gained = new.position - old.position * turn, (new.speed - old.speed) * new.heading
    states = states @ rotation.T
    states[:, :LENGTH] += [shift.real, shift.imag, gained.real, gained.imag, new.yaw - old.yaw]
    return states, rotation @ covariances @ rotation.T


def with_growth_of(
    old: Array, old_covariances: Array, states: Array, covariances: Array, kinds: Array, ego: Ego
) -> tuple[Array, Array]:
    """New beliefs, given the velocities at which their boxes move as those of `old` did.

    Along the line of sight, that counts only as far as the old velocity had been measured.
    """
    scale = np.abs((centres_of(states) - ego.position) / (centres_of(old) - ego.position))
    own = ego.speed * ego.heading
    velocities_of(states)[:] = own + scale * (velocities_of(old) - own)
    line = centres_of(states) - ego.position
    ray = columns(line.real, line.imag) / np.abs(line)[:, None]
    radial = np.einsum("ni,nij,nj->n", ray, old_covariances[:, 2:4, 2:4], ray)
    unknown = np.minimum(radial / tuning.FIRST_SPEED[kinds] ** 2, 1)[:, None, None]
    unknown = unknown * ray[:, :, None] * ray[:, None]
    states[:, 2:4] -= (unknown @ states[:, 2:4, None])[..., 0]
    # The velocity's error is now that of the scale, which it shares with the position.
    rate = (velocities_of(states) - own) / np.abs(line) ** 2
    transition = np.eye(STATES)[None].repeat(len(states), 0)
    transition[:, 2:4, :2] = (
        columns(rate.real, rate.imag)[..., None] * columns(line.real, line.imag)[:, None]
    )
    covariances[:, 2:4, 2:4] = unknown @ covariances[:, 2:4, 2:4] @ unknown
    covariances[:, 2:4, 2:4] += old_covariances[:, 2:4, 2:4] * scale[:, None, None] ** 2
    return states, transition @ covariances @ transition.transpose(0, 2, 1)


def _ellipses(yaw: Array, along: Array, across: Array) -> Array:
    """(N, 2, 2) covariances with these variances along and across `yaw`."""
    mean, skew = (along + across) / 2, (along - across) / 2 * np.exp(2j * yaw)
    return np.array([[mean + skew.real, skew.imag], [skew.imag, mean - skew.real]]).T
