from dataclasses import replace
from math import radians

import cv2
import numpy as np
import pytest
from scenes import Body, detect
from street import CAMERA, filmed

from benchmarks.video import motion_errors
from risk_tube_ros.conformal.state_store import StateStore
from risk_tube_ros.health.status import Reason

GUESSED = replace(CAMERA, guessed=("yaw", "pitch"))


def results(pipeline, frames, **changes):
    return [pipeline.process(replace(frame, **changes)) for frame, _ in frames]


def with_clock_and_bonnet(time, image):
    image[145:] = np.random.default_rng(0).integers(0, 255, image[145:].shape)
    image[:, :20] = image[:, -20:] = 0
    return cv2.putText(image, f"2024-05-01 12:00:0{time:.0f}", (40, 20), 0, 0.6, (255,) * 3, 2)


@pytest.mark.parametrize(
    ("speed", "yaw_rate", "options"),
    [
        (0, 0, {}),
        (3, 0.2, {}),
        (15, -0.05, {}),
        (8, 0, {"rate": 30, "seconds": 0.8}),
        (8, 0.1, {"change": with_clock_and_bonnet}),
    ],
)
def test_speed_and_yaw_rate_come_from_the_pictures(make_pipeline, speed, yaw_rate, options):
    last = results(make_pipeline(), filmed(speed, yaw_rate, **{"seconds": 1, **options}))[-1]
    assert last.ego_source == "video" and not last.reasons & Reason.NO_ODOMETRY
    assert last.ego_speed == pytest.approx(speed, rel=0.06, abs=0.1)
    assert last.ego_yaw_rate == pytest.approx(yaw_rate, abs=0.015)


def test_a_wiper_is_bridged_but_a_long_blindness_is_reported(make_pipeline):
    def noise(time, image):
        blind = 0.95 < time < 1.15 or time > 1.6
        return (
            np.random.default_rng(round(time * 10)).integers(0, 255, image.shape, "u1")
            if blind
            else image
        )

    done = results(make_pipeline(), filmed(8, seconds=2.5, change=noise))
    assert {each.ego_source for each in done[6:16]} == {"video"}
    assert done[-1].ego_source == "assumed" and done[-1].reasons & Reason.NO_ODOMETRY


def test_an_unlit_road_gives_no_speed(make_pipeline):
    def night(_, image):
        return np.where(np.arange(180)[:, None, None] > 150, image, image // 8)

    assert {
        each.ego_source for each in results(make_pipeline(), filmed(8, seconds=0.8, change=night))
    } == {"assumed"}


def test_video_takes_over_from_lost_odometry_and_the_status_says_so(make_pipeline):
    pipeline, frames = make_pipeline(), filmed(8)
    for frame, ego in frames[:8]:
        assert pipeline.process(replace(frame, ego=ego)).ego_source == "odometry"
    last = results(pipeline, frames[8:])[-1]
    assert last.ego_source == "video" and last.reasons & Reason.NO_ODOMETRY


@pytest.mark.parametrize(("factor", "wrong"), [(1.1, False), (2.24, True), (0.4, True)])
def test_the_pictures_check_an_odometry_that_agrees_with_itself(make_pipeline, factor, wrong):
    pipeline, second = make_pipeline(), filmed(8, seconds=1)
    for start in 0, 4, 8:  # the seconds in which pictures are compared
        for frame, ego in second:
            place, stamp = factor * (ego.position + 8 * start), frame.stamp_ns + start * 10**9
            ego = replace(ego, position=place, speed=8 * factor)
            last = pipeline.process(replace(frame, stamp_ns=stamp, ego=ego))
        pipeline.process(replace(frame, stamp_ns=stamp + 10**9, image=None, ego=ego.after(1)))
    assert bool(last.reasons & Reason.VIDEO_MISMATCH) == wrong


def test_the_mounting_finds_itself_and_is_stored_but_a_stated_one_stays(make_pipeline, tmp_path):
    frames = filmed(10, camera=replace(CAMERA, yaw=radians(-4), pitch=radians(5)))
    pipelines = [make_pipeline() for _ in range(3)]
    store = StateStore(
        pipelines[0].calibrator, path := tmp_path / "state.json", "", pipelines[0].mounting
    )
    found = results(pipelines[0], frames, camera=GUESSED)[-1].mounting
    assert np.degrees([found.yaw, found.pitch]) == pytest.approx([-4, 5], abs=0.4)
    assert "camera_pitch" in str(*pipelines[0].mounting.findings())

    store.save()
    StateStore(pipelines[1].calibrator, path.rename(tmp_path / "copy"), "", pipelines[1].mounting)
    assert results(pipelines[1], frames[:1], camera=GUESSED)[0].mounting.pitch == pytest.approx(
        found.pitch, abs=0.004
    )
    assert results(pipelines[2], frames)[-1].mounting == CAMERA.mounting


def test_the_sizes_of_cars_give_a_height_that_was_not_stated(make_pipeline):
    pipeline, camera = make_pipeline(), replace(CAMERA, above_ground=1.8, guessed=("above_ground",))
    cars = [
        Body("car", complex(x, y), 9) for x, y in [(12, 5), (20, -8), (25, 4), (18, 0), (30, -5)]
    ]
    for frame, ego in filmed(9, seconds=4):
        found = detect(cars, frame.stamp, ego, CAMERA)
        last = pipeline.process(replace(frame, camera=camera, detections=found))
    assert last.mounting.above_ground == pytest.approx(1.4, abs=0.12)
    assert last.ego_speed == pytest.approx(9, rel=0.12)


def test_the_motion_in_a_real_video_is_close_to_the_true_one(data):
    speed, yaw_rate = motion_errors(data / "video/kitti_raw_0039a.mp4", detected=False).T
    assert np.median(speed) < 0.05 and np.percentile(speed, 90) < 0.12
    assert np.percentile(yaw_rate, 90) < 0.015
