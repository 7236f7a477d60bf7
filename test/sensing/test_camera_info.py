from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import Rig, seen, through
from scenes import CAMERA, Body

from risk_tube_ros.geometry.boxes import turned
from risk_tube_ros.geometry.camera import Camera
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.camera_info import camera_for, camera_of
from risk_tube_ros.settings import InputSettings

FISHEYE = Camera(1280, 960, 380, 380, 640, 480, (-0.01, 0.04, -0.04, 0.007), fisheye=True)
BARREL = replace(CAMERA, cx=600, distortion=(-0.1, 0.02, 0.003, -0.002, 0.0))
RIG = Rig((Body("car", 22), Body("person", 18 - 3j)))


def read(camera, **change):
    return camera_of(replace(compose.camera_info(0, camera), **change), False, None)


@pytest.mark.parametrize("camera", [FISHEYE, BARREL])
@pytest.mark.parametrize("count", [4, 5, 6, 8, 14])
def test_zeros_that_pad_the_coefficients_change_nothing(camera, count):
    assert read(camera, d=np.pad(camera.distortion[:4], (0, count - 4))) == camera


@pytest.mark.parametrize(
    "camera",
    [
        read(FISHEYE, distortion_model="double_sphere"),
        read(FISHEYE, d=np.full(5, 0.01)),
        read(CAMERA, width=2560, height=1440),  # with the matrix of a smaller image
        camera_for(CAMERA, (640, 480), InputSettings()),
    ],
)
def test_a_model_that_cannot_be_of_these_images_is_only_assumed(camera):
    assert camera.assumed


def test_images_of_another_shape_are_taken_as_cropped_unless_the_settings_say_otherwise():
    cropped = camera_for(CAMERA, (640, 480), InputSettings())
    stretched = camera_for(CAMERA, (640, 480), InputSettings(image_width=640, image_height=480))
    assert (cropped.fx, cropped.cx) == pytest.approx((CAMERA.fx * 2 / 3, 320), abs=0.5)
    assert (stretched.fx, stretched.assumed) == (CAMERA.fx / 2, False)
    assert not camera_for(CAMERA, (640, 480), InputSettings(fov=65)).assumed


@given(st.floats(-3, 3), st.floats(-3, 3))
def test_a_lens_past_180_degrees_agrees_with_opencv_and_has_a_view(x, y):
    pixel = cv2.fisheye.distortPoints(
        np.array([[[x, y]]]), FISHEYE.matrix * 1.0, np.array(FISHEYE.distortion)
    )
    assert FISHEYE.to_rays(np.tile(pixel[0], 2))[0] == pytest.approx([x, y, x, y], abs=2e-3)
    assert np.degrees(FISHEYE.fov) == pytest.approx(160)


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_an_upright_camera_has_the_same_rays_turned(quarters):
    box, upright = (
        np.array([[100.0, 50, 300, 200]]),
        replace(BARREL, roll=quarters * np.pi / 2).upright,
    )
    own = turned(box, quarters, BARREL.width, BARREL.height)
    assert upright.to_rays(own) == pytest.approx(turned(BARREL.to_rays(box), quarters, 0, 0))
    assert upright.to_source(own) == pytest.approx(box)


@pytest.mark.parametrize(
    ("fit", "scale", "shift", "fov"),
    [
        ("stretch", (0.5, 640 / 720), (0, 0), 80),
        ("letterbox", (0.5, 0.5), (0, 140), 80),
        ("pad", (0.5, 0.5), (0, 0), 80),
        ("crop", (640 / 720,) * 2, (-280 * 640 / 720, 0), 50.5),
    ],
)
def test_boxes_in_a_networks_pixels_give_the_same_tubes(make_pipeline, fit, scale, shift, fov):
    frames = RIG.drive(1)
    plain = through(make_pipeline(publish_all=True), frames)[0][-1]
    for tick, messages in enumerate(frames):
        found = RIG.boxes(tick / 10)
        found = replace(
            found, boxes=found.boxes * (scale * 2) + shift * 2, labels=np.array(["7", "15"])
        )
        messages["detections"].detections = compose.detections(0, found).detections
    pipeline = make_pipeline(publish_all=True, network_width=640, network_fit=fit, classes="voc")
    result = through(pipeline, frames)[0][-1]
    assert seen(result).label.tolist() == ["car", "person"]
    assert seen(result).box == pytest.approx(seen(plain).box)
    assert seen(result).gap == pytest.approx(seen(plain).gap, abs=0.01)
    assert np.degrees(result.field_of_view) == pytest.approx(fov, abs=0.1)
    assert result.valid_range == pytest.approx(plain.valid_range * scale[1])
