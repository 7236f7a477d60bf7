"""Pictures of a textured road between two walls, from a camera whose motion is known."""

from dataclasses import replace

import cv2
import numpy as np

from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.geometry.mounting import BODY_AXES
from risk_tube_ros.sensing.frame import NANO, Detections, Frame

CAMERA = replace(Camera.from_fov(320, 180, 80), above_ground=1.4)
GRAIN = np.random.default_rng(0).normal(size=(256, 256)).astype(np.float32)
TEXTURE = sum(cv2.GaussianBlur(GRAIN, (0, 0), size) * size * 70 for size in (1.5, 4)) + 120
WALLS = 14.0  # m to each side


def picture(ego, camera=CAMERA):
    x, y = np.meshgrid(np.arange(camera.width) + 0.5, np.arange(camera.height) + 0.5)
    rays = np.stack([(x - camera.cx) / camera.fx, (y - camera.cy) / camera.fy, x * 0 + 1], -1)
    ahead, left, up = np.moveaxis(rays @ (camera.mounting.axes @ BODY_AXES.T).T, -1, 0)
    level = (ahead + 1j * left) * ego.heading
    to_road = camera.above_ground / np.maximum(-up, 1e-6)
    to_wall = (WALLS - ego.position.imag * np.sign(level.imag)) / (np.abs(level.imag) + 1e-6)
    far = np.minimum(np.minimum(to_road, to_wall), 200)
    hit = ego.position + level * far
    on_road = to_road < to_wall
    u, v = np.where(on_road, [8 * hit.real, 16 * hit.imag], [2 * hit.real, 5 * up * far]) % 256
    grey = cv2.remap(TEXTURE, np.float32(u), np.float32(v), cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)
    grey = 120 + (grey - 120) * np.exp(-((far / np.where(on_road, 20, 60)) ** 2))
    return np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)


def filmed(speed, yaw_rate=0.0, seconds=1.5, rate=10, camera=CAMERA, change=None):
    """Frames without boxes or odometry, of a camera that is taken to be CAMERA, and the truth."""
    ego, frames = Ego(0j, 0.0, speed, yaw_rate), []
    for tick in range(round(seconds * rate)):
        image = picture(ego, camera)
        image = change(tick / rate, image) if change else image
        frames.append((Frame(tick * NANO // rate, CAMERA, Detections.of(), image=image.view), ego))
        ego = ego.after(1 / rate)
    return frames
