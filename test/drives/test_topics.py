from dataclasses import replace

import numpy as np
import pytest

from risk_tube_ros.drives.settings import DriveSettings
from risk_tube_ros.drives.topics import TopicChoice
from risk_tube_ros.sensing import compose
from risk_tube_ros.support.errors import InputError

KINDS = {  # by a word in the topic's name
    "info": "sensor_msgs/msg/CameraInfo",
    "image": "sensor_msgs/msg/Image",
    "detections": "vision_msgs/msg/Detection2DArray",
    "vel": "geometry_msgs/msg/TwistStamped",
    "imu": "sensor_msgs/msg/Imu",
    "odom": "nav_msgs/msg/Odometry",
    "points": "sensor_msgs/msg/PointCloud2",
    "tf": "tf2_msgs/msg/TFMessage",
}


def choice(topics, **settings):
    def first(topic):
        image = compose.image(0, np.zeros((1, 1, 3), np.uint8))
        head = compose.header(0, topic.split("/")[1])
        return replace(image, header=head, encoding="16UC1" if "depth" in topic else "bgr8")

    types = {t: next(KINDS[word] for word in KINDS if word in t) for t in topics.split()}
    return TopicChoice(types, first, DriveSettings(**settings), needs_images=False)


def test_two_cameras_ask_for_a_choice():
    topics = "/a/image /a/info /b/image /b/info /risk_tubes/image"
    with pytest.raises(InputError, match="/a/image, /b/image with --image-topic"):
        choice(topics)
    assert list(choice(topics, image_topic="b/image").chosen.values()) == ["/b/image", "/b/info"]


@pytest.mark.parametrize(
    ("used", "others"),
    [
        ("/detections", "/detections/extended /risk_tubes/points"),
        ("/b/detections /b/image /b/info", "/a/image /a/info"),
        (
            "/c/image_raw /c/info",
            "/c/image_raw/compressed /c/image_raw/zstd /c/image_rect /c/image_mono",
        ),
        ("/c/image_raw/compressed", "/c/image_raw/zstd"),
        (
            "/c/color/image_raw /c/color/info /c/aligned_depth/image_raw /c/aligned_depth/info",
            "/c/depth/image_rect_raw /c/depth/info /c/infra1/image_rect_raw /c/infra1/info",
        ),
        ("/detections /gps/vel /imu/data /tf /tf_static", "/cmd_vel /imu/data_raw /other/tf"),
        ("/detections /odom /points", "/vel /imu /depth/image"),
    ],
)
def test_an_ordinary_recording_asks_nothing(used, others):
    assert sorted(choice(f"{used} {others}").chosen.values()) == sorted(used.split())


def test_sensors_that_are_left_out_for_a_doubt_are_named():
    made = choice("/detections /left/points /right/points")
    assert "points" not in made.chosen
    assert "/left/points, /right/points with --points-topic" in made.notes.pop()
