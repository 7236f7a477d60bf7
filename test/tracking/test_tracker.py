from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scenes import CAMERA, CROSSING, PARKED, STOPPED, Body, drive, real_tubes, run
from scipy.optimize import linear_sum_assignment

from risk_tube_ros.geometry.boxes import assign
from risk_tube_ros.geometry.ground import Ego
from risk_tube_ros.sensing.frame import Detections
from risk_tube_ros.tracking.box_model import expected_boxes


def without_boxes(frames):
    return [replace(frame, detections=Detections.of()) for frame in frames]


def test_the_jacobian_is_the_slope_of_the_projection():
    state = np.array([[18, 7, 1, 2, 0.6, 4, 1.7, 1.5, 0.01]])
    scene = Ego(2 + 1j, 0.2), replace(CAMERA, pitch=0.1, left=0.3), 0.0
    boxes, jacobian = expected_boxes(state, *scene)
    slopes = (expected_boxes(state + 1e-6 * np.eye(9), *scene)[0] - boxes).T / 1e-6
    assert slopes == pytest.approx(jacobian[0], abs=1e-5)


@pytest.mark.parametrize("rate", [2, 5, 10, 30, 60])
def test_position_and_velocity_are_found_at_any_rate(make_pipeline, rate):
    frames = drive(CROSSING, rate=rate, seconds=2.5)
    records, time = run(make_pipeline(), frames), frames[-1].stamp - frames[0].stamp
    (tube,) = records[-1]["tubes"]
    assert tube["track_id"] == 1
    assert tube["position"] == pytest.approx([32 - 8 * time, -6 + 1.5 * time], abs=0.8)
    assert tube["velocity"] == pytest.approx([0, 1.5], abs=0.6)


def test_uneven_frames_keep_one_track(make_pipeline):
    times = np.random.default_rng(0).choice([0.02, 0.05, 0.3], 20).cumsum()
    records = run(make_pipeline(publish_all=True), drive(STOPPED, times=times))
    assert {tube["track_id"] for record in records for tube in record["tubes"]} == {1}


def test_lens_distortion_is_undone(make_pipeline):
    lens = replace(CAMERA, distortion=(-0.25, 0.06, 0, 0, 0))
    plain, bent = (
        run(make_pipeline(publish_all=True), drive(PARKED, seconds=1.5, camera=each))
        for each in (CAMERA, lens)
    )
    assert abs(bent[-1]["tubes"][0]["box"][0] - plain[-1]["tubes"][0]["box"][0]) > 20
    assert bent[-1]["tubes"][0]["position"] == pytest.approx(
        plain[-1]["tubes"][0]["position"], abs=0.1
    )


def test_an_error_in_the_pitch_is_estimated_away(make_pipeline):
    frames = drive(
        Body("car", 25 + 0j, 8),
        Body("car", 40 + 3.5j, 8),
        seconds=5,
        camera=replace(CAMERA, pitch=np.radians(2)),
    )
    records = run(
        make_pipeline(publish_all=True), [replace(frame, camera=CAMERA) for frame in frames]
    )
    assert [tube["position"][0] for tube in records[-1]["tubes"]] == pytest.approx(
        [25, 40], rel=0.08
    )


def test_the_id_and_the_tube_outlast_a_missing_box(make_pipeline):
    frames = drive(STOPPED)
    frames[20:23] = without_boxes(frames[20:23])
    assert [
        [tube["track_id"] for tube in record["tubes"]]
        for record in run(make_pipeline(), frames)[15:]
    ] == [[1]] * 15


def test_an_object_that_vanishes_in_the_open_is_forgotten(make_pipeline):
    frames = drive(STOPPED)
    assert run(make_pipeline(), frames[:15] + without_boxes(frames[15:]))[-1]["tubes"] == []


def test_a_lorry_that_fills_the_view_is_not_gone_when_the_detector_loses_it(make_pipeline):
    frames = drive(Body("truck", 6 + 0j), speed=0, seconds=20)
    assert all(
        record["tubes"] for record in run(make_pipeline(), frames[:15] + without_boxes(frames[15:]))
    )


def test_somebody_who_walks_behind_a_lorry_keeps_their_tube(make_pipeline):
    lorry, walker = Body("truck", 7 - 2.9j), Body("person", 13 - 9j, 1.5j)
    seen = drive(lorry, walker, speed=1, seconds=3.5)
    hidden = drive(lorry, speed=1, seconds=3.5)
    record = run(make_pipeline(), seen[:20] + hidden[20:])[-1]
    (person,) = [tube for tube in real_tubes(record) if tube["label"] == "person"]
    assert (person["track_id"], person["occluder_id"], person["category"]) == (2, 1, "occlusion")


def test_a_jump_in_the_odometry_does_not_move_the_scene(make_pipeline):
    frames = drive(STOPPED, PARKED, seconds=2)
    jumped = [
        replace(f, ego=Ego(100 + 50j + f.ego.position * 1j, np.pi / 2, 8)) for f in frames[10:]
    ]
    expected, got = (
        run(make_pipeline(publish_all=True), each)[-1]["tubes"]
        for each in (frames, frames[:10] + jumped)
    )
    assert [tube["track_id"] for tube in got] == [tube["track_id"] for tube in expected]
    assert got[0]["position"] == pytest.approx(expected[0]["position"], abs=0.1)


def test_a_change_of_resolution_keeps_the_tracks(make_pipeline):
    frames = drive(STOPPED)[:15] + drive(STOPPED, camera=CAMERA.resized(640, 360))[15:]
    (tube,) = run(make_pipeline(), frames)[-1]["tubes"]
    assert tube["track_id"] == 1
    assert tube["position"][0] == pytest.approx(45 - 8 * 2.9, abs=1)


@given(st.integers(0, 8), st.integers(0, 8), st.integers(0, 999))
def test_the_matching_is_the_cheapest(rows, columns, seed):
    cost = np.random.default_rng(seed).normal(size=(rows, columns))
    assert cost[assign(cost, np.isfinite(cost))].sum() == pytest.approx(
        cost[linear_sum_assignment(cost)].sum()
    )
