"""The camera's picture with its tubes, the bird's-eye view beside it, and a footer."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from risk_tube_ros.drawing import palette, pen
from risk_tube_ros.drawing.footer import footer
from risk_tube_ros.drawing.labels import draw_tubes
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import outlines
from risk_tube_ros.geometry.risk import State
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.settings import VehicleSettings
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.support.errors import InputError
from risk_tube_ros.support.pictures import scaled
from risk_tube_ros.tubes.result import Result, Tubes

WIDTH = 960  # pixels of the camera's part, whatever the camera
TALLEST = 720
AHEAD, BEHIND = 45.0, 4.0  # m
ASPECT = 0.55
EGO_LENGTH = 4.5
CIRCLE = np.exp(1j * np.linspace(0, 2 * np.pi, 24, endpoint=False))


def scale_of(camera: Camera) -> float:
    return min(WIDTH / camera.width, TALLEST / camera.height)


def annotated(frame: Frame, result: Result, vehicle: VehicleSettings) -> Array:
    """A frame without an image that can be decoded is drawn on a blank one."""
    camera = frame.camera or Camera.from_fov(WIDTH, WIDTH // 2, None)
    if found := result.mounting:
        camera = replace(camera, above_ground=found.above_ground, yaw=found.yaw, pitch=found.pitch)
    scale = scale_of(camera)
    sides = (max(round(side * scale / 2), 8) * 2 for side in (camera.width, camera.height))
    shown = camera.resized(*sides)
    picture = np.full((shown.height, shown.width, 3), palette.GRID[::-1], np.uint8)
    if frame.image:
        with suppress(InputError):
            picture = scaled(frame.image(), shown.width, shown.height)

    if result.tubes is not None:
        _corridor(picture, result.corridor - result.camera_x, shown, vehicle.vehicle_width)
        draw_tubes(picture, result.tubes, scale)
    views = np.hstack([picture, birds_eye(result, shown.height, vehicle)])
    return np.vstack([views, footer(result, views.shape[1])])


def _corridor(picture: Array, line: Array, camera: Camera, width: float) -> None:
    x, y, _ = camera.project(pen.ribbon(line, width), 0.0)
    pixels = camera.to_pixels(columns(x, y, x, y))
    with pen.translucent(picture, 0.25) as layer:
        pen.polygon(layer, pixels[:, 0] + 1j * pixels[:, 1], palette.CORRIDOR)


def birds_eye(result: Result, height: int, vehicle: VehicleSettings) -> Array:
    width, scale = round(height * ASPECT / 2) * 2, height / (AHEAD + BEHIND)
    picture = np.full((height, width, 3), palette.BACKGROUND[::-1], np.uint8)

    def place(ground: Array) -> Array:
        return complex(width / 2, AHEAD * scale) - 1j * scale * (ground - result.camera_x).conj()

    for metres in range(10, int(AHEAD), 10):
        y = (AHEAD - metres) * scale
        pen.rectangle(picture, (0, y, width, y), palette.GRID)
        pen.caption(picture, f"{metres} m", 0, y + 1, palette.STATES[0])
    if (tubes := result.tubes) is None:
        return picture

    with pen.translucent(picture, 0.4) as layer:
        corridor = pen.ribbon(result.corridor, vehicle.vehicle_width + 1)
        pen.polygon(layer, place(corridor), palette.CORRIDOR)
        for row, step in np.argwhere(tubes.states == State.RISK):
            pen.polygon(layer, place(_region(tubes[row], step)), palette.STATES[State.RISK])
    # Doubtful regions can be as large as the panel, so only the line through them is drawn.
    for row in np.flatnonzero(tubes.states.any(1)):
        colour = palette.tube_colour(tubes.states[row].max(), tubes.phantom[row])
        flagged = tubes.states[row] > State.CLEAR
        way = np.append(tubes.position[row], tubes.region_centres[row, flagged])
        pen.polygon(picture, place(np.append(way, way[::-1])), colour, 1)
    footprints = outlines(tubes.position, tubes.yaw, tubes.size[:, 0], tubes.size[:, 1])
    for footprint, states, phantom in zip(footprints, tubes.states, tubes.phantom, strict=True):
        pen.polygon(picture, place(footprint), palette.tube_colour(states.max(), phantom))
    bumper = result.camera_x + vehicle.camera_to_bumper
    ego = pen.ribbon(bumper - np.array([EGO_LENGTH, 0j]), vehicle.vehicle_width)
    pen.polygon(picture, place(ego), palette.TEXT)
    return picture


def _region(tube: Tubes, step: int) -> Array:
    along, across = tube.region_radii[step]
    ellipse = along * CIRCLE.real + 1j * across * CIRCLE.imag
    return tube.region_centres[step] + ellipse * np.exp(1j * tube.region_yaw)
