from dataclasses import replace

import numpy as np
import pytest
from rig import Rig, seen, through, turn
from scenes import Body

from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.health.status import Reason, Status
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.frame import NANO, Plan
from risk_tube_ros.sensing.vehicle import Vehicle
from risk_tube_ros.settings import InputSettings

RIG = Rig((Body("car", 30 + 5j),), speed=8, yaw_rate=0.1)
SOURCES = [("odom",), ("twist",), ("twist", "imu"), ("tf",), ("tf", "twist")]


@pytest.mark.parametrize("motion", SOURCES)
def test_each_source_of_motion_gives_the_same_tubes(make_pipeline, motion):
    results, _ = through(make_pipeline(publish_all=True), replace(RIG, motion=motion).drive())
    record, car = results[-1].record(), seen(results[-1])[0]
    assert {each.status for each in results[1:]} == {Status.OK}
    assert (record["ego_speed"], record["ego_yaw_rate"]) == (8, 0.1)
    assert abs(car.position - RIG.truth(1.9, RIG.bodies[0])) < 0.3 and abs(car.velocity) < 0.3


def test_a_first_pose_of_tf_is_no_standstill(make_pipeline):
    frames = replace(RIG, motion=("tf",), bodies=()).drive(2)
    results = through(make_pipeline(), frames[:2] + frames[17:])[0]
    assert [each.reasons for each in results[:3]] == [Reason.NO_ODOMETRY, 0, Reason.NO_ODOMETRY]
    assert [each.ego_speed for each in results[3:]] == pytest.approx([8, 8], abs=0.01)


@pytest.mark.parametrize("lost", ["twist", "imu"])
def test_a_twist_or_its_imu_that_stops_is_no_odometry(make_pipeline, lost):
    frames = replace(RIG, motion=("twist", "imu")).drive()
    for messages in frames[10:]:
        del messages[lost]
    assert through(make_pipeline(), frames)[0][-1].reasons == Reason.NO_ODOMETRY


def test_a_gyros_bias_is_learnt_at_a_standstill_and_its_axes_from_tf():
    vehicle = Vehicle(InputSettings())
    vehicle.add_static_transforms(
        compose.transforms(0, ("base_link", "imu", (0, 0, 1), turn(0, 0, 90)))
    )
    for tick in range(750):
        stamp, moving = tick * NANO // 50, tick >= 700
        vehicle.add_twist(compose.twist(stamp, Ego(speed=5.0 * moving), "base_link"))
        vehicle.add_imu(compose.imu(stamp, 0.02 + 0.3 * moving, "imu", up=(0, 1, 0)))
    assert vehicle.at(stamp).yaw_rate == pytest.approx(0.3, abs=1e-3)


@pytest.mark.parametrize("yaw", [0.6, 1.5, 3.1, -2.0])
@pytest.mark.parametrize("in_world", [True, False])
@pytest.mark.parametrize("speed", [10, -3])
def test_odometry_has_the_speed_of_its_poses_whichever_frame_its_twist_is_in(yaw, in_world, speed):
    vehicle, velocity = Vehicle(InputSettings()), speed * np.exp(1j * yaw)
    for tick in range(3):
        message = compose.odometry(tick * NANO // 10, Ego(velocity * tick / 10, yaw, speed), "car")
        if in_world:
            message.twist.twist.linear.x, message.twist.twist.linear.y = (
                velocity.real,
                velocity.imag,
            )
        vehicle.odometry.add(message)
    assert vehicle.at(NANO // 5).speed == pytest.approx(speed)
    assert vehicle.odometry.world_twist == in_world


def test_a_twist_in_the_worlds_frame_gives_its_speed():
    vehicle, message = Vehicle(InputSettings()), compose.twist(0, Ego(speed=3), "odom")
    message.twist.linear.y = -4
    vehicle.add_twist(message)
    assert (vehicle.at(0).speed, vehicle.frame_id) == (5, "base_link")


@pytest.mark.parametrize(
    ("world", "base", "settings", "speed"),
    [
        ("map", "hero", {}, 2),
        ("r1/odom", "r1/base_link", {}, 2),
        ("site", "base_link", {"odom_frame": "site"}, 2),
        ("base_footprint", "base_link", {}, None),  # a suspension, not the vehicle's motion
    ],
)
def test_the_frames_of_tf_are_found_by_their_names(world, base, settings, speed):
    vehicle = Vehicle(InputSettings(**settings))
    vehicle.camera_frame = "camera"
    for tick in range(5):
        links = (world, base, (0.2 * tick, 0, 0), turn()), (base, "camera", (1, 0, 1), turn())
        vehicle.add_transforms(compose.transforms(tick * NANO // 10, *links))
    ego = vehicle.at(4 * NANO // 10)
    assert (vehicle.frame_id, ego and round(ego.speed, 3)) == (base, speed)


def planned(make_pipeline, motion, frame, points, *links):
    """The last result of a drive with a route that is sent once."""
    frames = Rig(motion=motion).drive(1)
    stamp = frames[0]["camera_info"].header.stamp.sec * NANO
    plan = replace(compose.path(stamp, Plan(points, None)), header=compose.header(stamp, frame))
    frames[0]["tf_static"].transforms += compose.transforms(0, *links).transforms
    frames[0] = {"plan": plan} | frames[0]
    return through(make_pipeline(), frames)[0][-1]


ROUTE = np.append(np.arange(9), 8 + np.arange(1, 30) * np.exp(0.4j))
SITE = (
    ROUTE + 2j
) * 1j + 100  # the same in a frame in which the drive starts at (98, 0), northward


@pytest.mark.parametrize(
    ("motion", "frame", "points", "link"),
    [
        (("odom",), "map", ROUTE, ("a", "b", (0, 0, 0), turn())),
        (("twist",), "base_link", ROUTE, ("a", "b", (0, 0, 0), turn())),
        (("odom",), "lidar", (ROUTE - 0.5) / 1j, ("a", "b", (0, 0, 0), turn())),
        (("odom",), "site", SITE, ("site", "map", (98, 0, 0), turn(90))),
        (("odom", "tf"), "site", SITE, ("site", "odom", (98, 0, 0), turn(90))),
        (("tf",), "map", SITE, ("map", "odom", (98, 0, 0), turn(90))),
    ],
)
def test_a_plan_in_any_connected_frame_is_followed(make_pipeline, motion, frame, points, link):
    result = planned(make_pipeline, motion, frame, points, link)
    assert result.plan == "followed"
    assert result.corridor[-1] + 4.5 == pytest.approx(8 + 7.5 * np.exp(0.4j), abs=0.3)


@pytest.mark.parametrize(
    ("frame", "points", "words"),
    [
        ("site", ROUTE, "no recent TF connects its frame 'site'"),
        ("map", ROUTE + 9j, "not on it"),
        ("map", ROUTE[:1], "only one pose"),
    ],
)
def test_a_plan_that_cannot_be_used_says_why(make_pipeline, frame, points, words):
    assert words in planned(make_pipeline, ("odom",), frame, points).plan
