"""The camera's rotation and direction of travel between two pictures, from the scenery's flow.

Once the rotation is taken out, all that stands moves along lines through the epipole, whatever its
distance. Both are fitted to that by iteratively reweighted least squares.
"""

from typing import NamedTuple

import cv2
import numpy as np

from risk_tube_ros.ego import tuning
from risk_tube_ros.support.arrays import Array


class Epipolar(NamedTuple):
    rotation: Array  # rad about the camera's right, down and forward axes
    epipole: complex  # the ray along which it has moved, in the old picture
    rotation_sd: float  # rad, about the vertical
    epipole_sd: float  # rad, likewise
    expansion: float  # the way travelled over the depth of the nearer scenery; 0 at a standstill


def rotated(rays: Array, rotation: Array) -> Array:
    (a, b, c), (d, e, f), (g, h, i) = cv2.Rodrigues(rotation)[0].tolist()
    x, y = rays.real, rays.imag
    return (complex(a, d) * x + complex(b, e) * y + complex(c, f)) / (g * x + h * y + i)


def fit_epipolar(
    old: Array, new: Array, pixel: float, rotation: Array, ahead: complex
) -> Epipolar | None:
    """None unless enough of the flow agrees. `rotation` and `ahead` are first guesses, and `pixel`
    is a pixel's size as a ray."""
    # A clock in the picture, its border and the bonnet would say that the camera does not turn.
    moved = np.abs(new - old) > tuning.STILL_FLOW * pixel
    if moved.sum() > max(tuning.MOVED_SHARE * len(old), tuning.FEWEST_POINTS):
        old, new = old[moved], new[moved]
    if len(old) < tuning.FEWEST_POINTS:
        return None
    prior = np.diag([1e-2] * 3 + [tuning.EPIPOLE_SPREAD**-2] * 2)
    by_rotation = np.column_stack([-1j - old * old.imag, 1 + old * old.real, 1j * old])
    epipole = ahead
    for tolerance in tuning.FLOW_TOLERANCES * pixel:
        shift, outward = rotated(new, rotation) - old, old - epipole
        across = outward.conj() / np.hypot(np.abs(outward), np.abs(shift) + pixel)
        errors, lever = (shift * across).imag, shift * np.abs(across / (outward + 1e-9))
        jacobian = np.column_stack([(by_rotation * across[:, None]).imag, -lever.imag, lever.real])
        weighted = jacobian.T * (tolerance / (tolerance**2 + errors**2)) ** 2
        information = weighted @ jacobian + prior
        stray = [0, 0, 0, (epipole - ahead).real, (epipole - ahead).imag]
        step = np.linalg.solve(information, weighted @ errors + prior @ stray)
        rotation, epipole = rotation - step[:3], epipole - complex(*step[3:])
    agree = np.abs(errors) < 2 * tolerance
    if agree.sum() < max(tuning.FEWEST_POINTS, tuning.AGREEING_SHARE * len(old)):
        return None
    spreads = np.sqrt(np.linalg.inv(information).diagonal())
    growth = ((shift * across).real - tolerance) / (np.abs(outward) + 10 * pixel)
    expansion = max(np.sort(growth[agree])[-round(tuning.MOVED_SHARE * agree.sum())], 0)
    return Epipolar(rotation, epipole, spreads[1], spreads[3:].max(), expansion)
