"""The camera's picture with its tubes, and the bird's-eye view beside it."""

import cv2
import numpy as np

from risk_tube_ros.drawing import palette, pen
from risk_tube_ros.drawing.birds_eye import birds_eye
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.risk import STEPS
from risk_tube_ros.sensing.frame import Frame
from risk_tube_ros.settings import VehicleSettings
from risk_tube_ros.support.arrays import Array, columns
from risk_tube_ros.tubes.result import Result, Tubes

WIDTH = 960  # pixels of the camera's part, whatever the camera
TALLEST = 720
STRIP = 6  # pixels of height for the steps


def scale_of(camera: Camera) -> float:
    return min(WIDTH / camera.width, TALLEST / camera.height)


def annotated(frame: Frame, result: Result, vehicle: VehicleSettings) -> Array:
    """A frame without an image is drawn on a blank one."""
    camera = frame.camera or Camera.from_fov(WIDTH, WIDTH // 2, None)
    scale = scale_of(camera)
    shown = camera.resized(
        *(max(round(side * scale / 2), 8) * 2 for side in (camera.width, camera.height))
    )
    if frame.image:
        picture = cv2.resize(frame.image(), (shown.width, shown.height))
    else:
        picture = np.full((shown.height, shown.width, 3), palette.GRID[::-1], np.uint8)

    if result.tubes is not None:
        _corridor(picture, result.corridor - vehicle.camera_x, shown, vehicle.vehicle_width)
        _tubes(picture, result.tubes[np.argsort(-result.tubes.gap)], scale)
    status = result.status
    pen.caption(picture, status.name, 0, 0, palette.BACKGROUND, palette.STATUSES[status])
    details = f"{result.ego_speed * 3.6:.0f} km/h  {result.status_reason}".strip()
    pen.caption(picture, details, pen.text_width(status.name), 0, palette.TEXT)
    return np.hstack([picture, birds_eye(result, shown.height, vehicle)])


def _corridor(picture: Array, line: Array, camera: Camera, width: float) -> None:
    x, y, _ = camera.project(pen.ribbon(line, width), 0.0)
    pixels = camera.to_pixels(columns(x, y, x, y))
    with pen.translucent(picture, 0.25) as layer:
        pen.polygon(layer, pixels[:, 0] + 1j * pixels[:, 1], palette.CORRIDOR)


def _tubes(picture: Array, tubes: Tubes, scale: float) -> None:
    for row, (start, end) in enumerate(zip(*tubes.interval, strict=True)):
        box = tubes.extended_box[row] * scale
        states = tubes.states[row]
        phantom = tubes.phantom[row]
        colour = palette.tube_colour(states.max(), phantom)
        pen.rectangle(picture, box, colour, 2 if end and not phantom else 1)
        if not end:
            continue
        words = f"{'hidden ' * bool(phantom)}{tubes.label[row]} {start:g}-{end:g} s"
        width = pen.text_width(words)
        left = min(max((box[0] + box[2] - width) / 2, 0), picture.shape[1] - width)
        bottom = max(box[1] - 2, 2 * pen.LINE_HEIGHT + STRIP)
        pen.caption(picture, words, left, bottom - STRIP - pen.LINE_HEIGHT, colour)
        pen.rectangle(picture, (left, bottom - STRIP, left + width, bottom), palette.BACKGROUND)
        for step, state in enumerate(states):
            x = left + step * width / STEPS
            cell = x + 1, bottom - STRIP + 1, x + width / STEPS - 1, bottom - 1
            pen.rectangle(
                picture, cell, palette.tube_colour(state, phantom) if state else palette.GRID
            )
