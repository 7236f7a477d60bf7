from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rig import OPTICAL, Rig, seen, through
from scenes import Body

from risk_tube_ros.health.status import Status
from risk_tube_ros.sensing import compose
from risk_tube_ros.sensing.convert import stamp_of
from risk_tube_ros.sensing.scans import cloud_points
from risk_tube_ros.support.errors import InputError

# Sizes that mislead the camera by a seventh, on a road that rises as if to agree with it.
CAR = Body("car", 28, size=(4.0, 1.45, 1.33))
WALKER = Body("person", 22 - 4j, 1.5j, size=(0.5, 0.5, 1.5))
RIG = Rig((CAR,), ranging="points", slope=0.008)
POLES = tuple(Body("pole", x + 0.3j, size=(0.25, 0.25, 4)) for x in (18, 24))
WALL = Body("wall", 33, size=(1, 30, 5))


def errors(make_pipeline, rig, frames=None, **settings):
    """Of the first body's position, in each frame."""
    results, _ = through(make_pipeline(publish_all=True, **settings), frames or rig.drive(1.5))
    assert {each.status for each in results} == {Status.OK}
    return np.abs(
        [seen(r).position[0] - rig.truth(t / 10, rig.bodies[0]) for t, r in enumerate(results)]
    )


def test_the_camera_alone_is_misled(make_pipeline):
    assert errors(make_pipeline, RIG, use_range=False).min() > 2


@pytest.mark.parametrize(
    "change",
    [
        {},
        {"ranging": "depth"},
        {"clutter": POLES},
        {"clutter": (WALL,)},
        {"clutter": (Body("fence", 20, size=(0.1, 9, 0.8)),)},
        {"slope": 0.025},
        {"late": 0.2, "speed": 10, "yaw_rate": 0.1},
        {"late": 0.15, "bodies": (CAR._replace(start=40, velocity=-8),)},
        {"bodies": (WALKER,), "clutter": (WALL._replace(start=24.5),)},
        {"bodies": (CAR, WALKER), "clutter": (WALL,)},
        {"angles": (15, 5, 185)},
    ],
)
def test_a_range_corrects_it_whatever_else_is_in_the_box(make_pipeline, change):
    assert errors(make_pipeline, replace(RIG, **change))[8:].max() < 0.6


@pytest.mark.parametrize("clutter", [(), POLES, (WALL,), (WALL._replace(start=60),)])
@pytest.mark.parametrize("slope", [0, 0.02])
def test_a_car_that_gives_no_points_takes_none_of_its_surroundings(make_pipeline, clutter, slope):
    rig = replace(RIG, dark=(CAR,), clutter=clutter, slope=slope)
    assert (errors(make_pipeline, rig) == errors(make_pipeline, rig, use_range=False)).all()


def test_the_gap_stays_a_lower_bound_and_the_camera_carries_on_without_the_sensor(make_pipeline):
    frames = RIG.drive(3)
    for messages in frames[15:]:
        del messages["points"]
    results, _ = through(make_pipeline(publish_all=True), frames)
    slack = [CAR.start - 2 - 2.5 - tick / 2 - seen(r).gap[0] for tick, r in enumerate(results)]
    assert min(slack[:15]) > 0 and max(slack[5:15]) < 3
    assert (results[-1].status, seen(results[-1]).track_id.tolist()) == (Status.OK, [1])
    assert errors(make_pipeline, RIG, frames).max() < 1.5


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"header": compose.header(0, "lidar")}, "s from the images"),
        ({"header": compose.header(10**12, "other")}, "no TF connects their frame 'other'"),
        ({"fields": []}, "no fields x, y and z"),
        ({"width": 10**5}, "less data"),
        ({"width": 10**7}, "limit"),
    ],
)
def test_scans_that_cannot_be_used_are_named(make_pipeline, change, words):
    frames = RIG.drive(0.1)
    frames[0]["points"] = replace(frames[0]["points"], **change)
    results, assembler = through(make_pipeline(), frames)
    assert results[0].status is Status.OK
    assert words in list(assembler.findings())[-1].text


@given(st.integers(0, 3), st.integers(0, 4), st.integers(0, 5), st.booleans(), st.booleans())
def test_any_layout_of_a_cloud_gives_its_points(height, width, padding, big, double):
    number = "<>"[big] + ("f8" if double else "f4")
    record = np.dtype([("ring", "u2"), *((name, number) for name in "zxy")])
    table = np.zeros((height, width), record)
    points = np.random.default_rng(0).integers(-99, 99, (3, height, width))
    table["x"], table["y"], table["z"] = points
    rows = np.pad(
        table.view(np.uint8).reshape(height, width * record.itemsize), [(0, 0), (0, padding)]
    )
    fields = [
        compose.make("sensor_msgs/PointField", n, record.fields[n][1], 7 + double, 1) for n in "xyz"
    ]
    layout = height, width, fields, big, record.itemsize, rows.shape[1], rows.ravel(), True
    message = compose.make("sensor_msgs/PointCloud2", compose.header(0, ""), *layout)
    assert (cloud_points(message) == points.reshape(3, -1)).all()
    if points.size:
        with pytest.raises(InputError):
            cloud_points(replace(message, data=message.data[: -padding - 1]))


@pytest.mark.parametrize("with_info", [True, False])
def test_depth_from_beside_the_camera_needs_its_own_camera_info(make_pipeline, with_info):
    frames, beside = RIG.drive(1), replace(RIG, place=(1.0, 0.8, 1.6))
    link = compose.transforms(0, ("base_link", "stereo", beside.place, OPTICAL))
    frames[0]["tf_static"].transforms += link.transforms
    for tick, messages in enumerate(frames):
        head = compose.header(stamp_of(messages.pop("points")), "stereo")
        messages["depth"] = replace(beside.depth(tick / 10, 0), header=head)
        if with_info:
            messages["depth_info"] = messages["camera_info"]
    assert (errors(make_pipeline, RIG, frames)[-1] < 0.6) == with_info


def test_an_empty_scan_changes_nothing(make_pipeline):
    frames = RIG.drive(0.3)
    for messages in frames:
        messages["points"] = compose.cloud(stamp_of(messages["points"]), np.zeros((0, 3)), "lidar")
    assert (
        errors(make_pipeline, RIG, frames) == errors(make_pipeline, RIG, frames, use_range=False)
    ).all()
