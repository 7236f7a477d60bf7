"""The tubes on the ground, from above."""

import numpy as np

from risk_tube_ros.drawing import palette, pen
from risk_tube_ros.geometry.ground import outlines
from risk_tube_ros.geometry.risk import State
from risk_tube_ros.settings import VehicleSettings
from risk_tube_ros.support.arrays import Array
from risk_tube_ros.tubes.result import Result, Tubes

AHEAD, BEHIND = 45.0, 4.0  # m
ASPECT = 0.55
EGO_LENGTH = 4.5
CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 24, endpoint=False))


def birds_eye(result: Result, height: int, vehicle: VehicleSettings) -> Array:
    width, scale = round(height * ASPECT / 2) * 2, height / (AHEAD + BEHIND)
    picture = np.full((height, width, 3), palette.BACKGROUND[::-1], np.uint8)

    def place(ground: Array) -> Array:
        return complex(width / 2, AHEAD * scale) - 1j * scale * (ground - vehicle.camera_x).conj()

    for metres in range(10, int(AHEAD), 10):
        y = (AHEAD - metres) * scale
        pen.rectangle(picture, (0, y, width, y), palette.GRID)
        pen.caption(picture, f"{metres} m", 0, y + 1, palette.STATES[0])
    if (tubes := result.tubes) is None:
        return picture

    with pen.translucent(picture, 0.4) as layer:
        pen.polygon(
            layer, place(pen.ribbon(result.corridor, vehicle.vehicle_width + 1)), palette.CORRIDOR
        )
        for row, step in np.argwhere(tubes.states == State.RISK):
            pen.polygon(layer, place(_region(tubes[row], step)), palette.STATES[State.RISK])
    # Doubtful regions can be as large as the panel, so only the line through them is drawn.
    for row in np.flatnonzero(tubes.states.any(1)):
        colour = palette.tube_colour(tubes.states[row].max(), tubes.phantom[row])
        way = np.append(
            tubes.position[row], tubes.region_centres[row, tubes.states[row] > State.CLEAR]
        )
        pen.polygon(picture, place(np.append(way, way[::-1])), colour, 1)
    footprints = outlines(tubes.position, tubes.yaw, tubes.size[:, 0], tubes.size[:, 1])
    for footprint, states, phantom in zip(footprints, tubes.states, tubes.phantom, strict=True):
        pen.polygon(picture, place(footprint), palette.tube_colour(states.max(), phantom))
    ego = pen.ribbon(
        vehicle.camera_x + vehicle.camera_to_bumper - np.array([EGO_LENGTH, 0j]),
        vehicle.vehicle_width,
    )
    pen.polygon(picture, place(ego), palette.TEXT)
    return picture


def _region(tube: Tubes, step: int) -> Array:
    along, across = tube.region_radii[step]
    ellipse = along * CIRCLE.real + 1j * across * CIRCLE.imag
    return tube.region_centres[step] + ellipse * np.exp(1j * tube.region_yaw)
